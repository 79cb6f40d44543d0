/* A partition's GPU nodes by their features, to find those that meet a constraint without judging
 * them all. */
#ifndef GPUSTAT_SCHED_QUEUE_FEATURE_INDEX_H
#define GPUSTAT_SCHED_QUEUE_FEATURE_INDEX_H

#include "cluster/survey.h"

/* Nodes with the same features and GRES. */
struct gpustat_alike {
    size_t count;
    const struct gpustat_gpu_node **nodes;
};

struct gpustat_feature_index {
    struct gpustat_groups alike;
    struct gpustat_map features; /* a name -> struct gpustat_ids of positions in `alike` */
};

/* Takes the next feature's name off a constraint. False at its end. */
bool gpustat_next_feature(const char **constraint, struct gpustat_span *name);

/* `index` starts zeroed. */
void gpustat_index_features(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                            const struct gpustat_partition *partition,
                            struct gpustat_feature_index *index);

/* The positions in `alike` of the nodes that meet the constraint, which may be NULL. One may come
 * twice. */
struct gpustat_ids gpustat_find_by_features(struct gpustat_pool *pool,
                                            const struct gpustat_feature_index *index,
                                            const char *constraint);

#endif
