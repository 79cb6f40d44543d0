/* Summing runs into a ledger, in two steps, so that a source measures only the runs that count. */
#ifndef GPUSTAT_ACCT_LEDGER_H
#define GPUSTAT_ACCT_LEDGER_H

#include "bill.h"

/* For every run. Whether it had GPUs in a period that is asked about, and passes the filters. */
bool gpustat_ledger_wants(struct gpustat_ledger *ledger, const struct gpustat_run *run);
/* Adds a wanted run. `usage` is NULL where it has no Jobstats summary. */
void gpustat_ledger_charge(struct gpustat_ledger *ledger, const struct gpustat_run *run,
                           const struct gpustat_usage *usage);

/* Whether a source should read the steps. Their peaks are no means, so `usage` has a use for them
 * only beside single jobs. */
static inline bool gpustat_needs_steps(const struct gpustat_ledger *ledger)
{
    return !ledger->study || ledger->query->by == GPUSTAT_BY_JOB;
}

/* A suspended job keeps its GPUs, and sreport counts that time, so `usage` does. It is no time in
 * which the job could have used them, so `waste` does not. */
static inline bool gpustat_counts_suspension(const struct gpustat_ledger *ledger)
{
    return ledger->study != NULL;
}

/* If rollups stand in, the sums begin again, and the source gives those and the later runs. */
void gpustat_note_purge(struct gpustat_ledger *ledger, struct gpustat_purge purge);

/* Whether some of the bill's GPU time may be gone. */
bool gpustat_lacks_hours(const struct gpustat_ledger *ledger, const struct gpustat_bill *bill);

/* Whether some of its jobs are, so that only its hours can be known. */
static inline bool gpustat_lacks_jobs(const struct gpustat_ledger *ledger,
                                      const struct gpustat_bill *bill)
{
    return bill->purged_seconds > 0 || gpustat_lacks_hours(ledger, bill);
}

#endif
