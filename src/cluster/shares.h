/* Shards and MPS: the two ways in which Slurm hands out a part of a GPU. */
#ifndef GPUSTAT_CLUSTER_SHARES_H
#define GPUSTAT_CLUSTER_SHARES_H

#include "gres.h"

/* The position of a shard or MPS entry's kind in a stock's `share_capacity`. */
static inline size_t gpustat_share_kind(const struct gpustat_gres *entry)
{
    return entry->kind == GPUSTAT_GRES_MPS ? 1 : 0;
}

#endif
