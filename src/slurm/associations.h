/* Associations and QOS: from Slurm's records to the model's. */
#ifndef GPUSTAT_SLURM_ASSOCIATIONS_H
#define GPUSTAT_SLURM_ASSOCIATIONS_H

#include "limits/policy.h"
#include "session.h"

/* Fills the policy's associations and QOS. Failure shows in pool->failed. */
void gpustat_convert_associations(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                  const struct gpustat_replies *replies,
                                  struct gpustat_policy *policy);

#endif
