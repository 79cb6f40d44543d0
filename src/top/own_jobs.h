#ifndef GPUSTAT_TOP_OWN_JOBS_H
#define GPUSTAT_TOP_OWN_JOBS_H

#include "gpustat/gpustat.h"

/* One list from the reports of `why` and `jobs`. It borrows from both. */
struct gpustat_report top_join_own_jobs(const struct gpustat_report *waiting,
                                        const struct gpustat_report *running);

#endif
