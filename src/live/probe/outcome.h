#ifndef GPUSTAT_LIVE_PROBE_OUTCOME_H
#define GPUSTAT_LIVE_PROBE_OUTCOME_H

#include "live/live.h"

/* Fills the host from what the script printed. `failure` is what is known to have gone wrong, or
 * NULL. If the script never ran and that is NULL, the caller has to give the host its failure. */
void gpustat_read_outcome(struct gpustat_pool *pool, struct gpustat_span out, const char *failure,
                          struct gpustat_host *host);

#endif
