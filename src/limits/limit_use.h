/* Who uses a limit up, and how to say so. */
#ifndef GPUSTAT_LIMITS_LIMIT_USE_H
#define GPUSTAT_LIMITS_LIMIT_USE_H

#include "policy.h"

/* Whose jobs count against a limit of a QOS. */
enum gpustat_whose {
    GPUSTAT_EVERYONES,
    GPUSTAT_THE_USERS,
    GPUSTAT_THE_ACCOUNTS,
};

/* Where a struct gpustat_limit comes from. */
struct gpustat_limit_source {
    const char *cap_name; /* such as "GrpTRES" */
    const struct gpustat_policy *policy;

    /* It stands in one of these two. */
    const struct gpustat_qos *qos;
    const struct gpustat_association *association;

    const struct gpustat_association *own; /* the job's */
    enum gpustat_whose whose;
    bool is_shared;      /* other jobs count against it too */
    bool counts_pending; /* even those that wait */
    bool is_budget;      /* what they have used does not come back when they end */
};

/* The positions of the cluster's jobs that count against a shared limit. */
struct gpustat_ids gpustat_jobs_under(struct gpustat_pool *pool,
                                      const struct gpustat_cluster *cluster,
                                      const struct gpustat_limit *limit);

/* How much of the resource a job holds: 0 or more, or -1 if its record does not tell. */
int64_t gpustat_amount_held(const struct gpustat_job *job, const char *resource);

/* "QOS normal allows only 8 GPUs", "QOS debug allows 00:30:00 for a job". */
const char *gpustat_cap_in_words(struct gpustat_pool *pool, const struct gpustat_limit *limit,
                                 const char *owner);

/* The same, but with the use of a shared limit: "you hold 6 of 8 GPUs (QOS normal)". `owner` names
 * the job's user, and is NULL for the reader. */
const char *gpustat_limit_in_words(struct gpustat_pool *pool, const struct gpustat_limit *limit,
                                   const char *owner);

/* In sacctmgr's words: "GrpTRES of account lab allows gres/gpu=8, with 6 in use". */
const char *gpustat_limit_as_set(struct gpustat_pool *pool, const struct gpustat_limit *limit);

#endif
