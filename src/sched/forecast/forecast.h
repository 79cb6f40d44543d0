/* How long a job will really wait. The model steps through time again and again, with jobs that end
 * before their limits, jobs that come later, and priorities that move. */
#ifndef GPUSTAT_SCHED_FORECAST_FORECAST_H
#define GPUSTAT_SCHED_FORECAST_FORECAST_H

#include "sched/sched.h"
#include "sched/will_run.h"

/* How long jobs will really run, by how much of their time limits others have used. */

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
 * batch. */
const struct gpustat_run_times *gpustat_learn_run_times(const struct gpustat_sched *sched,
                                                        bool with_queue);

/* For one of the cluster's jobs, past or present. */
const struct gpustat_batch *gpustat_batch_of(const struct gpustat_run_times *run_times,
                                             const struct gpustat_job *job);

/* For a job that is only asked about. */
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

/* The work that all the forecasts of one view have. */
int64_t gpustat_forecast_work(const struct gpustat_state *state);

struct gpustat_forecast {
    struct gpustat_estimate wait, finish; /* the first of its first task, the second of its last */
    int64_t horizon; /* how far ahead it could look, if that left one of those unknown; or 0 */
    enum gpustat_basis basis;
    bool is_left_out; /* as other jobs took all the work */

    bool is_array;
    int64_t tasks;         /* still to start */
    int64_t tasks_now;     /* these two may be GPUSTAT_NOT_KNOWN */
    int64_t tasks_at_once; /* the most that likely run together */

    /* The most that may run together, and the limit that says so; NULL if the array's % does. */
    int64_t most_at_once;
    const struct gpustat_job_limit *narrowest;
    bool is_near_limit; /* a few such arrays would meet one */

    /* Of those tasks at their time limit, and what budgets leave for them. Either may be INFINITY.
     */
    double gpu_hours, gpu_hours_left;
};

/* A job to forecast, which waits in the queue if its candidate has a record. */
struct gpustat_subject {
    struct gpustat_candidate candidate;
    struct gpustat_forecast *forecast;
    const struct gpustat_job_limit *limit; /* the one that stops it, or NULL */
    enum gpustat_start start;
    bool lacks_nodes;
};

/* What is known without stepping through time. */
struct gpustat_forecast gpustat_begin_forecast(const struct gpustat_sched *sched,
                                               const struct gpustat_candidate *candidate,
                                               enum gpustat_start start);

/* Whether the rest can be found, and takes gpustat_forecast. */
bool gpustat_needs_steps_ahead(const struct gpustat_sched *sched,
                               const struct gpustat_subject *subject);

/* Completes the forecast of each. Waiting jobs are forecast together, and new ones each as if it
 * alone were submitted. Where the work does not do for all, the first come first. */
void gpustat_forecast(const struct gpustat_sched *sched, const struct gpustat_subject *subjects,
                      size_t count, int64_t work);

#endif
