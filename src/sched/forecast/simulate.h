/* One possible future. */
#ifndef GPUSTAT_SCHED_FORECAST_SIMULATE_H
#define GPUSTAT_SCHED_FORECAST_SIMULATE_H

#include "fair_share.h"
#include "scope.h"

/* What becomes of the tasks of an array, or of a job that is none. */
struct gpustat_array_outcome {
    int64_t tasks_left; /* to start */
    int64_t running, most_running;
    int64_t last_end;
};

/* A record whose tasks are watched. */
struct gpustat_watched {
    const struct gpustat_job *job;
    const struct gpustat_batch *batch;
    const struct gpustat_candidate *candidate; /* NULL unless it is still to be submitted */
    struct gpustat_array_outcome *array;

    int64_t first_start; /* 0 if there was none */
};

struct gpustat_simulation {
    const struct gpustat_scope *scope;
    const struct gpustat_run_times *run_times;
    const struct gpustat_batch *new_batch; /* that of the jobs that are only asked about */
    struct gpustat_fair_share *shares;

    size_t watched_count;
    struct gpustat_watched **watched;
    struct gpustat_map by_job; /* the same, by the address of the record */
};

/* Returns one for each job. With an array it watches all of its records. */
struct gpustat_watched **gpustat_watch_jobs(struct gpustat_pool *pool,
                                            struct gpustat_simulation *simulation,
                                            const struct gpustat_candidate *const *candidates,
                                            size_t count);

/* The run of this number, until all watched tasks have started, or for so much work. Returns the
 * time that it got to, which is GPUSTAT_UNLIMITED if nothing more would ever happen. */
int64_t gpustat_simulate(const struct gpustat_simulation *simulation, uint64_t number,
                         int64_t work);

#endif
