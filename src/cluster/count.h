/* The counting rule: which of a node's idle GPUs the scheduler would grant, and why not. */
#ifndef GPUSTAT_CLUSTER_COUNT_H
#define GPUSTAT_CLUSTER_COUNT_H

#include "survey.h"

/* Best first. */
enum gpustat_standing {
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
    GPUSTAT_CAUSE_CPU_CAP,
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
    enum gpustat_standing standing;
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
struct gpustat_need gpustat_least_need(const struct gpustat_survey *survey,
                                       const struct gpustat_gpu_node *node);
/* Whether such a job could start on the node through this partition, which may be NULL. */
struct gpustat_verdict gpustat_judge(const struct gpustat_survey *survey,
                                     const struct gpustat_gpu_node *node,
                                     const struct gpustat_partition *partition,
                                     struct gpustat_need need);
/* The node's best verdict among the selected partitions, for the least need. `each`, if not NULL,
 * gets them all, at their partitions' positions. */
struct gpustat_verdict gpustat_judge_best(const struct gpustat_survey *survey,
                                          const struct gpustat_gpu_node *node,
                                          struct gpustat_verdict *each);

/* Counts the stock at `position` with all others that share its rows. Returns false, so that no
 * GPU counts twice, if it is not selected or an earlier stock shares its rows. */
bool gpustat_count(const struct gpustat_survey *survey, const struct gpustat_gpu_node *node,
                   size_t position, const struct gpustat_verdict *verdict,
                   struct gpustat_counts *counts);
/* How many of a type's idle GPUs the reservations of GPUs keep. */
int64_t gpustat_count_reserved(const struct gpustat_survey *survey,
                               const struct gpustat_gpu_node *node, const struct gpustat_type *type,
                               const struct gpustat_need *need, int64_t idle);

void gpustat_counts_add(struct gpustat_counts *sum, const struct gpustat_counts *part);

/* The start of the node's next reservation, or 0. */
int64_t gpustat_next_reservation(const struct gpustat_survey *survey,
                                 const struct gpustat_gpu_node *node);
/* The same, or when backfill's plan takes the node, if that comes first. */
int64_t gpustat_free_until(const struct gpustat_survey *survey,
                           const struct gpustat_gpu_node *node);
/* The verdict's cause in words. */
const char *gpustat_explain(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                            const struct gpustat_gpu_node *node,
                            const struct gpustat_verdict *verdict);

#endif
