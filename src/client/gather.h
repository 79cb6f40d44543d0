/* Gets a cluster's state from a snapshot, a cache or Slurm. */
#ifndef GPUSTAT_CLIENT_GATHER_H
#define GPUSTAT_CLIENT_GATHER_H

#include "cluster/query.h"
#include "slurm/libslurm.h"

struct gpustat_origin {
    const char *from;            /* a snapshot that must serve, or NULL */
    const char *cache;           /* a snapshot that may serve, or NULL */
    int64_t max_age;             /* of the cache, in seconds */
    struct gpustat_slurm *slurm; /* not needed with `from` */
    bool is_for_public;          /* so the reader's own partitions are not missed */
};

/* `needs` are a view's GPUSTAT_NEEDS. A cache that is missing, old, foreign or lacks something is
 * passed over in silence; one that is damaged, with a warning. */
int gpustat_gather(struct gpustat_pool *pool, const struct gpustat_origin *origin,
                   const struct gpustat_query *query, unsigned needs, struct gpustat_state *state,
                   struct gpustat_list *warnings, struct gpustat_error *error);

#endif
