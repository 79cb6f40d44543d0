/* The views: pure functions from a model to a report. Each takes a report that is zeroed but for
 * its pool and any earlier warnings. */
#ifndef GPUSTAT_VIEWS_H
#define GPUSTAT_VIEWS_H

#include "gpustat/cluster.h"
#include "gpustat/query.h"
#include "gpustat/report.h"

typedef int gpustat_state_view(const struct gpustat_state *state, const struct gpustat_query *query,
                               struct gpustat_report *report, struct gpustat_error *error);

extern const struct gpustat_view gpustat_summary_view, gpustat_nodes_view;
gpustat_state_view gpustat_summary, gpustat_nodes;

/* These, and `nodes` with `who`, need a state that has jobs. */
extern const struct gpustat_view gpustat_jobs_view, gpustat_users_view, gpustat_queue_view;
gpustat_state_view gpustat_jobs, gpustat_users, gpustat_queue;

/* "job 7 got n1: 2 a100 (index 0-1)", from what gpustat_slurm_read_job gives. NULL on failure. */
const char *gpustat_describe_allocation(struct gpustat_pool *pool,
                                        const struct gpustat_state *state, uint32_t job_id,
                                        struct gpustat_error *error);

/* The views below have other inputs, and are declared beside them. */
extern const struct gpustat_view gpustat_fit_view, gpustat_history_view, gpustat_live_view,
    gpustat_waste_view;

/* The mode, and so the columns, that a query gives any view. */
enum gpustat_mode {
    GPUSTAT_MODE_PLAIN = 1 << GPUSTAT_BY_DEFAULT,
    GPUSTAT_MODE_USER = 1 << GPUSTAT_BY_USER,
    GPUSTAT_MODE_ACCOUNT = 1 << GPUSTAT_BY_ACCOUNT,
    GPUSTAT_MODE_PARTITION = 1 << GPUSTAT_BY_PARTITION,
    GPUSTAT_MODE_JOB = 1 << GPUSTAT_BY_JOB,
    GPUSTAT_MODE_WHO = 1 << 5,
    GPUSTAT_MODE_PER_GPU = 1 << 6,
    GPUSTAT_MODE_TYPE = 1 << 7,
    GPUSTAT_MODE_MONTH = 1 << 8,
    GPUSTAT_MODE_SIZE = 1 << 9,
};
unsigned gpustat_mode(const struct gpustat_query *query);

#endif
