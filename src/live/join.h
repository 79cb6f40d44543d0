/* What Slurm knows of the hosts that are probed. */
#ifndef GPUSTAT_LIVE_JOIN_H
#define GPUSTAT_LIVE_JOIN_H

#include "cluster/holdings.h"
#include "live.h"

struct gpustat_joined_node {
    const char *cluster;
    const struct gpustat_node *cluster_nodes;
    const struct gpustat_gpu_node *node;
    const struct gpustat_holding *holdings; /* the first on the node, of any type */
    int64_t total, allocated;
    bool mig;             /* Slurm counts slices, where nvidia-smi counts cards */
    bool has_unseen_jobs; /* some of its GPUs are held by jobs that are hidden from this reader */
};

struct gpustat_join {
    struct gpustat_query query; /* without filters, which must not hide a node's other jobs */
    struct gpustat_pool *pool;
    struct gpustat_map by_name;
};

/* `state` may be NULL. */
int gpustat_join_state(struct gpustat_pool *pool, const struct gpustat_state *state,
                       const struct gpustat_query *query, struct gpustat_join *join,
                       struct gpustat_error *error);
/* By name or, failing that, by the name's first part. NULL if Slurm has no such GPU node. */
const struct gpustat_joined_node *gpustat_joined(const struct gpustat_join *join,
                                                 const struct gpustat_host *host);

#endif
