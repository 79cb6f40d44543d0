/* The scheduler's settings, and the jobs that have just ended. */
#ifndef GPUSTAT_SLURM_SCHEDULE_H
#define GPUSTAT_SLURM_SCHEDULE_H

#include "session.h"

/* Gives the cluster its schedule. It must have its jobs. */
void gpustat_convert_schedule(struct gpustat_conversion *conversion);

/* A partition's or a QOS's PreemptMode, as an enum gpustat_preemption. */
int64_t gpustat_preemption_of(unsigned mode);

bool gpustat_is_multifactor(const slurm_conf_t *conf);

/* A weighted factor of a job's priority, in millionths. */
int64_t gpustat_priority_part(uint32_t weight, double factor);

#endif
