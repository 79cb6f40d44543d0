/* What waits for each type in each partition, beside what there is of it. */
#ifndef GPUSTAT_SCHED_QUEUE_BACKLOG_H
#define GPUSTAT_SCHED_QUEUE_BACKLOG_H

#include "cluster/count.h"
#include "cluster/gpu_nodes.h"

#define GPUSTAT_ANY_TYPE "any"

/* What jobs ask for: one of the cluster's types, any type, or a type that no node has. */
struct gpustat_wanted {
    const char *name;
    const struct gpustat_type *type; /* NULL for the last two */
    bool is_any;
};

struct gpustat_backlog_line {
    const struct gpustat_wanted *wanted;
    const struct gpustat_partition *partition; /* NULL for the whole cluster */
    int64_t waiting_jobs, waiting_gpus;
    int64_t blocked_jobs, blocked_gpus;
    int64_t limited_gpus; /* those of them that only a limit holds back */
    int64_t next_free;    /* the earliest time limit among the jobs that hold the type, or 0 */
    struct gpustat_counts supply;
};

struct gpustat_backlog {
    size_t count;
    struct gpustat_backlog_line **lines;
};

/* Lists the lines that have pending jobs, or GPUs of a type. */
void gpustat_find_backlog(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                          struct gpustat_backlog *backlog, struct gpustat_list *warnings);

/* A partition's GPU nodes by their features, to find those that meet a constraint without judging
 * them all. */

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
void gpustat_index_features(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                            const struct gpustat_partition *partition,
                            struct gpustat_feature_index *index);

/* The positions in `alike` of the nodes that meet the constraint, which may be NULL. One may come
 * twice. */
struct gpustat_ids gpustat_find_by_features(struct gpustat_pool *pool,
                                            const struct gpustat_feature_index *index,
                                            const char *constraint);

/* The one type that a waiting job's -C, -w and -x leave it, though it names none. */

/* Set the first two; zero the rest. */
struct gpustat_binder {
    struct gpustat_pool *pool;
    const struct gpustat_gpu_nodes *gpu_nodes;
    struct gpustat_map nodes;         /* by name */
    struct gpustat_groups partitions; /* the feature index of each */
    struct gpustat_groups answers;    /* by partition, constraint and excluded nodes */
};

/* The type as it is shown. NULL if the job could get several types in this partition, or none. */
const struct gpustat_type *gpustat_bound_type(struct gpustat_binder *binder,
                                              const struct gpustat_job *job,
                                              const struct gpustat_partition *partition);

#endif
