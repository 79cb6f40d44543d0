#ifndef GPUSTAT_SLURM_FEDERATION_H
#define GPUSTAT_SLURM_FEDERATION_H

#include "libslurm.h"

/* Sets `siblings` in each cluster of the session's last read. */
int gpustat_read_siblings(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          struct gpustat_state *state, struct gpustat_error *error);

#endif
