/* The jobs that are in a waiting job's way, by name. */
#ifndef GPUSTAT_MODEL_BLOCKERS_H
#define GPUSTAT_MODEL_BLOCKERS_H

#include "model/plan/board.h"

/* The nodes that backfill keeps for the job; none if it has no plan. */
struct gpustat_ids gpustat_planned_nodes(const struct gpustat_board *board,
                                         const struct gpustat_job *job);

/* Those that run on these nodes and end by `start`, and those that are planned there before it. */
struct gpustat_list gpustat_blockers_on(const struct gpustat_board *board,
                                        const struct gpustat_ids *nodes, int64_t start);

/* Those that use up the limit. */
struct gpustat_list gpustat_blockers_under(const struct gpustat_board *board,
                                           const struct gpustat_limit *limit);

/* Those that a dependency names, as in "afterok:12(unfulfilled),afterany:13_*(unfulfilled)". */
struct gpustat_list gpustat_blockers_in(struct gpustat_pool *pool, const char *dependency);

#endif
