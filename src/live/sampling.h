/* One round of `sample`: the probes' readings go into the sums of the runs. */
#ifndef GPUSTAT_LIVE_SAMPLING_H
#define GPUSTAT_LIVE_SAMPLING_H

#include "acct/sums.h"
#include "job_gpus.h"

/* Before the probes. Gives each job that holds whole GPUs its sums, and returns the hosts of
 * those that run. Neither borrows from the join. */
struct gpustat_hosts gpustat_begin_round(struct gpustat_pool *pool, struct gpustat_sums *sums,
                                         const struct gpustat_join *join,
                                         const struct gpustat_hosts *hosts);

/* After them, with Slurm read again: only a run that was there both times gets a sample. */
void gpustat_end_round(struct gpustat_sums *sums, const struct gpustat_join *join,
                       const struct gpustat_hosts *hosts, int64_t now);

#endif
