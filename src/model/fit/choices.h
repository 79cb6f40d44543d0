/* The partitions and types that a job could be placed in. */
#ifndef GPUSTAT_MODEL_CHOICES_H
#define GPUSTAT_MODEL_CHOICES_H

#include "fit.h"

/* Those of one partition follow each other. */
struct gpustat_choices {
    size_t count;
    struct gpustat_choice *at;
};

/* One for each selected partition and type, not yet assessed. `position` is the cluster's in the
 * state. Failure shows in pool->failed. */
struct gpustat_choices gpustat_find_choices(struct gpustat_pool *pool,
                                            const struct gpustat_survey *survey, size_t position);

/* The memory of the smallest of its GPUs, or 0 if that of any is unknown. */
int64_t gpustat_choice_gpu_mem(const struct gpustat_choice *choice);

/* A choice with a request of its own. It points into itself, and so must not be copied. */
struct gpustat_trial {
    struct gpustat_query query;
    struct gpustat_survey survey;
    struct gpustat_choice choice;
    struct gpustat_limits limits;
};

/* Makes the trial that of `request` in the choice's place, and finds its limits. */
void gpustat_begin_trial(struct gpustat_pool *pool, struct gpustat_trial *trial,
                         const struct gpustat_choice *choice,
                         const struct gpustat_request *request);

/* NULL if the cluster has none of that name, or for no name. */
const struct gpustat_reservation *gpustat_find_reservation(const struct gpustat_survey *survey,
                                                           const char *name);

#endif
