/* What a source knows of a run beyond its owner and its hours. */
#ifndef GPUSTAT_ACCT_RUN_H
#define GPUSTAT_ACCT_RUN_H

#include "usage.h"
#include "util/text.h"

/* Slurm's gres/gpuutil and gres/gpumem. They are one task's peaks, and leave out any process that
 * is no descendant of it, such as the workers of `ray start`. So they can show that a GPU was used,
 * but never that it was idle, or that a smaller one would have done. */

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

/* A run's GPU types and details. */

struct gpustat_typed_gpus {
    const char *type;
    int64_t gpus;
    bool is_inferred; /* from the nodes of today */
};

/* Some or all of a number of GPUs. The rest are untyped. */
struct gpustat_gpu_mix {
    size_t count;
    struct gpustat_typed_gpus *at;
};

struct gpustat_run_details {
    const char *name;
    const char *state;  /* as sacct spells it; NULL if unknown */
    const char *raw_id; /* a task of an array has a number of its own; may be NULL */
    struct gpustat_gpu_mix types;
    struct gpustat_peaks peaks;
};

/* Never NULL. */
const struct gpustat_run_details *gpustat_details_of(const struct gpustat_run *run);

void gpustat_add_gpus(struct gpustat_pool *pool, struct gpustat_gpu_mix *mix,
                      struct gpustat_typed_gpus part);
/* Of the type, or of all types for NULL. */
int64_t gpustat_gpus_in(const struct gpustat_gpu_mix *mix, const char *type);

/* For a run that must outlive its source's record. `run` itself is changed. */
void gpustat_copy_run(struct gpustat_pool *pool, struct gpustat_run *run);

/* Which runs a query is about. */

/* The share of the run that lies in the period, or -1 if it lies outside. */
double gpustat_share_inside(const struct gpustat_query *query, const struct gpustat_run *run);

/* Whether the run passes the query's filters on names. The usage table learns these either way, so
 * that a filter that matches nothing can be told what there is. */
bool gpustat_passes_filters(struct gpustat_usage_table *table, const struct gpustat_run *run);

#endif
