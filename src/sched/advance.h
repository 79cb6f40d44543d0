/* Stepping through time: a job ends, its limits let go, and both schedulers run again. */
#ifndef GPUSTAT_SCHED_ADVANCE_H
#define GPUSTAT_SCHED_ADVANCE_H

#include "sched.h"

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

/* From where the model's passes have left off, for so much work. False when memory runs out. The
 * second is called in any case. */
bool gpustat_begin_future(struct gpustat_future *future, const struct gpustat_sched *sched,
                          int64_t work);
void gpustat_end_future(struct gpustat_future *future);

/* Whether work and memory are left. */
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
