/* What each job's GPUs are doing, over all its nodes. */
#ifndef GPUSTAT_LIVE_JOB_ACTIVITY_H
#define GPUSTAT_LIVE_JOB_ACTIVITY_H

#include "activity.h"
#include "choice.h"
#include "probed.h"

struct gpustat_job_activity {
    const struct gpustat_job *job;
    struct gpustat_list nodes;
    struct gpustat_activity activity; /* `gpus` are those that it holds, read or not */
    bool is_untied;                   /* so it has no readings */

    size_t nodes_read;
    const char *problem, *problem_node; /* the first */
};

/* Of struct gpustat_job_activity. */
struct gpustat_groups gpustat_job_activities(struct gpustat_pool *pool,
                                             const struct gpustat_probed_nodes *nodes,
                                             const struct gpustat_job_choice *choice);

/* Of a node's GPUs that are in use with no allocation. */
struct gpustat_activity gpustat_stray_activity(struct gpustat_pool *pool,
                                               const struct gpustat_probed *probed);

#endif
