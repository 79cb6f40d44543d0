/* Slurm's gres/gpuutil and gres/gpumem. They are one task's peaks, and leave out any process that
 * is no descendant of it, such as the workers of `ray start`. So they can show that a GPU was used,
 * but never that it was idle, or that a smaller one would have done. */
#ifndef GPUSTAT_ACCT_PEAKS_H
#define GPUSTAT_ACCT_PEAKS_H

#include "util/text.h"

/* The name of the steps in which `live` looks at a job. Their peaks say nothing of the job. */
#define GPUSTAT_PROBE_STEP "slurm-gpustat"

/* Over all of a run's steps. Start it zeroed. */
struct gpustat_peaks {
    int64_t util_pct, mem_mib;
    bool has_util;
};

/* A reading is -1 where the step has none. */
static inline void gpustat_add_step(struct gpustat_peaks *peaks, const char *name, int64_t util_pct,
                                    int64_t mem_bytes)
{
    const int64_t mib = (int64_t)1 << 20;
    if (gpustat_span_is(gpustat_span_of(name), GPUSTAT_PROBE_STEP))
        return;

    peaks->util_pct = gpustat_max(peaks->util_pct, util_pct);
    peaks->mem_mib = gpustat_max(peaks->mem_mib, (mem_bytes + mib - 1) / mib);
    peaks->has_util |= util_pct >= 0;
}

#endif
