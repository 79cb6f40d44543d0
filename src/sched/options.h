/* The options for srun or sbatch that ask for one partition and type, and change nothing else. */
#ifndef GPUSTAT_SCHED_OPTIONS_H
#define GPUSTAT_SCHED_OPTIONS_H

#include "candidate.h"

/* What keeps a job on the nodes of its type, beside the type itself. Each may be NULL. */
struct gpustat_node_options {
    const char *constraint, *exclude;
};

struct gpustat_node_options gpustat_node_options(struct gpustat_pool *pool,
                                                 const struct gpustat_place *place,
                                                 const struct gpustat_request *request);

/* Word by word, and without quotes. `partitions` is NULL for the place's own. */
struct gpustat_list gpustat_option_words(struct gpustat_pool *pool,
                                         const struct gpustat_place *place,
                                         const struct gpustat_request *request,
                                         const char *partitions);

/* As they are typed. */
const char *gpustat_options_text(struct gpustat_pool *pool, const struct gpustat_place *place,
                                 const struct gpustat_request *request, const char *partitions);

#endif
