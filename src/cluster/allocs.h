/* Which jobs hold which GPUs, from the jobs' GRES detail. */
#ifndef GPUSTAT_CLUSTER_ALLOCS_H
#define GPUSTAT_CLUSTER_ALLOCS_H

#include "count.h"
#include "gpu_nodes.h"

/* What one job holds of one node's GPUs of one type. */
struct gpustat_gres_alloc {
    const struct gpustat_job *job;
    const struct gpustat_gpu_node *node;
    const struct gpustat_node_gres *node_gres;
    int64_t gpus, shares;
    struct gpustat_span indices; /* of whole GPUs; may be empty */
    struct gpustat_gres_alloc *next_on_node;
};

struct gpustat_gres_allocs {
    size_t count;
    struct gpustat_gres_alloc *at;       /* in the order of the cluster's jobs */
    struct gpustat_gres_alloc **by_node; /* the first for each of the GPU nodes */
    bool incomplete; /* some jobs may be hidden from this reader or this query */
};

/* Covers the selected nodes and types. Leaves out jobs of partitions that the query may not see. */
void gpustat_find_gres_allocs(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                              struct gpustat_gres_allocs *gres_allocs,
                              struct gpustat_list *warnings);

/* What the node says is held beyond its jobs' allocations. *shares is -1 if some are held and
 * Slurm does not say how many. Returns whether there is any. */
bool gpustat_unexplained(const struct gpustat_gres_alloc *first_on_node,
                         const struct gpustat_node_gres *node_gres, int64_t *gpus, int64_t *shares);

/* The same for all selected GRES, as allocations without a job. None if every job is in sight. */
struct gpustat_gres_allocs gpustat_find_unexplained(struct gpustat_pool *pool,
                                                    const struct gpustat_gpu_nodes *gpu_nodes,
                                                    const struct gpustat_gres_allocs *gres_allocs);

/* Allocations summed by user, account or job, and by type. */

/* The name for GPUs that the nodes report as used, and that no visible job explains. */
#define GPUSTAT_HIDDEN "(hidden)"

/* What one user, account or job holds of one type. */
struct gpustat_holder {
    const char *name; /* NULL for a total, and for jobs without an account */
    const struct gpustat_type *type;
    int64_t gpus, shares, jobs;
    int64_t gpus_of_all_types; /* of this name */
    bool has_hidden, shares_unknown;

    const struct gpustat_job *last_job; /* NULL if all are hidden */
    size_t gres_alloc_count;            /* they are kept only by job */
    const struct gpustat_gres_alloc **gres_allocs;
};

struct gpustat_holders {
    struct gpustat_groups each;    /* of struct gpustat_holder */
    struct gpustat_holder *totals; /* for each type; its `type` is NULL if none is held */
    bool has_hidden;
};

/* Covers the jobs that pass the query's filters. */
void gpustat_sum_holders(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                         enum gpustat_by by, struct gpustat_holders *holders,
                         struct gpustat_list *warnings);

/* The jobs on each node, and what each holds there. */

struct gpustat_job_alloc {
    const struct gpustat_job *job;
    const char *gres; /* its GRES text for this node, or NULL */
    const struct gpustat_job_alloc *next;
};

/* For each of the cluster's nodes, the first of its jobs. */
const struct gpustat_job_alloc **gpustat_find_job_allocs(struct gpustat_pool *pool,
                                                         const struct gpustat_cluster *cluster);

/* Slurm does not say how a job's CPUs are spread, so this takes them to be spread evenly. */
int64_t gpustat_cpus_held(const struct gpustat_job_alloc *job_alloc);
/* Whole GPUs of one of the node's types, or of all for NULL. */
int64_t gpustat_gpus_held(const struct gpustat_job_alloc *job_alloc,
                          const struct gpustat_gpu_node *node,
                          const struct gpustat_node_gres *node_gres);

/* Whether the job has a part in stranding the node's idle GPUs. Where they lack CPUs or memory,
 * that is a job with a larger share of those than of the node's GPUs. */
bool gpustat_strands(const struct gpustat_job_alloc *job_alloc, const struct gpustat_gpu_node *node,
                     enum gpustat_cause cause);

#endif
