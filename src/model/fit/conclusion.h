/* The last step of `fit`: one row that does not contradict itself. */
#ifndef GPUSTAT_MODEL_CONCLUSION_H
#define GPUSTAT_MODEL_CONCLUSION_H

#include "placement.h"

/* Brings each placement's verdict, start and reason in line with its outlook, once the scheduler
 * has had its say, and ranks them. */
void gpustat_conclude(struct gpustat_pool *pool, struct gpustat_placements *placements,
                      struct gpustat_list *warnings);

/* The steps before it, from the records and the clusters' policies alone. */
int gpustat_place_within_limits(struct gpustat_pool *pool, const struct gpustat_state *state,
                                const struct gpustat_query *query,
                                struct gpustat_placements *placements,
                                struct gpustat_list *warnings, struct gpustat_error *error);

/* Both at once. */
int gpustat_place_by_records(struct gpustat_pool *pool, const struct gpustat_state *state,
                             const struct gpustat_query *query,
                             struct gpustat_placements *placements, struct gpustat_list *warnings,
                             struct gpustat_error *error);

#endif
