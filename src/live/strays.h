#ifndef GPUSTAT_LIVE_STRAYS_H
#define GPUSTAT_LIVE_STRAYS_H

#include "stakes.h"

/* For a node of Slurm's that has answered, once its devices are tied to its jobs. */
struct gpustat_strays gpustat_find_strays(struct gpustat_pool *pool,
                                          const struct gpustat_probed *probed);

/* Between two readings of one node from Slurm. */
bool gpustat_has_gained_a_job(const struct gpustat_joined_node *before,
                              const struct gpustat_joined_node *after);

#endif
