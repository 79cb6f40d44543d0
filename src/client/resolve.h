/* From what was given to a view's settings, its query and its job. */
#ifndef GPUSTAT_CLIENT_RESOLVE_H
#define GPUSTAT_CLIENT_RESOLVE_H

#include "client.h"
#include "cluster/query.h"
#include "sched/sbatch/desc.h"
#include "views/settings.h"
#include "views/view.h"

/* Gives each setting that the view takes its value. `given` is as for gpustat_question_new. */
int gpustat_resolve_settings(struct gpustat_pool *pool, const struct gpustat_client *client,
                             const struct gpustat_view_entry *entry, const char *const *given,
                             struct gpustat_read_plan *plan, struct gpustat_error *error);

/* Fills a zeroed query, which borrows from the settings. */
int gpustat_make_query(struct gpustat_pool *pool, const struct gpustat_view_entry *entry,
                       const struct gpustat_settings *settings, struct gpustat_query *query,
                       struct gpustat_error *error);

/* Sets `since` and `until` again, as of `now`. */
int gpustat_set_period(const struct gpustat_settings *settings, int64_t now,
                       struct gpustat_query *query, struct gpustat_error *error);

/* Where a job's own options meet the settings. */

/* Once the caller's settings are in: reads the script, the variables and the flags into the plan's
 * `job`, and offers those that are settings too. */
int gpustat_read_job_options(struct gpustat_pool *pool, const struct gpustat_view_entry *entry,
                             struct gpustat_read_plan *plan, struct gpustat_error *error);

/* Once the plan's query has its filters: gives its request the job's size. */
int gpustat_size_request(struct gpustat_pool *pool, struct gpustat_read_plan *plan,
                         struct gpustat_error *error);

#endif
