/* The one type that a waiting job's -C, -w and -x leave it, though it names none. */
#ifndef GPUSTAT_SCHED_QUEUE_BOUND_TYPE_H
#define GPUSTAT_SCHED_QUEUE_BOUND_TYPE_H

#include "cluster/survey.h"

/* Set the first two; zero the rest. */
struct gpustat_binder {
    struct gpustat_pool *pool;
    const struct gpustat_survey *survey;
    struct gpustat_map nodes;         /* by name */
    struct gpustat_groups partitions; /* the feature index of each */
    struct gpustat_groups answers;    /* by partition, constraint and excluded nodes */
};

/* The type as it is shown. NULL if the job could get several types in this partition, or none. */
const struct gpustat_type *gpustat_bound_type(struct gpustat_binder *binder,
                                              const struct gpustat_job *job,
                                              const struct gpustat_partition *partition);

#endif
