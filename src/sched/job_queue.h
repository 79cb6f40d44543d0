/* The waiting jobs in the scheduler's order, and what each asks for. */
#ifndef GPUSTAT_SCHED_JOB_QUEUE_H
#define GPUSTAT_SCHED_JOB_QUEUE_H

#include "sched.h"

/* In the place of a position in `pending`, for a claim. */
#define GPUSTAT_NO_JOB UINT32_MAX

void gpustat_build_job_queue(struct gpustat_sched *sched, bool has_jobs);

void gpustat_sort_job_queue(struct gpustat_sched *sched);

/* How many records come before a job with this key. */
size_t gpustat_position_of(const struct gpustat_sched *sched, const struct gpustat_sort_key *key);

/* Whether the record has a task that needs only room, and its limits' leave. */
static inline bool gpustat_is_runnable(const struct gpustat_sched *sched,
                                       const struct gpustat_queue_rec *rec, int64_t time)
{
    const struct gpustat_pending *pending = &sched->pending[rec->pending];

    return pending->tasks > 0 && pending->begin <= time &&
           sched->pending[pending->throttle].may_run > 0;
}

/* 0 where there is no such limit. */
int64_t gpustat_bf_limit(const struct gpustat_schedule *schedule, enum gpustat_bf_count kind);

/* Sets the record's `bf_counts`. An `association` of 0 is none. */
void gpustat_find_bf_counts(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                            int64_t uid, int64_t association);

/* The record's job. Its `key` and `job` are those of the first job that asks alike. NULL when
 * memory runs out. */
const struct gpustat_candidate *gpustat_candidate_of(const struct gpustat_sched *sched,
                                                     struct gpustat_queue_rec *rec);

/* The same for any job, running or not, in a partition. `magnet` may be NULL. */
const struct gpustat_candidate *gpustat_read_candidate(const struct gpustat_sched *sched,
                                                       const struct gpustat_job *job,
                                                       const struct gpustat_partition *partition,
                                                       const struct gpustat_reservation *magnet);

/* Those of the nodes that the job's -C, -w and -x allow. */
struct gpustat_ids gpustat_nodes_allowed(const struct gpustat_sched *sched,
                                         const struct gpustat_job *job, struct gpustat_ids nodes);

/* Whether a candidate tells all that bears on where the waiting job starts. */
bool gpustat_is_understood(const struct gpustat_job *job);

#endif
