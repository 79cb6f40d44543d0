/* Where a job's own options meet the settings. */
#ifndef GPUSTAT_CLIENT_JOB_OPTIONS_H
#define GPUSTAT_CLIENT_JOB_OPTIONS_H

#include "sched/sbatch/desc.h"
#include "views/view.h"

/* Once the caller's settings are in: reads the script, the variables and the flags into the plan's
 * `job`, and offers those that are settings too. */
int gpustat_read_job_options(struct gpustat_pool *pool, const struct gpustat_view_entry *entry,
                             struct gpustat_plan *plan, struct gpustat_error *error);

/* Once the plan's query has its filters: gives its request the job's size. */
int gpustat_size_request(struct gpustat_pool *pool, struct gpustat_plan *plan,
                         struct gpustat_error *error);

#endif
