/* The limits that bind one user, through all of that user's accounts and QOS. */
#include "limits.h"
#include "util/map.h"

struct collector {
    struct gpustat_pool *pool;
    const struct gpustat_gpu_nodes *gpu_nodes;
    struct gpustat_map seen;
    struct gpustat_quotas quotas;
};

static void find_holders(const struct collector *collector, struct gpustat_quota *quota)
{
    const struct gpustat_cluster *cluster = collector->gpu_nodes->cluster;
    struct gpustat_ids jobs = gpustat_jobs_under(collector->pool, cluster, &quota->limit);
    struct gpustat_map seen = {0};
    bool comes_back = !quota->limit.source->is_budget && quota->limit.measure == GPUSTAT_IN_ALL;

    for (size_t i = 0; i < jobs.count; i++) {
        const struct gpustat_job *job = &cluster->jobs[jobs.at[i]];
        if (gpustat_set_add(collector->pool, &seen, job->user))
            gpustat_list_add(collector->pool, &quota->holders, job->user);
        if (!comes_back || job->end_time == 0 ||
            (quota->next_free && job->end_time > quota->next_free))
            continue;

        int64_t amount = gpustat_amount_held(job, quota->limit.resource);
        if (job->end_time == quota->next_free && amount > 0)
            amount += quota->next_amount;
        quota->next_free = job->end_time;
        quota->next_amount = amount;
    }
    gpustat_list_sort(&quota->holders);
}

/* A limit is met once for each partition, account and QOS that it binds. */
static void add_limit(struct collector *collector, const struct gpustat_job_limit *limit,
                      const struct gpustat_partition *partition,
                      const struct gpustat_job_limits *limits)
{
    const struct gpustat_limit_source *source = limit->source;
    struct gpustat_quota quota = {.limit = *limit, .next_amount = -1};
    if (source->qos && source->qos != limits->job_qos)
        quota.partition = partition;

    const char *key =
        gpustat_print(collector->pool, "%p %p %s %s %s", (const void *)source->association,
                      (const void *)quota.partition, limit->name, limit->resource,
                      source->whose == GPUSTAT_THE_ACCOUNTS ? source->own->account : "");
    if (!gpustat_set_add(collector->pool, &collector->seen, key))
        return;

    find_holders(collector, &quota);
    *GPUSTAT_APPEND(collector->pool, collector->quotas.at, collector->quotas.count) = quota;
}

static bool has_selected_gpus(const struct gpustat_gpu_nodes *gpu_nodes,
                              const struct gpustat_partition *partition)
{
    for (size_t i = 0; i < partition->nodes.count; i++)
        if (gpu_nodes->by_id[partition->nodes.at[i]])
            return gpu_nodes->selected[partition - gpu_nodes->cluster->partitions];
    return false;
}

static void add_partition(struct collector *collector, const struct gpustat_partition *partition,
                          const struct gpustat_account_qos_list *qos_list)
{
    const struct gpustat_cluster *cluster = collector->gpu_nodes->cluster;
    struct gpustat_request request = collector->gpu_nodes->query->request;
    if (request.uid != 0 && !gpustat_is_admitted(&request.groups, partition->allow_groups, NULL))
        return;

    for (size_t t = 0; t < qos_list->count; t++) {
        request.account = qos_list->at[t].account;
        request.qos = qos_list->at[t].qos;
        struct gpustat_job_limits limits =
            gpustat_find_limits(collector->pool, cluster, cluster->policy, &request, partition);
        if (limits.doubt)
            collector->quotas.doubt = limits.doubt;
        if (gpustat_why_excluded(collector->pool, partition, &limits))
            continue;

        for (size_t i = 0; i < limits.count; i++)
            add_limit(collector, &limits.at[i], partition, &limits);
    }
}

struct gpustat_quotas gpustat_find_quotas(struct gpustat_pool *pool,
                                          const struct gpustat_gpu_nodes *gpu_nodes)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    struct gpustat_account_qos_list qos_list =
        gpustat_list_account_qos(pool, cluster->policy, &gpu_nodes->query->request);
    struct collector collector = {.pool = pool, .gpu_nodes = gpu_nodes};

    for (size_t p = 0; p < cluster->partition_count; p++)
        if (has_selected_gpus(gpu_nodes, &cluster->partitions[p]))
            add_partition(&collector, &cluster->partitions[p], &qos_list);
    return collector.quotas;
}
