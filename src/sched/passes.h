/* A pass of either scheduler over the queue, and what the two have in common. */
#ifndef GPUSTAT_SCHED_PASSES_H
#define GPUSTAT_SCHED_PASSES_H

#include "sched.h"

/* A scheduler has only a second or two for a pass. */
#define GPUSTAT_MOST_STARTS 1000

/* Whether a pass that has started so many jobs may start another. */
static inline bool gpustat_has_time(const struct gpustat_sched *sched, size_t started)
{
    return started < GPUSTAT_MOST_STARTS &&
           (!sched->is_future || sched->cache->work < sched->most_work);
}

/* Each adds a pass to the model, and returns how many jobs it started. */
size_t gpustat_run_main(struct gpustat_sched *sched, int64_t time);
size_t gpustat_run_backfill(struct gpustat_sched *sched, int64_t time);

/* The parameter that keeps the pass from a job that it would come to at this moment, or NULL. */
const char *gpustat_bf_stops(const struct gpustat_sched *sched, const struct gpustat_pass *pass,
                             const struct gpustat_queue_rec *rec, int64_t moment, int64_t *limit);

struct gpustat_pass *gpustat_begin_pass(struct gpustat_sched *sched, int64_t time);

/* Whether the model places the record's job, rather than only counting it. */
bool gpustat_is_modelled(const struct gpustat_sched *sched, const struct gpustat_queue_rec *rec);

/* Whether Slurm's last pass has judged the job, and what it found still holds. */
bool gpustat_is_settled(const struct gpustat_sched *sched, const struct gpustat_queue_rec *rec);

/* For a job that Slurm says a limit stops: whether that is out of sight, so that its word stands.
 */
bool gpustat_is_limit_hidden(const struct gpustat_job *job, const struct gpustat_limits *limits);

/* Whether a limit keeps the job from starting. Slurm checks some of them before it looks for
 * nodes, and *is_early says that it is one of those. */
bool gpustat_is_over_limit(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                           bool *is_early);

/* Whether the job is too young or too low to keep any node from the jobs after it. */
bool gpustat_reserves_nothing(const struct gpustat_sched *sched,
                              const struct gpustat_queue_rec *rec, int64_t time);

/* Starts the record's next task on these nodes, and preempts what it must. */
void gpustat_start_task(struct gpustat_sched *sched, const struct gpustat_queue_rec *rec,
                        struct gpustat_ids nodes, int64_t step, int64_t time);

/* What it asked for, also if Slurm started it. May be NULL. */
const struct gpustat_candidate *gpustat_running_candidate(const struct gpustat_sched *sched,
                                                          const struct gpustat_running *running);

/* Takes a job off its nodes and its limits. */
void gpustat_end_job(struct gpustat_sched *sched, const struct gpustat_running *running,
                     int64_t step);

#endif
