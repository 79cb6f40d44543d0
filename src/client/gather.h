#ifndef GPUSTAT_CLIENT_GATHER_H
#define GPUSTAT_CLIENT_GATHER_H

#include "gpustat/gather.h"

/* As gpustat_gather, for a view's GPUSTAT_NEEDS. */
int gpustat_gather_needs(struct gpustat_pool *pool, const struct gpustat_origin *origin,
                         const struct gpustat_query *query, unsigned needs,
                         struct gpustat_state *state, struct gpustat_list *warnings,
                         struct gpustat_error *error);

#endif
