#include "usage_report.h"

#include <string.h>

static bool admits(const char *wanted, const char *name)
{
    return !wanted || strcmp(wanted, name) == 0;
}

struct gpustat_gpu_time gpustat_gpu_time_of(const struct gpustat_capacity *capacity,
                                            struct gpustat_node_event part)
{
    struct gpustat_gpu_time supply = {0};

    for (size_t i = 0; i < capacity->count; i++) {
        const struct gpustat_node_event *event = &capacity->events[i];
        int64_t seconds = gpustat_min(event->end, part.end) - gpustat_max(event->start, part.start);
        if (seconds <= 0 || !admits(part.cluster, event->cluster))
            continue;

        supply.is_vague |= event->is_vague;
        if (!admits(part.type, event->type) || (part.type && event->is_vague))
            continue;

        supply.is_inferred |= event->is_inferred;
        double *sum = event->is_down ? &supply.down_seconds : &supply.seconds;
        *sum += (double)seconds * (double)event->gpus;
    }
    return supply;
}
