/* Which of the caps of a job's QOS and associations bind it, and how much of each is used. */
#ifndef GPUSTAT_LIMITS_CAPS_H
#define GPUSTAT_LIMITS_CAPS_H

#include "policy.h"

/* The records that a job would run under. */
struct gpustat_job_terms {
    const struct gpustat_cluster *cluster;
    const struct gpustat_policy *policy;
    const struct gpustat_association *association;
    const struct gpustat_qos *job_qos, *partition_qos; /* either may be NULL */
};

/* Adds to limits->at. Failure shows in pool->failed. */
void gpustat_list_limits(struct gpustat_pool *pool, const struct gpustat_job_terms *terms,
                         struct gpustat_limits *limits);

/* As sacctmgr spells it. */
const char *gpustat_cap_word(enum gpustat_cap_name name);
/* The reverse, for a cap that has its `tres`. False if there is no such cap. */
bool gpustat_name_cap(struct gpustat_span word, struct gpustat_cap *cap);

#endif
