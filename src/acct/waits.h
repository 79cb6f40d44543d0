/* Percentiles of waits, in memory that does not grow with their number. */
#ifndef GPUSTAT_ACCT_WAITS_H
#define GPUSTAT_ACCT_WAITS_H

#include "util/pool.h"

/* Waits within 1% of each other share a bin. */
struct gpustat_wait_bin {
    int64_t longest, count;
};

/* Start it zeroed. */
struct gpustat_waits {
    int64_t count;
    size_t bin_count;
    struct gpustat_wait_bin *bins; /* the shortest first */
};

void gpustat_add_waits(struct gpustat_pool *pool, struct gpustat_waits *waits,
                       struct gpustat_wait_bin added);

/* By nearest rank: a wait that some job had, at most 1% above the exact one. -1 if there are none.
 * `waits` may be NULL. */
int64_t gpustat_wait_percentile(const struct gpustat_waits *waits, int percent);

#endif
