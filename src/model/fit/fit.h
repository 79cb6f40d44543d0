/* Where a job fits: first from the records, then by asking the scheduler. */
#ifndef GPUSTAT_FIT_H
#define GPUSTAT_FIT_H

#include "model/count/count.h"
#include "model/policy/limits.h"

/* Best first. */
enum gpustat_prospect {
    GPUSTAT_NOW,
    GPUSTAT_BY_PREEMPTION,
    GPUSTAT_BACKFILL_POSSIBLE,
    GPUSTAT_LATER,
    GPUSTAT_NEVER,
};

/* What a job is allocated on one node, which can be more than it asks for. */
struct gpustat_share {
    const struct gpustat_gpu_node *node;
    bool has_room;
    int64_t cpus, mem_mib, gpus;
    int64_t mem_needed_mib; /* what must be free for it to start */
};

/* The request, in one partition and on one type. */
struct gpustat_choice {
    size_t cluster; /* its position in the state */
    const struct gpustat_survey *survey;
    const struct gpustat_partition *partition;
    const struct gpustat_type *type;
    const unsigned char *tenants;
    int lifted;
    int64_t seconds; /* its time limit */
    enum gpustat_prospect prospect;
    const char *why_not;
    struct gpustat_list nodes; /* with room now */
    int64_t start;
    bool asked;
    size_t share_count;
    struct gpustat_share *shares; /* for each node that is large enough */
    /* What keeps a job on this type's nodes. The last two may be NULL. */
    const char *gres, *constraint, *exclude;
    /* These keep the cost of many choices in step with their nodes. */
    struct gpustat_ids candidates; /* the partition's selected nodes that have the type */
    struct gpustat_map *strays;    /* a cache for gpustat_choice_options, one for each survey */
    const struct gpustat_reservation *reservation; /* the request's, if the cluster has it */
};

/* The memory per node that the partition's cap is held against. */
int64_t gpustat_memory_asked(const struct gpustat_choice *choice);

struct gpustat_share gpustat_share_on(const struct gpustat_choice *choice,
                                      const struct gpustat_gpu_node *node);

/* For a choice's `tenants`: whose jobs are on each of the cluster's nodes. NULL without memory. */
const unsigned char *gpustat_find_tenants(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey);
/* Judges the choice from nodes, partition and reservations; the queue and limits come after. */
void gpustat_assess_choice(struct gpustat_pool *pool, struct gpustat_choice *choice);
void gpustat_rule_out(struct gpustat_choice *choice, enum gpustat_prospect prospect,
                      const char *why);
/* Sets gres, constraint and exclude, and returns the options for srun or sbatch. */
const char *gpustat_choice_options(struct gpustat_pool *pool, struct gpustat_choice *choice);

struct gpustat_answer {
    enum {
        GPUSTAT_WOULD_START,
        GPUSTAT_NO_ESTIMATE, /* the nodes that it needs take no jobs now */
        GPUSTAT_REFUSED,
        GPUSTAT_PARTITION_REFUSED, /* whatever the type */
    } kind;
    const char *why;
    int64_t start;
    struct gpustat_ids victims; /* the ids of the jobs that it would preempt */
    struct gpustat_list nodes;
};

/* Whether nothing but its victims would have to end on the answer's nodes. */
bool gpustat_only_preempts(const struct gpustat_choice *choice,
                           const struct gpustat_answer *answer);

#endif
