/* The columns of `live`, and what its rows have in common. */
#ifndef GPUSTAT_VIEWS_LIVE_H
#define GPUSTAT_VIEWS_LIVE_H

#include "common.h"
#include "live/activity.h"
#include "output/report.h"

extern const struct gpustat_view gpustat_live_view;

enum {
    LIVE_CLUSTER,
    LIVE_JOB,
    LIVE_USER,
    LIVE_NODE,
    LIVE_GPU,
    LIVE_NAME,
    LIVE_UUID,
    LIVE_STATUS,
    LIVE_GPUS,
    LIVE_PROCESSES,
    LIVE_POWER,
    LIVE_UTIL,
    LIVE_MEM_USED,
    LIVE_MEM_TOTAL,
    LIVE_ALLOCATED,
    LIVE_IDLE_ALLOCATED,
    LIVE_JOBS,
    LIVE_USERS,
    LIVE_IDLE_JOBS,
    LIVE_IDLE_USERS,
    LIVE_NODELIST,
    LIVE_REASON,
    LIVE_UNALLOCATED_BUSY,
};

/* Fills a new row or total with the activity's figures and status. */
struct gpustat_cell *gpustat_add_live_row(struct gpustat_report *report, struct gpustat_rows *rows,
                                          const struct gpustat_activity *activity);

/* Adds the rows of `live --by job`. Returns the sum of the jobs. */
struct gpustat_activity gpustat_add_live_jobs(struct gpustat_report *report,
                                              const struct gpustat_probed_nodes *nodes,
                                              const struct gpustat_wanted_jobs *wanted);

#endif
