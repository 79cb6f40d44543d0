#ifndef GPUSTAT_SLURM_READ_H
#define GPUSTAT_SLURM_READ_H

#include "libslurm.h"

/* What is read beside nodes, partitions and reservations. */
struct gpustat_extent {
    bool jobs;
    bool plan;
    bool windows; /* the plan, but only where it could take a node with idle GPUs */
};

/* Reads the named clusters, or the local one if there are none. The state borrows its text from
 * `slurm` until the next read, which fetches only the records that have changed. */
int gpustat_read_clusters(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_list *clusters, struct gpustat_extent extent,
                          struct gpustat_state *state, struct gpustat_error *error);

/* MaxStepCount: the steps that one job may ever start. */
int64_t gpustat_most_steps(const struct gpustat_slurm *slurm);
/* GpuFreqDef: whether the end of any step resets the clocks of its GPUs. */
bool gpustat_steps_reset_clocks(const struct gpustat_slurm *slurm);

#endif
