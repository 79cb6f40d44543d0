/* The limits of QOS and associations, as they bear on one job or one user. */
#ifndef GPUSTAT_LIMITS_LIMITS_H
#define GPUSTAT_LIMITS_LIMITS_H

#include "cluster/gpu_nodes.h"
#include "cluster/query.h"
#include "policy.h"
#include "util/error.h"

/* Which of the limits of a job's QOS and associations bind it, and how much of each is used. */

/* The records that a job would run under. */
struct gpustat_job_assoc {
    const struct gpustat_cluster *cluster;
    const struct gpustat_policy *policy;
    const struct gpustat_association *association;
    const struct gpustat_qos *job_qos, *partition_qos; /* either may be NULL */
};

/* Adds to limits->at. */
void gpustat_list_limits(struct gpustat_pool *pool, const struct gpustat_job_assoc *assoc,
                         struct gpustat_job_limits *limits);

/* As sacctmgr spells it. */
const char *gpustat_limit_word(enum gpustat_limit_name name);
/* The reverse, for a limit that has its `tres`. False if there is no such limit. */
bool gpustat_name_limit(struct gpustat_span word, struct gpustat_limit *limit);

/* Finding a job's association and QOS. Slurm's will-run
 * test skips most limits, so they are judged here. */

/* Whether associations or QOS can bear on the job in this partition. */
bool gpustat_policy_matters(const struct gpustat_policy *policy,
                            const struct gpustat_request *request,
                            const struct gpustat_partition *partition);

/* Whether an account in a partition's list stands for those below it too. */
bool gpustat_lists_follow_tree(const struct gpustat_cluster *cluster);

/* For the job in one of the cluster's partitions. `policy` may be NULL. */
struct gpustat_job_limits gpustat_find_limits(struct gpustat_pool *pool,
                                              const struct gpustat_cluster *cluster,
                                              const struct gpustat_policy *policy,
                                              const struct gpustat_request *request,
                                              const struct gpustat_partition *partition);

/* NULL if Slurm takes the job's account and QOS, and the partition's lists admit them. */
const char *gpustat_why_excluded(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition,
                                 const struct gpustat_job_limits *limits);

bool gpustat_has_associations(const struct gpustat_policy *policy, int64_t uid);

/* A job's -A and --qos. NULL leaves one to its default. */
struct gpustat_account_qos {
    const char *account, *qos;
};

struct gpustat_account_qos_list {
    size_t count;
    struct gpustat_account_qos *at;
};

/* The accounts and QOS that the request's user could give, where it names none itself. The
 * request's own come first. `policy` may be NULL. */
struct gpustat_account_qos_list gpustat_list_account_qos(struct gpustat_pool *pool,
                                                         const struct gpustat_policy *policy,
                                                         const struct gpustat_request *request);

/* Fails if every cluster would refuse the job's account, or its QOS, as one that it lacks. */
int gpustat_check_request(struct gpustat_pool *pool, const struct gpustat_state *state,
                          const struct gpustat_request *request, struct gpustat_error *error);

/* Who uses a limit up, and how to say so. */

/* Whose jobs count against a limit of a QOS. */
enum gpustat_whose {
    GPUSTAT_EVERYONES,
    GPUSTAT_THE_USERS,
    GPUSTAT_THE_ACCOUNTS,
};

/* Where a struct gpustat_job_limit comes from. */
struct gpustat_limit_source {
    const char *limit_name; /* such as "GrpTRES" */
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
                                      const struct gpustat_job_limit *limit);

/* How much of the resource a job holds: 0 or more, or -1 if its record does not tell. */
int64_t gpustat_amount_held(const struct gpustat_job *job, const char *resource);

/* "QOS normal allows only 8 GPUs", "QOS debug allows 00:30:00 for a job". */
const char *gpustat_maximum_in_words(struct gpustat_pool *pool,
                                     const struct gpustat_job_limit *limit, const char *owner);

/* The same, but with the use of a shared limit: "you hold 6 of 8 GPUs (QOS normal)". `owner` names
 * the job's user, and is NULL for the reader. */
const char *gpustat_limit_in_words(struct gpustat_pool *pool, const struct gpustat_job_limit *limit,
                                   const char *owner);

/* In sacctmgr's words: "GrpTRES of account lab allows gres/gpu=8, with 6 in use". */
const char *gpustat_limit_as_set(struct gpustat_pool *pool, const struct gpustat_job_limit *limit);

/* The limits that bind one user, through all of that user's accounts and QOS. */

struct gpustat_quota {
    struct gpustat_job_limit limit;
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

/* For the query's user, in the selected partitions with GPUs. */
struct gpustat_quotas gpustat_find_quotas(struct gpustat_pool *pool,
                                          const struct gpustat_gpu_nodes *gpu_nodes);

#endif
