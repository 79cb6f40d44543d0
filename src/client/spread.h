/* The number of nodes for a job that leaves it to Slurm. */
#ifndef GPUSTAT_CLIENT_SPREAD_H
#define GPUSTAT_CLIENT_SPREAD_H

#include "sched/fit/fit.h"
#include "settings/settings.h"

/* Without -N, Slurm spreads a job's tasks, or its total of GPUs, over as many nodes as it takes.
 * Changes the query's request, and its rows, to the even spread that starts soonest, on the fewest
 * nodes. */
void gpustat_spread_request(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                            struct gpustat_query *query, struct gpustat_fit_rows *rows);

#endif
