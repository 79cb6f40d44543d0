/* What a source knows of a run beyond its owner and its hours. */
#ifndef GPUSTAT_ACCT_RUN_H
#define GPUSTAT_ACCT_RUN_H

#include "peaks.h"
#include "usage.h"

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

#endif
