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

/* The parameter that keeps the pass from a job that it would come to at this turn, or NULL. */
const char *gpustat_bf_stops(const struct gpustat_sched *sched, const struct gpustat_pass *pass,
                             const struct gpustat_queue_rec *rec, int64_t at_turn, int64_t *limit);

struct gpustat_pass *gpustat_begin_pass(struct gpustat_sched *sched, int64_t time);

/* Whether the model places the record's job, rather than only counting it. */
bool gpustat_is_modelled(const struct gpustat_sched *sched, const struct gpustat_queue_rec *rec);

/* Whether Slurm's last pass has judged the job, and what it found still holds. */
bool gpustat_is_settled(const struct gpustat_sched *sched, const struct gpustat_queue_rec *rec);

/* For a job that Slurm says a limit stops: whether that is out of sight, so Slurm's word stands. */
bool gpustat_is_limit_hidden(const struct gpustat_job *job,
                             const struct gpustat_job_limits *limits);

/* Whether a limit keeps the job from starting. Slurm checks some of them before it looks for
 * nodes, and *is_early says that it is one of those. */
bool gpustat_is_over_limit(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                           bool *is_early);

/* Whether the job is too young or too low to keep any node from the jobs after it. */
bool gpustat_reserves_nothing(const struct gpustat_sched *sched,
                              const struct gpustat_queue_rec *rec, int64_t time);

/* Starts the record's next task on these nodes, and preempts what it must. */
void gpustat_start_task(struct gpustat_sched *sched, const struct gpustat_queue_rec *rec,
                        struct gpustat_ids nodes, int64_t turn, int64_t time);

/* What it asked for, also if Slurm started it. May be NULL. */
const struct gpustat_candidate *gpustat_running_candidate(const struct gpustat_sched *sched,
                                                          const struct gpustat_running *running);

/* Takes a job off its nodes and its limits. */
void gpustat_end_job(struct gpustat_sched *sched, const struct gpustat_running *running,
                     int64_t turn);

/* Stepping through time: a job ends, its limits let go, and both schedulers run again. */

struct gpustat_job_end {
    int64_t time;
    const struct gpustat_running *running;
};

/* A copy of a model that steps on by itself. Set the first two, and zero the rest. */
struct gpustat_future {
    /* Is told of each job that runs or starts, and says when it ends. */
    int64_t (*end_of)(void *context, const struct gpustat_running *running, int64_t time);
    void *context;

    struct gpustat_pool pool;
    struct gpustat_sched sched;
    const struct gpustat_sched *origin;
    int64_t time;      /* of the latest passes */
    int64_t next_pass; /* that backfill makes with no other cause, or 0 */
    size_t next_trigger, queue_room;
    int64_t *unmet; /* for each of the origin's waiting jobs: the tasks that it depends on */

    size_t end_count;
    struct gpustat_job_end *ends; /* the first to end last */
};

/* Copies the model as its passes have left it, with a budget of `work` nodes to look at. */
void gpustat_begin_future(struct gpustat_future *future, const struct gpustat_sched *sched,
                          int64_t work);
void gpustat_end_future(struct gpustat_future *future);

/* Whether work is left. */
bool gpustat_can_go_on(const struct gpustat_future *future);

/* The two records with which a new job queues. */
struct gpustat_job gpustat_record_for(const struct gpustat_candidate *candidate);
struct gpustat_queue_rec gpustat_rec_for(const struct gpustat_sched *sched,
                                         const struct gpustat_candidate *candidate);

/* Submits a job, whose `array_tasks` and `array_limit` count. */
void gpustat_enqueue(struct gpustat_future *future, const struct gpustat_job *job,
                     struct gpustat_queue_rec rec);

/* When the schedulers next have cause to run. GPUSTAT_UNLIMITED for never. */
int64_t gpustat_next_event(const struct gpustat_future *future);

/* Lets that happen. Returns the job that has ended, if it was that. */
const struct gpustat_running *gpustat_take_event(struct gpustat_future *future);

void gpustat_run_passes(struct gpustat_future *future, int64_t time);

/* Those that come at once, before any job has ended. */
void gpustat_run_first_passes(struct gpustat_future *future);

/* How many of an array's tasks they start; -1 if that is too much work. */
int64_t gpustat_count_at_once(const struct gpustat_sched *sched,
                              const struct gpustat_candidate *candidate);

/* When and where the job starts if every job runs to its limit. Its `start_time` is 0 if it never
 * does, or if that is too many steps away. */
struct gpustat_planned_job gpustat_advance_to_start(const struct gpustat_sched *sched,
                                                    const struct gpustat_candidate *candidate);

#endif
