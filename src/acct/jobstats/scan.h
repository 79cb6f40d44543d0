/* The JSON inside a Jobstats summary. */
#ifndef GPUSTAT_ACCT_JOBSTATS_SCAN_H
#define GPUSTAT_ACCT_JOBSTATS_SCAN_H

#include "acct/usage.h"

/* False for text that is not valid. A busy GPU under `below_pct` is low. */
bool gpustat_scan_summary(struct gpustat_span json, int64_t below_pct,
                          struct gpustat_gpu_util *usage);

#endif
