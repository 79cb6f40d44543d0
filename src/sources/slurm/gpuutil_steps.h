/* What the steps of one job recorded as gres/gpuutil. */
#ifndef GPUSTAT_SLURM_GPUUTIL_STEPS_H
#define GPUSTAT_SLURM_GPUUTIL_STEPS_H

#include "session.h"

enum gpustat_job_reading {
    GPUSTAT_READ_NOTHING,        /* a step has no reading, or the job still runs */
    GPUSTAT_READ_ZERO,           /* in every step */
    GPUSTAT_READ_ZERO_UNSAMPLED, /* the same, but a step may have ended before its first sample */
    GPUSTAT_READ_BUSY,           /* above 0 in some step */
};

/* gpuutil is a peak over all of a task's GPUs, so it speaks for the whole job or not at all. */
enum gpustat_job_reading gpustat_read_steps(const struct gpustat_slurm *slurm,
                                            struct gpustat_pool *scratch,
                                            const slurmdb_job_rec_t *job, int64_t gpuutil_id);

#endif
