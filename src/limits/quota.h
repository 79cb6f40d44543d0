/* The limits that bind one user, through all of that user's accounts and QOS. */
#ifndef GPUSTAT_LIMITS_QUOTA_H
#define GPUSTAT_LIMITS_QUOTA_H

#include "cluster/survey.h"
#include "limit_use.h"

struct gpustat_quota {
    struct gpustat_limit limit;
    const struct gpustat_partition *partition; /* if it binds as that partition's QOS; or NULL */

    /* Of the jobs that can be seen. */
    struct gpustat_list holders;
    int64_t next_free;   /* the earliest end of one that gives some back, or 0 */
    int64_t next_amount; /* how much that is, or -1 */
};

struct gpustat_quotas {
    size_t count;
    struct gpustat_quota *at;
    const char *doubt; /* why there may be more, or NULL */
};

/* For the query's user, in the selected partitions with GPUs. Failure shows in pool->failed. */
struct gpustat_quotas gpustat_find_quotas(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey);

#endif
