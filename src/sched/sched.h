/* The one model of Slurm's scheduler: a cluster's nodes, its running jobs and its queue, and what
 * the next passes of the main scheduler and of backfill do with them.
 *
 * Each thing that a pass does is stamped with its *turn*, and nothing is overwritten. So a job that
 * is only asked about need not join the queue: it is judged at the turn when the pass would
 * come to it, and sees just the earlier turns. */
#ifndef GPUSTAT_SCHED_SCHED_H
#define GPUSTAT_SCHED_SCHED_H

#include "candidate.h"
#include "cluster/schedule.h"

/* Later than every turn so far. */
#define GPUSTAT_LATEST INT64_MAX

/* A job that starts within so many seconds is one that starts now. */
#define GPUSTAT_AT_ONCE 90

/* A job that runs, in Slurm or since a pass of the model started it. */
struct gpustat_running {
    const struct gpustat_job *job;
    const struct gpustat_candidate *candidate; /* NULL unless the model started it */
    const struct gpustat_partition *partition; /* these two may be NULL */
    const struct gpustat_qos *qos;
    struct gpustat_ids nodes;
    int64_t uid;
    int64_t end_time;         /* by its time limit */
    int64_t preemptable_time; /* 0 for never */
    int64_t turn;
    size_t pending; /* with a candidate: the position of the record that it is a task of */
};

/* What a job holds of a node. One with GPUs of several types there has one of these for each. */
struct gpustat_node_alloc {
    const struct gpustat_running *running; /* NULL for what no job in sight explains */
    int64_t end_time, cpus, mem_mib, gpus;
    size_t type; /* its index */
};

/* A node's jobs from one turn on, the first to end first. */
struct gpustat_node_use {
    const struct gpustat_node_use *before;
    int64_t turn;
    size_t count;
    struct gpustat_node_alloc allocs[];
};

struct gpustat_sched_node {
    const struct gpustat_gpu_node *node; /* one without GPUs has an empty `gres_list` */
    const struct gpustat_gpu_node *like; /* the first of its neighbours with the same hardware */
    const struct gpustat_node_use *use;
    int64_t most_idle; /* GPUs, at any turn: on a full cluster this rules most nodes out */
    bool is_plain;     /* only the amounts in use can keep a job off it */
    bool is_changed;   /* since backfill's last real pass */
    bool is_left_out;  /* of a future, as it has no bearing on the question */
    const char *doubt; /* why the plan for it is not known, or NULL */
};

static inline int64_t gpustat_gpus_on(const struct gpustat_sched_node *node)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < node->node->gres_count; i++)
        gpus += node->node->gres_list[i].total;
    return gpus;
}

/* A job that waits, or all the waiting tasks of an array. */
struct gpustat_pending {
    const struct gpustat_job *job;
    int64_t tasks;     /* still to start */
    int64_t begin;     /* when it is free to; GPUSTAT_UNLIMITED while it is held or dependent */
    size_t throttle;   /* the position of the record that keeps `may_run` for its array */
    int64_t may_run;   /* how many more tasks that array's % allows */
    int64_t last_plan; /* the turn of its latest plan */
    bool is_limited;   /* Slurm says that a limit stops it */
};

/* The bf_max_job parameters, and bf_job_part_count_reserve. */
enum gpustat_bf_count {
    GPUSTAT_BF_USER,
    GPUSTAT_BF_PART,
    GPUSTAT_BF_ASSOC,
    GPUSTAT_BF_USER_PART,
    GPUSTAT_BF_PART_RESERVE,
    GPUSTAT_BF_COUNTS,
};

/* A job queues once for each of its partitions, and again for each reservation that draws it in.
 * Where the jobs are not in sight, their plan entries queue for them. */
struct gpustat_queue_rec {
    struct gpustat_sort_key key;
    const struct gpustat_plan_entry *plan_entry; /* or the rest: */
    const struct gpustat_partition *partition;
    const struct gpustat_reservation *magnet;
    const struct gpustat_candidate *candidate; /* made when needed, and shared by like jobs */
    uint32_t pending;
    uint32_t bf_counts[GPUSTAT_BF_COUNTS]; /* positions in a pass's; 0 for none */
};

/* Whole nodes that backfill keeps for a job. */
struct gpustat_planned_job {
    const struct gpustat_job *job; /* NULL for a plan entry */
    struct gpustat_sort_key key;
    struct gpustat_ids nodes;
    int64_t start_time;
    int64_t begin, end; /* rounded to bf_resolution */
    int64_t turn;
};

