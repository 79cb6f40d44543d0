/* How long jobs will really run, by how much of their time limits others have used. */
#ifndef GPUSTAT_SCHED_FORECAST_RUN_TIMES_H
#define GPUSTAT_SCHED_FORECAST_RUN_TIMES_H

#include "sched/sched.h"

#define GPUSTAT_NOT_KNOWN (-1)

/* Seconds within which half, and nine in ten, happen. Either may be GPUSTAT_NOT_KNOWN. */
struct gpustat_estimate {
    int64_t p50, p90;
};

/* Whose jobs a user's run times are mostly drawn from. */
enum gpustat_basis {
    GPUSTAT_NO_BASIS, /* none were drawn */
    GPUSTAT_BUILT_IN,
    GPUSTAT_EVERYONES_JOBS,
    GPUSTAT_OWN_JOBS,
};

struct gpustat_run_times;

/* Jobs that one user submitted together with one time limit, as an array or in a loop. */
struct gpustat_batch;

/* From the cluster's past; and `with_queue`, from its present jobs too, each of which then has a
 * batch. NULL when memory runs out. */
const struct gpustat_run_times *gpustat_learn_run_times(const struct gpustat_sched *sched,
                                                        bool with_queue);

/* For one of the cluster's jobs, past or present. */
const struct gpustat_batch *gpustat_batch_of(const struct gpustat_run_times *run_times,
                                             const struct gpustat_job *job);

/* For a job that is only asked about. NULL when memory runs out. */
const struct gpustat_batch *gpustat_new_batch(const struct gpustat_run_times *run_times,
                                              int64_t uid);

enum gpustat_basis gpustat_basis_of(const struct gpustat_batch *batch);

/* One task's whole run time, which is more than it has run. A batch's tasks in one `run` go alike.
 */
int64_t gpustat_draw_run_time(const struct gpustat_batch *batch, int64_t time_limit,
                              int64_t elapsed, uint64_t run, uint64_t task);

/* For a job of such a new batch. */
struct gpustat_estimate gpustat_likely_run_time(const struct gpustat_batch *batch,
                                                int64_t time_limit);

#endif
