/* What slurmctld would refuse in a job, wherever it is to run. */
#ifndef GPUSTAT_SCHED_FIT_CHECK_H
#define GPUSTAT_SCHED_FIT_CHECK_H

#include "cluster/cluster.h"
#include "sched/sbatch/desc.h"

/* A name need only exist in one of the clusters. */
int gpustat_check_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                      const struct gpustat_query *query, struct gpustat_error *error);

/* A feature that no node has is a wrong name, as it is to sbatch, and not a lack of room. */
int gpustat_check_features(struct gpustat_pool *pool, const struct gpustat_state *state,
                           const char *constraint, struct gpustat_error *error);

/* For a job that is left with no node. Fails if it is a script that has done that to itself. */
int gpustat_refuse_placeless(const struct gpustat_query *query, struct gpustat_error *error);

/* For an error about a name that does not exist: adds where the job's script or variables give it.
 * `desc` may be NULL. Returns -1. */
int gpustat_blame_option(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                         struct gpustat_error *error);

#endif
