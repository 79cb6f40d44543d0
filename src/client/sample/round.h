/* The parts of a round of `sample` that follow the probes. */
#ifndef GPUSTAT_CLIENT_SAMPLE_ROUND_H
#define GPUSTAT_CLIENT_SAMPLE_ROUND_H

#include "acct/sums.h"
#include "client/readers.h"

struct gpustat_run_list {
    size_t count;
    struct gpustat_run_sums **at;
};

/* Marks as notified, and returns, the runs of which IdleProgram is to be told now. */
struct gpustat_run_list gpustat_choose_idlers(struct gpustat_reading *reading,
                                              const struct gpustat_sums *sums);
/* Once the marks are saved, so that nobody is told twice. */
void gpustat_tell_of_idlers(struct gpustat_reading *reading, struct gpustat_run_list idlers);

/* Settles the runs that have ended, as far as slurmdbd allows. False if no sums have changed. */
bool gpustat_settle_runs(struct gpustat_reading *reading, const struct gpustat_sums *sums);

#endif
