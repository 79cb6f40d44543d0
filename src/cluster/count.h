/* The counting rule: which of a node's idle GPUs the scheduler would grant, and why not. */
#ifndef GPUSTAT_CLUSTER_COUNT_H
#define GPUSTAT_CLUSTER_COUNT_H

#include "gpu_nodes.h"

/* Best first. */
enum gpustat_gpu_state {
    GPUSTAT_AVAILABLE,
    GPUSTAT_STRANDED,
    GPUSTAT_RESERVED,
    GPUSTAT_DOWN,
};

enum gpustat_cause {
    GPUSTAT_NO_CAUSE,
    GPUSTAT_CAUSE_NODE_STATE,
    GPUSTAT_CAUSE_NO_PARTITION,
    GPUSTAT_CAUSE_PARTITION_STATE,
    GPUSTAT_CAUSE_PARTITION_ACCESS,
    GPUSTAT_CAUSE_RESERVATION,
    GPUSTAT_CAUSE_HIDDEN_RESERVATION,
    GPUSTAT_CAUSE_COMPLETING,
    GPUSTAT_CAUSE_OWNED,
    GPUSTAT_CAUSE_BLOCKED,
    GPUSTAT_CAUSE_WHOLE_NODES,
    GPUSTAT_CAUSE_NEIGHBOURS,
    GPUSTAT_CAUSE_CPUS,
    GPUSTAT_CAUSE_MAX_CPUS,
    GPUSTAT_CAUSE_MEMORY,
    GPUSTAT_CAUSE_NO_CONSUME,
};

/* What a job needs on a node beside its GPUs. */
struct gpustat_need {
    int64_t cpus, mem_mib;
    int64_t seconds; /* reservations that start this soon count, */
    int64_t start;   /* unless they are over by this time */
    bool is_submitted;
    bool as_root;
    bool own_node; /* all of the node's jobs are its user's */
    bool whole_node;
    const struct gpustat_reservation *reservation; /* the one that it runs in, or NULL */
};

struct gpustat_verdict {
    enum gpustat_gpu_state gpu_state;
    enum gpustat_cause cause;
    const struct gpustat_partition *partition;
    const struct gpustat_reservation *reservation; /* the one at fault, or one that keeps GPUs */
    struct gpustat_need need;
    int64_t cpus_free, mem_free_mib;
};

struct gpustat_counts {
    int64_t total, used, available, down, reserved, stranded;
    int64_t planned;
    int64_t nodes, unknown_nodes, max_per_node;
    int64_t gpu_mem_mib; /* the smallest GPU's, or 0 if any is unknown */
};

/* By its own state. */
bool gpustat_takes_jobs(const struct gpustat_node *node);

/* A short one-core job, or what --min-cpus and --min-mem say. */
struct gpustat_need gpustat_least_need(const struct gpustat_gpu_nodes *gpu_nodes,
                                       const struct gpustat_gpu_node *node);
/* Whether such a job could start on the node through this partition, which may be NULL. */
struct gpustat_verdict gpustat_judge(const struct gpustat_gpu_nodes *gpu_nodes,
                                     const struct gpustat_gpu_node *node,
                                     const struct gpustat_partition *partition,
                                     struct gpustat_need need);
/* The node's best verdict among the selected partitions, for the least need. `each`, if not NULL,
 * gets them all, at their partitions' positions. */
struct gpustat_verdict gpustat_judge_best(const struct gpustat_gpu_nodes *gpu_nodes,
                                          const struct gpustat_gpu_node *node,
                                          struct gpustat_verdict *each);

/* Counts the GRES at `position` with all others that share its rows. Returns false, so that no
 * GPU counts twice, if it is not selected or an earlier one shares its rows. */
bool gpustat_count(const struct gpustat_gpu_nodes *gpu_nodes, const struct gpustat_gpu_node *node,
                   size_t position, const struct gpustat_verdict *verdict,
                   struct gpustat_counts *counts);
/* How many of a type's idle GPUs the reservations of GPUs keep. */
int64_t gpustat_count_reserved(const struct gpustat_gpu_nodes *gpu_nodes,
                               const struct gpustat_gpu_node *node, const struct gpustat_type *type,
                               const struct gpustat_need *need, int64_t idle);

void gpustat_counts_add(struct gpustat_counts *sum, const struct gpustat_counts *part);

/* The start of the node's next reservation, or 0. */
int64_t gpustat_next_reservation(const struct gpustat_gpu_nodes *gpu_nodes,
                                 const struct gpustat_gpu_node *node);
/* The same, or when backfill's plan takes the node, if that comes first. */
int64_t gpustat_free_until(const struct gpustat_gpu_nodes *gpu_nodes,
                           const struct gpustat_gpu_node *node);
/* The verdict's cause in words. */
const char *gpustat_explain(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                            const struct gpustat_gpu_node *node,
                            const struct gpustat_verdict *verdict);

/* When a reservation's hold on a node matters to a job. */

/* Slurm does not start a job whose time limit runs into a reservation, so one that is yet to begin
 * can be in the way too. Those that have ended are not among a node's `resv_list`. */
static inline bool gpustat_is_in_the_way(const struct gpustat_gpu_nodes *gpu_nodes,
                                         const struct gpustat_node_resv *node_resv,
                                         const struct gpustat_need *need)
{
    return node_resv->reservation != need->reservation &&
           node_resv->reservation->end > need->start &&
           node_resv->reservation->start <= gpu_nodes->time + need->seconds;
}

/* Slurm flags a node that an active reservation touches, even for a reader who may not see the
 * reservation. So a flag that no reservation explains is the only sign of a private one. */
static inline bool gpustat_has_hidden_reservation(const struct gpustat_gpu_nodes *gpu_nodes,
                                                  const struct gpustat_node *node,
                                                  bool is_explained)
{
    return !is_explained && (node->flags & GPUSTAT_NODE_RESERVED) &&
           gpustat_is_hidden(gpu_nodes->cluster, GPUSTAT_PRIVATE_RESERVATIONS);
}

/* A cluster's counts, kept only for the pairs of partition and type that exist. */

struct gpustat_type_counts {
    const struct gpustat_type *type;
    struct gpustat_counts counts;
};

/* One partition's types, in the order of their first nodes. */
struct gpustat_partition_counts {
    size_t count;
    struct gpustat_type_counts **at;
};

struct gpustat_supply {
    struct gpustat_partition_counts *by_partition;
    struct gpustat_counts *by_type; /* each node counted once */
};

void gpustat_count_supply(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                          struct gpustat_supply *supply);

#endif
