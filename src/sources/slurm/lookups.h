/* Calls that only some commands need. They are for the clusters of the session's last read. */
#ifndef GPUSTAT_SLURM_LOOKUPS_H
#define GPUSTAT_SLURM_LOOKUPS_H

#include "gpustat/libslurm.h"
#include "gpustat/query.h"

/* Sets each cluster's `siblings`. */
int gpustat_read_siblings(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          struct gpustat_state *state, struct gpustat_error *error);

/* Fails if every cluster would refuse the request's account, or its QOS, as one that it lacks. */
int gpustat_check_request(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_request *request, struct gpustat_error *error);

#endif
