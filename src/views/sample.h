/* What other views show of the sums of `sample`. */
#ifndef GPUSTAT_VIEWS_SAMPLE_H
#define GPUSTAT_VIEWS_SAMPLE_H

#include "acct/sums.h"
#include "common.h"

#define GPUSTAT_SAMPLED_MEAN_COLUMN(flags)                                                         \
    GPUSTAT_COLUMN("mean_util_pct", "UTIL%", GPUSTAT_REAL, (flags) | GPUSTAT_ROWS_ONLY,            \
                   "the mean utilisation of the job's GPUs so far")
#define GPUSTAT_IDLE_TIME_COLUMN                                                                   \
    GPUSTAT_COLUMN("idle_s", "IDLE", GPUSTAT_SECONDS,                                              \
                   GPUSTAT_IF_ANY | GPUSTAT_ROWS_ONLY | GPUSTAT_ESTIMATE,                          \
                   "the seconds for which all its GPUs have been idle")

/* A cell of that column. It adds the column's legend to the report. */
struct gpustat_cell gpustat_idle_time_cell(struct gpustat_report *report,
                                           const struct gpustat_run_sums *run);

/* The metrics of the latest round, as a section of `status`. */
int gpustat_report_round(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                         struct gpustat_error *error);

#endif
