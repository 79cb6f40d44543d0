/* The one parser for Slurm's GRES and TRES text, in every spelling from 22.05 to 26.05. */
#ifndef GPUSTAT_CLUSTER_GRES_H
#define GPUSTAT_CLUSTER_GRES_H

#include "util/text.h"

enum gpustat_gres_kind {
    GPUSTAT_GRES_GPU,
    GPUSTAT_GRES_SHARD,
    GPUSTAT_GRES_MPS,
};

/* The spans point into the text that was parsed. */
struct gpustat_gres {
    enum gpustat_gres_kind kind;
    struct gpustat_span type;    /* empty when untyped */
    struct gpustat_span indices; /* "0-3,5", or empty; Slurm cuts long ones */
    struct gpustat_span pairs;   /* "2/4,0/4": shares used and present on each device, or empty */
    int64_t count;
    int64_t devices; /* devices that the brackets show in use, or -1 if they do not say */
    bool no_consume;
};

/* Takes the next GPU, shard or MPS entry off `rest`, passing over other resources. Start with
 * gpustat_span_of(text). Returns 1 for an entry, 0 at the end, -1 for text it cannot read. */
int gpustat_gres_next(struct gpustat_span *rest, struct gpustat_gres *entry);

/* The GPUs in a TRES list such as "cpu=4,gres/gpu=2,gres/gpu:a100=2", where typed entries are part
 * of the untyped one. -1 if the text cannot be read. */
int64_t gpustat_tres_gpus(struct gpustat_span text);

/* Shards and MPS: the two ways in which Slurm hands out a part of a GPU. */

/* The position of a shard or MPS entry's kind in a node's `share_capacity`. */
static inline size_t gpustat_share_kind(const struct gpustat_gres *entry)
{
    return entry->kind == GPUSTAT_GRES_MPS ? 1 : 0;
}

/* Feature expressions, as in `sbatch -C`. */

/* Names joined by & or a comma (and) and | (or), read left to right, with parentheses up to 16
 * deep. Returns 1 if the comma list `features` satisfies it, 0 if not, -1 if it is malformed. */
int gpustat_constraint_holds(const char *expression, const char *features);

#endif
