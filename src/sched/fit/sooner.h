/* Changes to a request that would have it start sooner. */
#ifndef GPUSTAT_SCHED_FIT_SOONER_H
#define GPUSTAT_SCHED_FIT_SOONER_H

#include "fit.h"

struct gpustat_change {
    const char *what;                  /* such as "a shorter time limit" */
    const struct gpustat_fit_row *row; /* the best one after the change */
};

struct gpustat_changes {
    size_t count;
    struct gpustat_change *at;
};

/* At most one change of each kind. `rows` are the query's, and have their forecasts; there must be
 * one. */
struct gpustat_changes gpustat_find_sooner(struct gpustat_pool *pool,
                                           const struct gpustat_query *query,
                                           const struct gpustat_fit_rows *rows, int64_t work);

#endif
