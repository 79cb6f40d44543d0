/* Why jobs wait, for how long, and what would help. */
#ifndef GPUSTAT_SCHED_WHY_WHY_H
#define GPUSTAT_SCHED_WHY_WHY_H

#include "sched/forecast/forecast.h"
#include "sched/sched.h"
#include "sched/will_run.h"
#include "util/text.h"

/* Slurm's reason codes in plain words. */

enum gpustat_wait_cause {
    GPUSTAT_FOR_RESOURCES,
    GPUSTAT_FOR_PRIORITY,
    GPUSTAT_FOR_LIMIT,
    GPUSTAT_FOR_HOLD,
    GPUSTAT_FOR_DEPENDENCY,
    GPUSTAT_FOR_BEGIN_TIME,
    GPUSTAT_FOR_RESERVATION,
    GPUSTAT_FOR_NODES_DOWN,
    GPUSTAT_FOR_EVER,
    GPUSTAT_FOR_OTHER,
};

struct gpustat_reason {
    enum gpustat_wait_cause cause;
    const char *sentence;
    const char *advice; /* may be NULL */
};

/* `code` is as squeue prints it. `detail` is the job's state_desc, or NULL. */
struct gpustat_reason gpustat_read_reason(struct gpustat_pool *pool, const char *code,
                                          const char *detail);

/* For the `cause` column. */
const char *gpustat_cause_word(enum gpustat_wait_cause cause);

/* How many waiting jobs come before some others. */

/* Those ahead may run on its nodes, and want its type of GPU or any. */
struct gpustat_ahead {
    const struct gpustat_job *job;
    struct gpustat_span type; /* the one that it asks for; empty for any, or for several */
    int64_t gpus;             /* that it asks for */
    int64_t jobs_ahead, gpus_ahead;
    int64_t own_jobs_ahead; /* those of them that have the same user */

    size_t rec_count;
    struct gpustat_queue_rec **recs; /* its own, in order */
};

/* `jobs` are positions of pending ones. Returns as many, in the scheduler's order; or NULL. */
struct gpustat_ahead *gpustat_count_ahead(const struct gpustat_sched *sched,
                                          const struct gpustat_ids *jobs);

/* Why jobs wait, and what would help. */

/* Only so many jobs are judged in full. The others get Slurm's word, and a look at their limits. */
#define GPUSTAT_MOST_JUDGED 10

struct gpustat_pending_reason {
    const struct gpustat_ahead *place;
    bool knows_place, starts_now;
    enum gpustat_wait_cause cause;
    const struct gpustat_job_limit *limit;   /* the one that stops it, if that is in sight */
    int64_t start;                           /* 0 if it is not known */
    struct gpustat_list blockers;            /* the names of jobs */
    struct gpustat_list sentences;           /* the explanation */
    const char *advice;                      /* may be NULL */
    const char *fix_effect, *fix;            /* both NULL, or a sentence and its command */
    const struct gpustat_forecast *forecast; /* gpustat_forecast_pending sets it */
};

struct gpustat_pending_reasons {
    size_t count;
    struct gpustat_pending_reason *at; /* in the scheduler's order */
    bool some_unjudged;
};

/* `jobs` are positions of pending ones. The model's query must select everything, and its request
 * gives the groups of one user. `reader` is the uid that "you" stands for. */
struct gpustat_pending_reasons gpustat_explain_pending(const struct gpustat_sched *sched,
                                                       const struct gpustat_ids *jobs,
                                                       int64_t reader);

/* The forecast for jobs that wait, and the chains of jobs that they depend on. */

void gpustat_forecast_pending(const struct gpustat_sched *sched,
                              const struct gpustat_pending_reasons *reasons, int64_t work);

/* Which change would start a waiting job. Its owner may lower its time limit, and change its
 * partition, account and QOS. */

/* What `scontrol update` is to change. NULL or 0 leaves a value alone. */
struct gpustat_job_update {
    const char *partition, *account, *qos;
    int64_t seconds;
    bool is_preemptible; /* the job then is, and was not before */
    int64_t time_left;   /* its time limit afterwards; 0 if there is no such update */
};

/* NULL if scontrol can be given none. */
const char *gpustat_id_for_scontrol(struct gpustat_pool *pool, const struct gpustat_job *job);
const char *gpustat_update_command(struct gpustat_pool *pool,
                                   const struct gpustat_job_update *update, const char *id);

struct gpustat_job_updates {
    struct gpustat_job_update best;
    const struct gpustat_place *other_type; /* one on which it would start whole, or NULL */
};

/* The job in the partition of one of its records. */
void gpustat_waiting_candidate(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                               struct gpustat_candidate *candidate);

/* `places` are all of the cluster's. */
struct gpustat_job_updates gpustat_find_updates(const struct gpustat_sched *sched,
                                                const struct gpustat_places *places,
                                                const struct gpustat_ahead *waiting);

/* The jobs that are in a waiting job's way, by name. */

/* Those that run on these nodes and end by `start`, and those that are planned there before it. */
struct gpustat_list gpustat_blockers_on(const struct gpustat_sched *sched,
                                        const struct gpustat_job *job,
                                        const struct gpustat_ids *nodes, int64_t start);

/* Those that use up the limit. */
struct gpustat_list gpustat_blockers_under(const struct gpustat_sched *sched,
                                           const struct gpustat_job_limit *limit);

#endif
