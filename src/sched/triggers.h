/* What lets a waiting job go, other than room: a time, or the end of other jobs. */
#ifndef GPUSTAT_SCHED_TRIGGERS_H
#define GPUSTAT_SCHED_TRIGGERS_H

#include "sched.h"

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

/* Every job is taken to succeed. NULL when memory runs out. */
const struct gpustat_triggers *gpustat_triggers_of(const struct gpustat_sched *sched);

/* Whether the triggers tell just when the job is let go. They take any other dependency for one on
 * the end of all that it names. */
bool gpustat_is_plain_dependency(const struct gpustat_sched *sched, size_t pending);

/* The ids in a dependency such as "afterok:12(unfulfilled),afterany:13_*(unfulfilled)". */
struct gpustat_list gpustat_jobs_awaited(struct gpustat_pool *pool, const char *dependency);

#endif
