/* The waiting jobs in the scheduler's order, and what each asks for. */
#ifndef GPUSTAT_SCHED_JOB_QUEUE_H
#define GPUSTAT_SCHED_JOB_QUEUE_H

#include "cluster/cluster.h"
#include "sched.h"

/* In the place of a position in `pending`, for a plan entry. */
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

/* The record's job. Its `key` and `job` are those of the first job that asks alike. */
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

/* What the pending jobs ask for. */

#define GPUSTAT_MAX_TYPES_ASKED 16

/* The GPUs that one job, or one array task, needs at its smallest node count. */
struct gpustat_demand {
    size_t count;
    struct {
        struct gpustat_span type; /* empty for any */
        int64_t gpus;
    } at[GPUSTAT_MAX_TYPES_ASKED];
};

/* False if the request's text cannot be read. */
bool gpustat_read_demand(const struct gpustat_job *job, struct gpustat_demand *demand);

static inline int64_t gpustat_gpus_demanded(const struct gpustat_demand *demand)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < demand->count; i++)
        gpus += demand->at[i].gpus;
    return gpus;
}

/* Whether Slurm's reason for a blocked job is a limit of its QOS or association. */
bool gpustat_is_at_limit(const struct gpustat_job *job);

/* For each of the cluster's jobs, how many of its tasks could start if there were room: not held,
 * dependent, deferred, over a limit, or beyond their array's throttle. `limited`, if not NULL, has
 * room for each job too, and gets those that could but for a limit. */
int64_t *gpustat_count_waiting(struct gpustat_pool *pool, const struct gpustat_cluster *cluster,
                               int64_t *limited);

/* What lets a waiting job go, other than room: a time, or the end of other jobs. */

struct gpustat_triggers {
    /* When a job may begin, or a reservation begins or ends; rising. */
    size_t time_count;
    int64_t *times;

    /* For each of the cluster's jobs, positions in `pending`. */
    struct gpustat_ids *dependents;
    uint32_t *throttles; /* the keeper of its array's %, or GPUSTAT_NO_JOB */

    /* For each waiting job, positions among the cluster's jobs; none if no end would let it go. */
    struct gpustat_ids *awaited;
};

/* Every job is taken to succeed. */
const struct gpustat_triggers *gpustat_triggers_of(const struct gpustat_sched *sched);

/* Whether the triggers tell just when the job is let go. They take any other dependency for one on
 * the end of all that it names. */
bool gpustat_is_plain_dependency(const struct gpustat_sched *sched, size_t pending);

/* The ids in a dependency such as "afterok:12(unfulfilled),afterany:13_*(unfulfilled)". */
struct gpustat_list gpustat_jobs_awaited(struct gpustat_pool *pool, const char *dependency);

#endif
