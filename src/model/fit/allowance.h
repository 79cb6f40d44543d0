/* What the limits leave a job, whatever time limit it asks for. */
#ifndef GPUSTAT_MODEL_ALLOWANCE_H
#define GPUSTAT_MODEL_ALLOWANCE_H

#include "fit.h"

/* Each limit is NULL if there is no such one. */
struct gpustat_allowance {
    const struct gpustat_limit *stopper;  /* it cannot start now, even for a minute */
    const struct gpustat_limit *exceeded; /* by the job alone, with the choice's time limit */

    int64_t seconds; /* the longest time limit */
    const struct gpustat_limit *shortest;

    double copies; /* how many such jobs could run, with the choice's own time limit */
    const struct gpustat_limit *tightest;
};

/* The job is charged for the choice's `shares`. */
struct gpustat_allowance gpustat_find_allowance(struct gpustat_pool *pool,
                                                const struct gpustat_choice *choice,
                                                const struct gpustat_limits *limits);

/* NULL if Slurm takes the job's account and QOS, and the partition's lists admit them. */
const char *gpustat_why_excluded(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition,
                                 const struct gpustat_limits *limits);

#endif
