/* The reasons that the records give against a choice, in words. */
#ifndef GPUSTAT_MODEL_WHY_NOT_H
#define GPUSTAT_MODEL_WHY_NOT_H

#include "fit.h"

/* What was found on a choice's nodes. */
struct gpustat_findings {
    int64_t large_enough; /* nodes that could hold the job if they were empty */

    /* Each of these looks only at the nodes that have enough of the one before. */
    int64_t most_gpus, most_cpus, most_mem_mib;
    struct gpustat_need need; /* on a node that has the GPUs */

    /* The node that comes closest: its GPUs are idle, and something else is in the way. */
    const struct gpustat_gpu_node *closest;
    struct gpustat_verdict closest_verdict;
};

/* NULL if the partition's own settings admit the job. */
const char *gpustat_why_partition_refuses(struct gpustat_pool *pool,
                                          const struct gpustat_choice *choice);

/* For a choice with too few nodes that are large enough. */
const char *gpustat_why_too_small(struct gpustat_pool *pool, const struct gpustat_request *request,
                                  const struct gpustat_findings *found);

/* For a choice with enough such nodes, but too few that have room now. */
const char *gpustat_why_no_room(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                                const struct gpustat_findings *found);

#endif
