/* GPU time over the period: how much the cluster had, and when it was used. */
#include "usage_report.h"
#include "util/map.h"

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

/* From the start of a step to its GPU-seconds. */
static struct gpustat_map *timeline_of(struct gpustat_usage_table *table,
                                       const struct gpustat_node_event *use)
{
    const char *key[3] = {use->cluster, use->type};
    bool added = false;

    return gpustat_group(table->pool, &table->usage_report->timelines, sizeof(struct gpustat_map),
                         key, &added);
}

int64_t gpustat_step_start(const struct gpustat_usage_table *table, int64_t time)
{
    return time - (time - table->query->since) % table->usage_report->step_seconds;
}

void gpustat_add_to_timeline(struct gpustat_usage_table *table, struct gpustat_node_event use,
                             double seconds)
{
    struct gpustat_map *timeline = timeline_of(table, &use);
    if (use.end <= use.start)
        return;

    int64_t step = table->usage_report->step_seconds;
    for (int64_t at = gpustat_step_start(table, use.start); at < use.end; at += step) {
        double *sum = gpustat_map_get(timeline, gpustat_number_key(&at));
        if (!sum) {
            sum = gpustat_alloc(table->pool, 1, sizeof *sum);
            gpustat_map_put(table->pool, timeline, gpustat_number_key(&at), sum);
        }

        int64_t inside = gpustat_min(use.end, at + step) - gpustat_max(use.start, at);
        *sum += seconds * (double)inside / (double)(use.end - use.start);
    }
}

double gpustat_timeline_seconds(struct gpustat_usage_table *table, struct gpustat_node_event use)
{
    const struct gpustat_map *timeline = timeline_of(table, &use);
    int64_t step = table->usage_report->step_seconds;
    double seconds = 0;

    for (int64_t at = gpustat_step_start(table, use.start); at < use.end; at += step) {
        const double *sum = gpustat_map_get(timeline, gpustat_number_key(&at));
        if (sum)
            seconds += *sum;
    }
    return seconds;
}
