#ifndef GPUSTAT_CLIENT_QUERY_H
#define GPUSTAT_CLIENT_QUERY_H

#include "views/view.h"

/* Fills a zeroed query, which borrows from the settings. */
int gpustat_make_query(struct gpustat_pool *pool, const struct gpustat_view_entry *entry,
                       const struct gpustat_settings *settings, struct gpustat_query *query,
                       struct gpustat_error *error);

/* Sets `since` and `until` again, as of `now`. */
int gpustat_set_period(const struct gpustat_settings *settings, int64_t now,
                       struct gpustat_query *query, struct gpustat_error *error);

#endif
