#ifndef GPUSTAT_LIVE_INSIDE_H
#define GPUSTAT_LIVE_INSIDE_H

#include "stakes.h"

/* For the probes that ran inside jobs on one node. The result is of a node that has those jobs and
 * their devices, and no others. */
struct gpustat_probed gpustat_keep_own_devices(struct gpustat_pool *pool,
                                               struct gpustat_hosts hosts,
                                               const struct gpustat_joined_node *joined);

#endif
