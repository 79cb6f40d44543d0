/* What the pending jobs ask for. */
#ifndef GPUSTAT_SCHED_DEMAND_H
#define GPUSTAT_SCHED_DEMAND_H

#include "cluster/cluster.h"

#define GPUSTAT_MAX_TYPES_ASKED 16

/* The GPUs that one job, or one array task, needs at its smallest node count. */
struct gpustat_demand {
    size_t count;
    struct {
        struct gpustat_span type; /* empty for any */
        int64_t gpus;
    } at[GPUSTAT_MAX_TYPES_ASKED];
};

/* False if the request's text cannot be read. */
bool gpustat_read_demand(const struct gpustat_job *job, struct gpustat_demand *demand);

static inline int64_t gpustat_gpus_in(const struct gpustat_demand *demand)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < demand->count; i++)
        gpus += demand->at[i].gpus;
    return gpus;
}

/* For each of the cluster's jobs, how many of its tasks could start if there were room: not held,
 * dependent, deferred, over a limit, or beyond their array's throttle. NULL when memory runs out.
 */
int64_t *gpustat_count_waiting(struct gpustat_pool *pool, const struct gpustat_cluster *cluster);

#endif
