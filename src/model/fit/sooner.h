/* Changes to a request that would have it start sooner. */
#ifndef GPUSTAT_MODEL_SOONER_H
#define GPUSTAT_MODEL_SOONER_H

#include "placement.h"

struct gpustat_change {
    const char *what;                          /* such as "a shorter time limit" */
    const struct gpustat_placement *placement; /* the best one after the change */
};

struct gpustat_changes {
    size_t count;
    struct gpustat_change *at;
};

/* At most one change of each kind. `placements` are the query's, concluded. Failure shows in
 * pool->failed. */
struct gpustat_changes gpustat_find_sooner(struct gpustat_pool *pool,
                                           const struct gpustat_state *state,
                                           const struct gpustat_query *query,
                                           const struct gpustat_placements *placements);

#endif
