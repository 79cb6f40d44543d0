/* Summing runs into a ledger, in steps, so that a source measures only the runs that count. */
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

/* Whether the run had GPUs in the query's period, and passes its filters. */
bool gpustat_ledger_wants(struct gpustat_ledger *ledger, const struct gpustat_run *run);
/* Adds a wanted run, and says what its `usage` left unknown. */
struct gpustat_open_time gpustat_ledger_charge(struct gpustat_ledger *ledger,
                                               const struct gpustat_run *run,
                                               struct gpustat_usage usage);
/* For a source that learns only later that such time was idle. */
void gpustat_ledger_mark_zero(struct gpustat_ledger *ledger, struct gpustat_open_time time);

#endif
