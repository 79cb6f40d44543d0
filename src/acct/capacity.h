/* How many GPUs a cluster had, and how many of them were down, at each time. */
#ifndef GPUSTAT_ACCT_CAPACITY_H
#define GPUSTAT_ACCT_CAPACITY_H

#include "util/text.h"

/* A time during which so many GPUs of a type existed, or were down. */
struct gpustat_spell {
    const char *cluster, *type;
    int64_t gpus;
    int64_t start, end;
    bool is_down;
    bool is_inferred; /* its type */
    /* The types that are inferred for this time do not add up: `gpus` is what they lack. */
    bool is_vague;
};

/* Start it zeroed. */
struct gpustat_capacity {
    bool is_known;
    bool is_explained;      /* the source has said why it is not */
    int64_t recorded_since; /* the cluster's first event, of those that reach into the period */
    int64_t outages_since;  /* earlier ones may have been purged */
    size_t count;
    struct gpustat_spell *spells;
};

/* In GPU-seconds. What was down is part of the whole. */
struct gpustat_supply {
    double seconds, down_seconds;
    bool is_inferred, is_vague; /* as some spell */
};

/* Over the times of `part`, and of its cluster and its type, or of all where these are NULL. */
struct gpustat_supply gpustat_supply_of(const struct gpustat_capacity *capacity,
                                        struct gpustat_spell part);

#endif
