/* The records whose limits apply to a job. */
#ifndef GPUSTAT_SLURM_POLICY_H
#define GPUSTAT_SLURM_POLICY_H

#include "session.h"

struct gpustat_policy {
    struct gpustat_slurm *slurm;
    struct gpustat_pool *pool;
    const struct gpustat_replies *replies;
    struct gpustat_items associations; /* the user's own, and those of all accounts */
    struct gpustat_map by_id;
    const slurmdb_assoc_rec_t *own;
    const slurmdb_qos_rec_t *job_qos, *partition_qos; /* either may be NULL */
};

/* NULL above the root, and where PrivateData hides the account. */
const slurmdb_assoc_rec_t *gpustat_parent_of(const struct gpustat_policy *policy,
                                             const slurmdb_assoc_rec_t *child);
/* By name in any letter case, or by `id` if `name` is NULL. Needs the policy's first three members.
 */
const slurmdb_qos_rec_t *gpustat_find_qos(const struct gpustat_policy *policy, const char *name,
                                          int64_t id);
/* NULL if there is none of that name, which may be NULL. */
const partition_info_t *gpustat_partition_record(const struct gpustat_replies *replies,
                                                 const char *name);
/* Fills count, at and time_factor. Failure shows in pool->failed. */
void gpustat_list_limits(const struct gpustat_policy *policy, struct gpustat_limits *limits);

#endif
