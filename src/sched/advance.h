/* Stepping through time: a job ends, its limits let go, and both schedulers run again. */
#ifndef GPUSTAT_ADVANCE_H
#define GPUSTAT_ADVANCE_H

#include "sched.h"

/* When and where the job starts if every job runs to its limit. Its `start_time` is 0 if it never
 * does, or if that is too many steps away. The model stays as it is. */
struct gpustat_planned_job gpustat_advance_to_start(const struct gpustat_sched *sched,
                                                    const struct gpustat_candidate *candidate);

/* The ids in a dependency such as "afterok:12(unfulfilled),afterany:13_*(unfulfilled)". */
struct gpustat_list gpustat_jobs_awaited(struct gpustat_pool *pool, const char *dependency);

#endif
