/* The calls to slurmctld for associations and QOS. They are for the clusters of the session's last
 * read, and their answers last as long as its state. */
#ifndef GPUSTAT_SLURM_POLICY_H
#define GPUSTAT_SLURM_POLICY_H

#include "cluster/query.h"
#include "libslurm.h"

/* Sets each cluster's `policy`, with as much as can bear on this job. A request without a user
 * stands for everyone's jobs, and NULL for none: that makes no call, and gives only the settings.
 */
int gpustat_read_policies(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_request *request, struct gpustat_state *state,
                          struct gpustat_error *error);

/* Reads one cluster's again, with the associations of all these users. Returns 1 if it has, and 0
 * if there are no more to be had. Call it once at most. */
int gpustat_widen_policy(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                         const struct gpustat_list *users, struct gpustat_state *state,
                         size_t position, struct gpustat_error *error);

#endif
