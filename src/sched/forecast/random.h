/* Chance that is the same each time. */
#ifndef GPUSTAT_SCHED_FORECAST_RANDOM_H
#define GPUSTAT_SCHED_FORECAST_RANDOM_H

#include <stdint.h>

/* The SplitMix64 generator. Unlike the C library's, it gives unrelated numbers for neighbouring
 * seeds, so each job can have a stream of its own. */
static inline uint64_t gpustat_mix(uint64_t seed, uint64_t part)
{
    uint64_t bits = seed + (part + 1) * 0x9e3779b97f4a7c15;

    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/* From 0 to just under 1. */
static inline double gpustat_uniform(uint64_t *seed)
{
    *seed = gpustat_mix(*seed, 0);
    return (double)(*seed >> 11) * 0x1p-53;
}

#define GPUSTAT_STRATA 64

/* The same, but any GPUSTAT_STRATA runs from a multiple of that on fall one into each equal part of
 * the range, in an order that the seed chooses. So few runs give the right quantiles. */
static inline double gpustat_stratified(uint64_t seed, uint64_t run)
{
    uint64_t bits = gpustat_mix(seed, run / GPUSTAT_STRATA);
    uint64_t jitter = gpustat_mix(bits, run);
    uint64_t part = run;

    /* Each of these steps is one to one. */
    for (int round = 0; round < 4; round++, bits >>= 12) {
        part = (part * (bits | 1) + (bits >> 6)) % GPUSTAT_STRATA;
        part ^= part >> 3;
    }
    return ((double)part + gpustat_uniform(&jitter)) / GPUSTAT_STRATA;
}

#endif
