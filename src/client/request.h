#ifndef GPUSTAT_CLIENT_REQUEST_H
#define GPUSTAT_CLIENT_REQUEST_H

#include "cluster/query.h"
#include "views/settings.h"

/* Fills query->request, once the query has its filters. */
int gpustat_make_request(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                         struct gpustat_query *query, struct gpustat_error *error);

#endif
