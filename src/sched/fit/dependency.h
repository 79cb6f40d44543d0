/* Whether a new job's --dependency is met. */
#ifndef GPUSTAT_SCHED_FIT_DEPENDENCY_H
#define GPUSTAT_SCHED_FIT_DEPENDENCY_H

#include "sched/sbatch/desc.h"
#include "sched/will_run.h"

/* Fails for a job that slurmctld must know and does not. The state has one cluster. */
int gpustat_check_dependencies(struct gpustat_pool *pool, const struct gpustat_state *state,
                               const struct gpustat_job_desc *desc, struct gpustat_error *error);

/* GPUSTAT_STARTS if it is met, and GPUSTAT_MAY_START if that cannot be told. */
enum gpustat_start gpustat_judge_dependencies(struct gpustat_pool *pool,
                                              const struct gpustat_state *state,
                                              const struct gpustat_cluster *cluster,
                                              const struct gpustat_request *request);

#endif
