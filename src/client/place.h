#ifndef GPUSTAT_CLIENT_PLACE_H
#define GPUSTAT_CLIENT_PLACE_H

#include "model/fit/placement.h"

/* Judges the query's request everywhere, best first. Without a scheduler it uses the records alone.
 * NULL on failure. */
struct gpustat_placements *
gpustat_place_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                  const struct gpustat_query *query, const struct gpustat_scheduler *scheduler,
                  struct gpustat_list *warnings, struct gpustat_error *error);

#endif
