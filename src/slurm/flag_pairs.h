/* From Slurm's flag bits, which differ between releases, to the model's. */
#ifndef GPUSTAT_SLURM_FLAG_PAIRS_H
#define GPUSTAT_SLURM_FLAG_PAIRS_H

#include <stddef.h>
#include <stdint.h>

struct gpustat_flag_pair {
    uint64_t slurm; /* any of these bits; 0 if this release lacks the flag */
    int64_t ours;
};

static inline int64_t gpustat_translate_flags(uint64_t flags, const struct gpustat_flag_pair *pairs,
                                              size_t count)
{
    /* True of most nodes. */
    if (!flags)
        return 0;

    int64_t ours = 0;
    for (size_t i = 0; i < count; i++)
        if (flags & pairs[i].slurm)
            ours |= pairs[i].ours;
    return ours;
}

#endif
