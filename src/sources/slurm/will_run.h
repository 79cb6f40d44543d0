/* The scheduler's own word on a job. */
#ifndef GPUSTAT_SLURM_WILL_RUN_H
#define GPUSTAT_SLURM_WILL_RUN_H

#include "libslurm.h"
#include "model/fit/fit.h"

/* For a cluster of the session's last read. It uses up a job id. */
int gpustat_ask_will_run(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                         const struct gpustat_choice *choice, struct gpustat_answer *answer,
                         struct gpustat_error *error);

#endif
