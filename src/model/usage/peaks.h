/* What Slurm's gres/gpuutil proves. Slurm writes 0 both for an idle GPU and for one that it could
 * not measure, so a zero counts only when every known way to the second is ruled out. */
#ifndef GPUSTAT_MODEL_PEAKS_H
#define GPUSTAT_MODEL_PEAKS_H

#include "run.h"

/* Slurm's own, where JobAcctGatherFrequency sets none. */
#define GPUSTAT_DEFAULT_SAMPLING_SECONDS 30

/* The name of the steps in which `live` looks at a job. They use no GPU and are too short to be
 * sampled, so their peaks say nothing of the job. */
#define GPUSTAT_PROBE_STEP "slurm-gpustat"
bool gpustat_is_probe_step(const char *name);

void gpustat_add_step(struct gpustat_peaks *peaks, struct gpustat_step step);
/* Adds a type to the kinds, and notes whether it is a MIG slice. */
void gpustat_add_kind_of_type(struct gpustat_pool *pool, struct gpustat_peaks *peaks,
                              const char *type);

static inline bool gpustat_has_reading(const struct gpustat_peaks *peaks)
{
    return peaks->util_pct > 0 || peaks->any_zero;
}

/* Whether the run was busy, but provably never so busy. */
bool gpustat_peaked_below(const struct gpustat_run *run, int64_t percent);

/* For every run, as any job's reading is evidence, whatever the filters. */
void gpustat_learn_from_peaks(struct gpustat_ledger *ledger, const struct gpustat_run *run);
/* For GPU-seconds that were charged to the bill as unknown: they turn into idle ones, now or at
 * the end, if the run's peaks prove it. */
void gpustat_weigh_zero(struct gpustat_ledger *ledger, const struct gpustat_run *run,
                        struct gpustat_bill *bill, double seconds);
/* After the last run: settles the zeros, and warns of each cause of doubt. */
void gpustat_settle_zeros(struct gpustat_ledger *ledger, struct gpustat_list *warnings);

#endif
