#ifndef GPUSTAT_LIVE_TIES_H
#define GPUSTAT_LIVE_TIES_H

#include "stakes.h"

/* For a host that was probed from outside its jobs. `joined` may be NULL. */
struct gpustat_probed gpustat_tie_devices(struct gpustat_pool *pool,
                                          const struct gpustat_host *host,
                                          const struct gpustat_joined_node *joined);

#endif
