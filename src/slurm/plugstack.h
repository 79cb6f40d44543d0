/* The SPANK plugins of this machine's sbatch, any of which may add options to it. */
#ifndef GPUSTAT_SLURM_PLUGSTACK_H
#define GPUSTAT_SLURM_PLUGSTACK_H

#include "util/text.h"

struct gpustat_spank_plugins {
    bool may_have_ours, may_have_others;
};

/* `path` is PlugStackConfig, or NULL for the file beside slurm.conf. */
struct gpustat_spank_plugins gpustat_find_spank_plugins(struct gpustat_pool *pool,
                                                        const char *path);

#endif
