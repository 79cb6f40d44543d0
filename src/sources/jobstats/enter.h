/* Entering a run into a ledger with what its Jobstats summary measured. */
#ifndef GPUSTAT_JOBSTATS_ENTER_H
#define GPUSTAT_JOBSTATS_ENTER_H

#include "model/usage/ledger.h"

/* As gpustat_ledger_add, and says what was left unknown for lack of a summary. */
struct gpustat_open_time gpustat_ledger_enter(struct gpustat_ledger *ledger,
                                              const struct gpustat_run *run);

#endif
