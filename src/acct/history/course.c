#include "history.h"

void gpustat_add_to_curve(const struct gpustat_history *history, struct gpustat_curve **curve,
                          struct gpustat_curve_point values)
{
    if (!*curve)
        *curve = gpustat_alloc(history->pool, 1, sizeof **curve);
    if (!*curve)
        return;

    /* Times are multiplied by the number of steps, so that each border is a whole number. */
    int64_t length = history->until_ms - history->since_ms;
    int64_t start = history->sample_start_ms * (int64_t)GPUSTAT_CURVE_LENGTH;
    int64_t end = history->sample_end_ms * (int64_t)GPUSTAT_CURVE_LENGTH;

    for (int64_t step = start / length; step * length < end; step++) {
        struct gpustat_curve_point *sum = &(*curve)->steps[step];
        double weight =
            (double)(gpustat_min(end, (step + 1) * length) - gpustat_max(start, step * length));

        sum->weight += weight * values.weight;
        sum->used += weight * values.used;
        sum->unavailable += weight * values.unavailable;
        sum->total += weight * values.total;
    }
}
