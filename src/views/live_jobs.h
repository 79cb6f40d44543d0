#ifndef GPUSTAT_VIEWS_LIVE_JOBS_H
#define GPUSTAT_VIEWS_LIVE_JOBS_H

#include "live/job_activity.h"
#include "output/report.h"

/* Adds the rows of `live --by job`. Returns the sum of the jobs. */
struct gpustat_activity gpustat_add_live_jobs(struct gpustat_report *report,
                                              const struct gpustat_probed_nodes *nodes,
                                              const struct gpustat_job_choice *choice);

#endif
