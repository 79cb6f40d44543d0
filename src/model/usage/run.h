/* What a source knows of a run beyond its owner and its hours. */
#ifndef GPUSTAT_MODEL_RUN_H
#define GPUSTAT_MODEL_RUN_H

#include "usage.h"

struct gpustat_typed_gpus {
    const char *type;
    int64_t gpus;
};

/* Some or all of a number of GPUs. The rest are untyped. */
struct gpustat_gpu_mix {
    size_t count;
    struct gpustat_typed_gpus *at;
};

/* What Slurm sampled in one step. Both readings are peaks, summed over a task's GPUs. */
struct gpustat_step {
    int64_t util_pct, mem_bytes; /* -1 without a reading */
    bool is_extern;
    bool was_sampled; /* it ran for longer than the sampling interval */
};

/* The same over all of a run's steps. Start it zeroed. */
struct gpustat_peaks {
    int64_t util_pct, mem_mib;
    bool any_zero, any_unsampled, any_unmeasured, memory_was_sampled;

    /* GPUs that Slurm can measure either all or not at all: those of a type, or of an untyped
     * node. */
    struct gpustat_list kinds;
    /* Each of these also where it only may be so. */
    bool has_mig, only_last_gpu_recorded;
};

struct gpustat_run_details {
    const char *name;
    const char *state;  /* as sacct spells it; NULL if unknown */
    const char *raw_id; /* a task of an array has a number of its own; may be NULL */
    bool is_running;
    struct gpustat_gpu_mix types;
    int64_t card_mib; /* by its nodes' features, or 0 */
    struct gpustat_peaks peaks;
};

/* Never NULL. */
const struct gpustat_run_details *gpustat_details_of(const struct gpustat_run *run);

void gpustat_add_gpus(struct gpustat_pool *pool, struct gpustat_gpu_mix *mix, const char *type,
                      int64_t gpus);
/* Of the type, or of all types for NULL. */
int64_t gpustat_gpus_in(const struct gpustat_gpu_mix *mix, const char *type);

/* For a run that must outlive its source's record. `run` itself is changed. */
void gpustat_copy_run(struct gpustat_pool *pool, struct gpustat_run *run);

#endif
