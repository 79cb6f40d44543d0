/* How a run's GPU time divides into busy, idle, unmeasured and lost. */
#ifndef GPUSTAT_ACCT_CHARGE_H
#define GPUSTAT_ACCT_CHARGE_H

#include "run.h"

/* What one second of the run adds to a bill. `usage` is NULL where it has no Jobstats summary. */
struct gpustat_bill gpustat_charge_per_second(const struct gpustat_run *run,
                                              const struct gpustat_usage *usage);

#endif
