/* The use of each GPU type over time, in steps that begin with the period. */
#ifndef GPUSTAT_ACCT_TIMELINE_H
#define GPUSTAT_ACCT_TIMELINE_H

#include "study.h"

/* Spreads GPU-seconds evenly over the times of `use`, for its cluster and type. */
void gpustat_add_to_timeline(struct gpustat_ledger *ledger, struct gpustat_spell use,
                             double seconds);

/* The GPU-seconds of the steps that those times touch. */
double gpustat_timeline_seconds(struct gpustat_ledger *ledger, struct gpustat_spell use);

/* The start of the step that holds the time. */
int64_t gpustat_step_start(const struct gpustat_ledger *ledger, int64_t time);

#endif
