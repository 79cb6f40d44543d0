/* The parts of a job's record that say when and where it can run, and when it can be moved. */
#ifndef GPUSTAT_SLURM_JOB_TERMS_H
#define GPUSTAT_SLURM_JOB_TERMS_H

#include "session.h"

void gpustat_convert_waiting(const struct gpustat_conversion *conversion,
                             const slurm_job_info_t *record, struct gpustat_job *job);

/* The job must have its nodes. */
void gpustat_convert_running(const slurm_job_info_t *record, struct gpustat_job *job);

/* In seconds; 0 for the partition's. */
int64_t gpustat_time_limit_of(uint32_t minutes);

#endif
