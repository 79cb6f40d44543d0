/* For sources that learn only later how a run is to be counted. */
#ifndef GPUSTAT_LEDGER_H
#define GPUSTAT_LEDGER_H

#include "gpustat/waste.h"

/* GPU-seconds of one bill that count as unknown so far. */
struct gpustat_open_time {
    struct gpustat_bill *bill; /* NULL if the run was filtered out, or Jobstats spoke for it */
    double seconds;
};

/* The share of the run that lies in the period, or -1 if it lies outside. */
double gpustat_share_inside(const struct gpustat_query *query, const struct gpustat_run *run);

/* As gpustat_ledger_add, and says what was left unknown. */
struct gpustat_open_time gpustat_ledger_enter(struct gpustat_ledger *ledger,
                                              const struct gpustat_run *run);
void gpustat_ledger_mark_zero(struct gpustat_ledger *ledger, struct gpustat_open_time time);

#endif
