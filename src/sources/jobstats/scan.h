#ifndef GPUSTAT_JOBSTATS_SCAN_H
#define GPUSTAT_JOBSTATS_SCAN_H

#include "gpustat/jobstats.h"

/* As gpustat_scan_summary, and counts the GPUs that were busy, but less so than this. */
bool gpustat_scan_summary_below(struct gpustat_span json, int64_t below_pct,
                                struct gpustat_usage *usage);

#endif