/* The first to end first. */
struct gpustat_plans {
    size_t count;
    const struct gpustat_planned_job **at;
    bool overlap; /* as Slurm's own can, on one node, once they are old */
};

struct gpustat_bf_usage {
    int64_t count;
    int64_t full_turn; /* when it reached its limit, or 0 */
};

struct gpustat_pass {
    bool is_backfill;
    int64_t time;
    int64_t first_turn; /* that of the queue's first record; the others follow */

    /* The main scheduler's: for each node, the turn that took it from all later jobs, or 0. */
    int64_t *closed_turn;

    /* Backfill's node space. */
    struct gpustat_plans plans;
    struct gpustat_plans *plans_on; /* for each node */
    size_t bf_usage_count;
    struct gpustat_bf_usage *bf_usage;
    int64_t last_turn; /* where it gave up on the rest of the queue, or 0 */
    bool is_full;      /* it did so for bf_node_space_size */
};

/* Both schedulers run again for as long as they start something, up to three times. */
#define GPUSTAT_MOST_PASSES 6

struct gpustat_sched {
    struct gpustat_pool *pool;
    struct gpustat_pool *pass_pool; /* for what holds only during a pass */
    const struct gpustat_gpu_nodes *gpu_nodes;
    const struct gpustat_cluster *cluster;
    const struct gpustat_schedule *schedule; /* never NULL */
    int64_t now;
    bool sees_jobs;    /* everyone's */
    bool is_24_11;     /* or later */
    bool is_future;    /* it has stepped on, so Slurm's own plan says nothing */
    bool is_narrowed;  /* to what bears on a forecast, which may be jobs without GPUs too */
    int64_t most_work; /* in the future: where the cache's `work` ends a pass */
    struct gpustat_sched_cache *cache;

    struct gpustat_sched_node *nodes; /* for each of the cluster's */
    size_t changed_nodes;

    size_t running_count;
    const struct gpustat_running **running; /* the first to end first */

    size_t pending_count, queue_length;
    struct gpustat_pending *pending;
    struct gpustat_queue_rec *queue;

    size_t limit_use_count;
    const struct gpustat_limit_use **limit_uses;

    int64_t last_turn;
    size_t pass_count;
    struct gpustat_pass passes[GPUSTAT_MOST_PASSES];
};

struct gpustat_partition_facts {
    bool matters;        /* it has GPUs, or the job that is asked about has none */
    bool is_changed;     /* one of its nodes is, */
    size_t changes_seen; /* as of so many `changed_nodes` */
};

/* What is worked out once, and holds for all copies of a model. */
struct gpustat_sched_cache {
    struct gpustat_pool *pool;
    struct gpustat_map partitions, nodes; /* by name; the second is filled when it is needed */
    struct gpustat_map limits, counters, candidates, running_candidates, node_sets, bf_counts;
    struct gpustat_partition_facts *partition_facts;
    bool limits_by_partition; /* some association is for one partition only */
    int64_t lowest_priority;  /* that priority/basic has counted down to, or 0 */
    int64_t work;             /* nodes looked at so far */
    int64_t work_ahead;       /* how much of that was in stepping through time by limits */

    /* These are made when needed. */
    const struct gpustat_triggers *triggers;
    struct gpustat_forecaster *forecaster;

    /* Room for one item for each node. */
    struct gpustat_node_fit *fits;
    struct gpustat_avail_node *avail;
    uint32_t *ids;
    int64_t *times, *sorted_times;
};

/* NULL where there is no backfill. */
const struct gpustat_pass *gpustat_last_backfill(const struct gpustat_sched *sched);

static inline bool gpustat_came_before(int64_t turn, int64_t at_turn)
{
    return turn && turn < at_turn;
}

/* A record of this size for the key, zeroed if *is_new. */
void *gpustat_cached(const struct gpustat_sched *sched, struct gpustat_map *map,
                     struct gpustat_span key, size_t size, bool *is_new);

/* The positions of a hostlist's nodes. */
struct gpustat_ids gpustat_nodes_named(const struct gpustat_sched *sched, const char *hostlist);

/* Notes why the plan for these nodes is not known. */
void gpustat_doubt_nodes(struct gpustat_sched *sched, const struct gpustat_ids *nodes,
                         const char *doubt);

#endif
