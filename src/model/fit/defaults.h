/* What a choice's job needs of a node, beside the released gpustat_share_on. */
#ifndef GPUSTAT_MODEL_DEFAULTS_H
#define GPUSTAT_MODEL_DEFAULTS_H

#include "fit.h"

static inline bool gpustat_takes_whole_nodes(const struct gpustat_choice *choice)
{
    return (choice->partition->flags & GPUSTAT_PARTITION_WHOLE_NODES) ||
           choice->survey->query->request.exclusive;
}

/* For the length of the choice's time limit. */
struct gpustat_need gpustat_need_of(const struct gpustat_choice *choice,
                                    const struct gpustat_share *share);

/* The choice's GPUs on one of its candidates. NULL if the job cannot be placed there. */
const struct gpustat_stock *gpustat_stock_for(const struct gpustat_choice *choice,
                                              const struct gpustat_gpu_node *node);

#endif
