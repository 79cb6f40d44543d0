#ifndef GPUSTAT_SLURM_PAST_H
#define GPUSTAT_SLURM_PAST_H

#include "cluster/past.h"
#include "libslurm.h"

/* From slurmdbd, the latest jobs first. It begins no further query after so many seconds. */
int gpustat_read_past_jobs(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                           const struct gpustat_cluster *cluster, double seconds,
                           struct gpustat_past *past, struct gpustat_error *error);

#endif
