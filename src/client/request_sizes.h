/* From settings to a job's GPUs, CPUs and memory on each node. */
#ifndef GPUSTAT_CLIENT_REQUEST_SIZES_H
#define GPUSTAT_CLIENT_REQUEST_SIZES_H

#include "model/cluster/query.h"
#include "settings/settings.h"

/* Fills those parts of the query's request, and adds a type that it names to the query's. */
int gpustat_read_sizes(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                       struct gpustat_query *query, struct gpustat_error *error);

#endif
