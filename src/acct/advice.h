/* What a finished job should ask for next time. */
#ifndef GPUSTAT_ACCT_ADVICE_H
#define GPUSTAT_ACCT_ADVICE_H

#include "bill.h"

/* For a bill of one job: the memory of one of its GPUs, or 0. */
int64_t gpustat_card_of_job(struct gpustat_ledger *ledger, const struct gpustat_bill *bill);

/* Without that, no smaller card is advised. */
bool gpustat_knows_peak_memory(const struct gpustat_job_facts *job);

/* One line, or NULL. */
const char *gpustat_advise_job(struct gpustat_ledger *ledger, const struct gpustat_bill *bill);

#endif
