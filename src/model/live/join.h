/* What Slurm knows of the hosts that are probed. */
#ifndef GPUSTAT_MODEL_JOIN_H
#define GPUSTAT_MODEL_JOIN_H

#include "gpustat/holdings.h"
#include "gpustat/live.h"

/* How the failure of a host begins, if no connection was made. */
#define GPUSTAT_NOT_TRIED "not tried"

struct gpustat_joined_node {
    const char *cluster;
    const struct gpustat_gpu_node *node;
    const struct gpustat_holding *holdings; /* the first on the node, of any type */
    int64_t total, allocated;
    bool mig; /* Slurm counts slices, where nvidia-smi counts cards */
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

/* Adds the nodes that the surveys have selected. */
void gpustat_add_surveyed_hosts(struct gpustat_pool *pool, const struct gpustat_surveys *surveys,
                                struct gpustat_hosts *hosts);
/* Keeps the hosts that have a job of the query's users and accounts, and fails those that Slurm
 * knows to be out of reach. */
void gpustat_sift_hosts(const struct gpustat_join *join, const struct gpustat_query *query,
                        struct gpustat_hosts *hosts, struct gpustat_list *warnings);

#endif
