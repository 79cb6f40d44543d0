/* The part of a cluster that can bear on some jobs. */
#ifndef GPUSTAT_SCHED_FORECAST_SCOPE_H
#define GPUSTAT_SCHED_FORECAST_SCOPE_H

#include "arrivals.h"

struct gpustat_scope {
    struct gpustat_sched sched; /* narrowed */
    struct gpustat_arrivals arrivals;
};

/* For each node, a node that stands for all those with which it has a job in common, waiting or
 * still to come, directly or through others. NULL when memory runs out. */
const uint32_t *gpustat_find_rivals(const struct gpustat_sched *sched,
                                    const struct gpustat_arrivals *arrivals);

struct gpustat_scope
gpustat_find_scope_of(struct gpustat_pool *pool, const struct gpustat_sched *sched,
                      const struct gpustat_arrivals *arrivals, const uint32_t *rivals,
                      const struct gpustat_candidate *const *candidates, size_t count);

#endif
