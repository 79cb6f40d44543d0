/* The terms on which a job would run: its association and QOS, and their limits. Slurm's will-run
 * test skips most limits, so they are judged here. */
#ifndef GPUSTAT_LIMITS_TERMS_H
#define GPUSTAT_LIMITS_TERMS_H

#include "cluster/query.h"
#include "policy.h"
#include "util/error.h"

/* Whether associations or QOS can bear on the job in this partition. */
bool gpustat_policy_matters(const struct gpustat_policy *policy,
                            const struct gpustat_request *request,
                            const struct gpustat_partition *partition);

/* For the job in one of the cluster's partitions. `policy` may be NULL. Failure shows in
 * pool->failed. */
struct gpustat_limits gpustat_find_limits(struct gpustat_pool *pool,
                                          const struct gpustat_cluster *cluster,
                                          const struct gpustat_policy *policy,
                                          const struct gpustat_request *request,
                                          const struct gpustat_partition *partition);

/* NULL if Slurm takes the job's account and QOS, and the partition's lists admit them. */
const char *gpustat_why_excluded(struct gpustat_pool *pool,
                                 const struct gpustat_partition *partition,
                                 const struct gpustat_limits *limits);

bool gpustat_has_associations(const struct gpustat_policy *policy, int64_t uid);

/* A job's -A and --qos. NULL leaves one to its default. */
struct gpustat_term {
    const char *account, *qos;
};

struct gpustat_term_list {
    size_t count;
    struct gpustat_term *at;
};

/* The accounts and QOS that the request's user could give, where it names none itself. The
 * request's own come first. `policy` may be NULL. */
struct gpustat_term_list gpustat_list_terms(struct gpustat_pool *pool,
                                            const struct gpustat_policy *policy,
                                            const struct gpustat_request *request);

/* Fails if every cluster would refuse the job's account, or its QOS, as one that it lacks. */
int gpustat_check_request(struct gpustat_pool *pool, const struct gpustat_state *state,
                          const struct gpustat_request *request, struct gpustat_error *error);

#endif
