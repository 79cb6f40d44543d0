/* The one judgement behind `free`, `fit`, `why` and srun's line: what becomes of a job that is
 * submitted as it stands. */
#ifndef GPUSTAT_SCHED_WILL_RUN_H
#define GPUSTAT_SCHED_WILL_RUN_H

#include "candidate.h"
#include "sched.h"

/* Building the model from a cluster's records. */

/* Runs the passes that come next. */
struct gpustat_sched *gpustat_model_scheduler(struct gpustat_pool *pool,
                                              const struct gpustat_gpu_nodes *gpu_nodes,
                                              bool has_jobs);

/* Gives each cluster that was read with its schedule the model's plan, as plan entries. */
void gpustat_note_plan_entries(struct gpustat_pool *pool, struct gpustat_state *state);

/* The same for one, from a model that there is already. */
void gpustat_keep_plan(struct gpustat_pool *pool, const struct gpustat_sched *sched,
                       struct gpustat_cluster *cluster);

/* Says so if the model cannot tell where a new job stands in the queue. */
void gpustat_warn_of_order(const struct gpustat_sched *sched, struct gpustat_list *warnings);

/* The nodes on which one of the next passes would start a job, and with which time limits. */

struct gpustat_avail_node {
    uint32_t id;
    bool has_room;     /* for all of the time limit, the waiting jobs aside */
    int64_t gpus;      /* that the job could have */
    int64_t idle_gpus; /* those of them that need no preemption */
    int64_t at_turn;   /* at which it would get them */

    /* The longest time limit, and what sets it. */
    int64_t max_time;
    const struct gpustat_planned_job *planned;
    const struct gpustat_reservation *reservation;
};

struct gpustat_avail {
    size_t count, sure_count;
    /* First those whose plan is known, and within each part the longest first. */
    struct gpustat_avail_node *at;

    int64_t nodes_with_room; /* once the jobs ahead have started that can */
    const char *bf_stop;     /* the parameter that keeps backfill from the job, or NULL */
    int64_t bf_limit;        /* its value */
    const struct gpustat_pass *last_pass; /* of backfill that reaches it, or NULL */
    int64_t last_at_turn;                 /* in that pass, or else in the last of all */
};

/* Any node will do that lasts a minute. The list holds until the next call. */
struct gpustat_avail gpustat_find_avail(const struct gpustat_sched *sched,
                                        const struct gpustat_candidate *candidate);

/* Its `bf_stop`, in words. */
const char *gpustat_why_unreached(struct gpustat_pool *pool, const struct gpustat_avail *avail);

/* The longest time limit with which a job starts, and what sets it. */
struct gpustat_max_time {
    int64_t seconds;   /* 0 if there is none; GPUSTAT_UNLIMITED if any will do */
    int64_t closes_in; /* the same by the clock alone, which goes on while people read */
    const char *cause; /* in words; NULL for the two extremes */
};

struct gpustat_headroom;

/* The node's, cut to what the partition and the limits allow. */
struct gpustat_max_time gpustat_max_time_on(const struct gpustat_sched *sched,
                                            const struct gpustat_candidate *candidate,
                                            const struct gpustat_headroom *headroom,
                                            const struct gpustat_avail_node *node);

/* A time limit to print: less what a reader may take to paste it. It may be 0. */
int64_t gpustat_safe_seconds(const struct gpustat_max_time *max_time);

/* Why the job may not start even on nodes whose plan is known; or NULL. */
const char *gpustat_doubt_of(const struct gpustat_candidate *candidate);

/* The judgement. */

/* Best first. */
enum gpustat_start {
    GPUSTAT_STARTS,    /* at one of the next passes */
    GPUSTAT_MAY_START, /* nothing that is known stops it, but not all is known */
    GPUSTAT_WAITS,
    GPUSTAT_NEVER,
};

/* The warning for GPUSTAT_MAY_START, with its `why`. */
#define GPUSTAT_CANNOT_TELL "cannot tell for sure what starts now: %s"

/* Nobody wants a job cut to less. */
enum {
    GPUSTAT_SHORTEST_USEFUL = 10 * GPUSTAT_MINUTE_SECONDS
};

struct gpustat_will_run {
    enum gpustat_start start;
    bool is_barred;   /* whatever its size and its time limit */
    bool has_room;    /* the waiting jobs and its limits aside */
    bool lacks_nodes; /* too many of those that could run it are down */
    bool preempts, is_preemptible;

    const char *why;                          /* it does not start; NULL if it does */
    const struct gpustat_job_limit *limit;    /* the one that stops it, or NULL */
    struct gpustat_max_time max_time;         /* with which it is sure to start */
    const struct gpustat_reservation *magnet; /* one that draws it in, or NULL */

    /* If every job runs to its limit. 0 if that cannot be told, or was not asked. */
    int64_t start_time;
    struct gpustat_ids nodes; /* that it could have now, or would have then */
};

/* Without a `start_time`. Its `nodes` hold until the next call. */
struct gpustat_will_run gpustat_starts_now(const struct gpustat_sched *sched,
                                           const struct gpustat_candidate *candidate);

/* The same, and when it starts if it must wait. */
struct gpustat_will_run gpustat_will_run(const struct gpustat_sched *sched,
                                         const struct gpustat_candidate *candidate);

/* The options for srun or sbatch that ask for one partition and type, and change nothing else. */

/* What keeps a job on the nodes of its type, beside the type itself. Each may be NULL. */
struct gpustat_node_options {
    const char *constraint, *exclude;
};

struct gpustat_node_options gpustat_node_options(struct gpustat_pool *pool,
                                                 const struct gpustat_place *place,
                                                 const struct gpustat_request *request);

/* Word by word, and without quotes. `partitions` is NULL for the place's own. */
struct gpustat_list gpustat_option_words(struct gpustat_pool *pool,
                                         const struct gpustat_place *place,
                                         const struct gpustat_request *request,
                                         const char *partitions);

/* As they are typed. */
const char *gpustat_options_text(struct gpustat_pool *pool, const struct gpustat_place *place,
                                 const struct gpustat_request *request, const char *partitions);

#endif
