/* Questions that are asked once for each job, and so must not scan a list each time. */
#ifndef GPUSTAT_CLUSTER_LOOKUP_H
#define GPUSTAT_CLUSTER_LOOKUP_H

#include "cluster.h"
#include "query.h"
#include "schedule.h"
#include "util/error.h"
#include "util/hostlist.h"
#include "util/map.h"

/* From names to the cluster's partitions. */
static inline struct gpustat_map gpustat_index_partitions(struct gpustat_pool *pool,
                                                          const struct gpustat_cluster *cluster)
{
    struct gpustat_map by_name = {0};

    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];
        gpustat_map_put(pool, &by_name, gpustat_span_of(partition->name), partition);
    }
    return by_name;
}

/* From names to the cluster's nodes. */
static inline struct gpustat_map gpustat_index_nodes(struct gpustat_pool *pool,
                                                     const struct gpustat_cluster *cluster)
{
    struct gpustat_map by_name = {0};

    for (size_t n = 0; n < cluster->node_count; n++)
        gpustat_map_put(pool, &by_name, gpustat_span_of(cluster->nodes[n].name),
                        &cluster->nodes[n]);
    return by_name;
}

/* The positions of those of a hostlist's nodes that are in the index. */
static inline struct gpustat_ids gpustat_ids_of_hosts(struct gpustat_pool *pool,
                                                      const struct gpustat_cluster *cluster,
                                                      const struct gpustat_map *by_name,
                                                      const char *hostlist)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_list names = {0};
    struct gpustat_error ignored = {0};
    gpustat_hostlist_expand(&scratch, gpustat_span_of(hostlist), &names, &ignored);
    gpustat_error_clear(&ignored);

    struct gpustat_ids ids = {0};
    for (size_t i = 0; i < names.count; i++) {
        const struct gpustat_node *node = gpustat_map_get(by_name, gpustat_span_of(names.items[i]));
        if (node)
            gpustat_ids_add(pool, &ids, (size_t)(node - cluster->nodes));
    }

    gpustat_pool_release(&scratch);
    return ids;
}

/* The partition of a job that has started, or NULL. */
static inline const struct gpustat_partition *
gpustat_partition_of(const struct gpustat_map *by_name, const struct gpustat_job *job)
{
    return gpustat_map_get(by_name, gpustat_span_of(job->partition));
}

/* A query's -u and -A. */
struct gpustat_job_filter {
    struct gpustat_map users, accounts;
};

static inline struct gpustat_job_filter gpustat_job_filter_of(struct gpustat_pool *pool,
                                                              const struct gpustat_query *query)
{
    return (struct gpustat_job_filter){
        .users = gpustat_set_of(pool, &query->users),
        .accounts = gpustat_set_of(pool, &query->accounts),
    };
}

static inline bool gpustat_job_passes(const struct gpustat_job_filter *filter,
                                      const struct gpustat_job *job)
{
    return gpustat_set_admits(&filter->users, job->user) &&
           gpustat_set_admits(&filter->accounts, job->account);
}

/* Jobs as people name them: "12", "12_3" for a task of an array, "12+1" for a component. */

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
