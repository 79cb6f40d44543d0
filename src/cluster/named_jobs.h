/* Jobs as people name them: "12", "12_3" for a task of an array, "12+1" for a component. */
#ifndef GPUSTAT_CLUSTER_NAMED_JOBS_H
#define GPUSTAT_CLUSTER_NAMED_JOBS_H

#include "cluster.h"
#include "query.h"
#include "schedule.h"
#include "util/error.h"

/* Follows "no job 12". */
#define GPUSTAT_IS_NOT_THERE                                                                       \
    " is running: it has ended, does not exist, or is hidden from you; 'slurm-gpustat jobs --me' " \
    "lists yours"

struct gpustat_job_id {
    int64_t id;
    int64_t task, component; /* -1 for all */
};

/* False if it is no such name. squeue's "12_[3-9]" is the whole array. */
bool gpustat_parse_job_id(const char *name, struct gpustat_job_id *id);

/* A usage error for the first that is none. */
int gpustat_check_job_ids(const struct gpustat_list *names, struct gpustat_error *error);

bool gpustat_job_has_id(const struct gpustat_job *job, const struct gpustat_job_id *id);

/* The positions of the cluster's jobs that the id stands for. */
struct gpustat_ids gpustat_find_jobs(struct gpustat_pool *pool,
                                     const struct gpustat_cluster *cluster,
                                     const struct gpustat_job_id *id);

/* NULL if Slurm does not list it. */
const struct gpustat_ended_job *gpustat_find_ended_job(const struct gpustat_cluster *cluster,
                                                       const struct gpustat_job_id *id);

/* Whether any of the query's jobs is not its request's user's. */
bool gpustat_names_others_jobs(const struct gpustat_state *state,
                               const struct gpustat_query *query);

#endif
