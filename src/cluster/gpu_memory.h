/* How much memory a GPU has. Slurm does not record it, so it is read from names. */
#ifndef GPUSTAT_CLUSTER_GPU_MEMORY_H
#define GPUSTAT_CLUSTER_GPU_MEMORY_H

#include "site_types.h"

/* The driver itself may keep this much of an unused GPU. */
#define GPUSTAT_IDLE_MEMORY_MIB 1024

/* Nominal sizes: a "40 GB" card has 40960. */
struct gpustat_gpu_memory {
    int64_t mib;       /* 0 if it is unknown */
    int64_t least_mib; /* the same, or else the model's smallest size, or 0 */
};

/* `site` may be NULL. So may `features`, and must be where the node has GPUs of several types. */
struct gpustat_gpu_memory gpustat_find_gpu_memory(const struct gpustat_site_types *site,
                                                  const char *type, const char *features);

#endif
