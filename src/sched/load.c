/* Builds the model from a cluster's records. */
#include "cluster/lookup.h"
#include "job_queue.h"
#include "passes.h"
#include "sched.h"
#include "select.h"
#include "will_run.h"

void *gpustat_cached(const struct gpustat_sched *sched, struct gpustat_map *map,
                     struct gpustat_span key, size_t size, bool *is_new)
{
    void *record = gpustat_map_get(map, key);

    *is_new = !record;
    if (*is_new) {
        record = gpustat_alloc(sched->cache->pool, 1, size);
        gpustat_map_put(sched->cache->pool, map, key, record);
    }
    return record;
}

struct gpustat_ids gpustat_nodes_named(const struct gpustat_sched *sched, const char *hostlist)
{
    struct gpustat_sched_cache *cache = sched->cache;

    if (hostlist && cache->nodes.count == 0)
        cache->nodes = gpustat_index_nodes(cache->pool, sched->cluster);
    return gpustat_ids_of_hosts(cache->pool, sched->cluster, &cache->nodes, hostlist);
}

void gpustat_doubt_nodes(struct gpustat_sched *sched, const struct gpustat_ids *nodes,
                         const char *doubt)
{
    for (size_t i = 0; i < nodes->count; i++)
        sched->nodes[nodes->at[i]].doubt = doubt;
}

const struct gpustat_pass *gpustat_last_backfill(const struct gpustat_sched *sched)
{
    for (size_t p = sched->pass_count; p-- > 0;)
        if (sched->passes[p].is_backfill)
            return &sched->passes[p];
    return NULL;
}

/* What it takes to read an answer and submit the job. */
enum {
    TIME_TO_SUBMIT = 10
};

static struct gpustat_sched_cache *make_cache(struct gpustat_pool *pool,
                                              const struct gpustat_gpu_nodes *gpu_nodes)
{
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    struct gpustat_sched_cache *cache = gpustat_alloc(pool, 1, sizeof *cache);

    cache->pool = pool;
    cache->partitions = gpustat_index_partitions(pool, cluster);
    cache->fits = gpustat_alloc(pool, cluster->node_count, sizeof *cache->fits);
    cache->avail = gpustat_alloc(pool, cluster->node_count, sizeof *cache->avail);
    cache->ids = gpustat_alloc(pool, cluster->node_count, sizeof *cache->ids);
    cache->times = gpustat_alloc(pool, cluster->node_count, sizeof *cache->times);
    cache->sorted_times = gpustat_alloc(pool, cluster->node_count, sizeof *cache->sorted_times);

    struct gpustat_partition_facts *facts =
        gpustat_alloc(pool, cluster->partition_count, sizeof *facts);
    const struct gpustat_request *asked = &gpu_nodes->query->request;
    for (size_t p = 0; p < cluster->partition_count; p++) {
        facts[p].matters = asked->desc && !asked->gpus && gpu_nodes->selected[p];
        for (size_t i = 0; !facts[p].matters && i < cluster->partitions[p].nodes.count; i++)
            facts[p].matters = gpu_nodes->by_id[cluster->partitions[p].nodes.at[i]] != NULL;
    }
    cache->partition_facts = facts;

    for (size_t i = 0; cluster->policy && i < cluster->policy->association_count; i++)
        if (cluster->policy->associations[i].partition)
            cache->limits_by_partition = true;
    return cache;
}

/* Backfill runs bf_interval after its last pass, or as soon after that as anything changes. */
static int64_t next_backfill_time(const struct gpustat_sched *sched)
{
    int64_t due = sched->schedule->last_pass + sched->schedule->interval;
    int64_t submitted = sched->now + TIME_TO_SUBMIT;

    if (due >= submitted)
        return gpustat_min(due, submitted + sched->schedule->interval);
    return gpustat_max(submitted, due + sched->schedule->interval);
}

/* A job that starts makes way for others: it no longer blocks its partition, nor counts against
 * its user's share of backfill's tests. */
static void run_next_passes(struct gpustat_sched *sched)
{
    int64_t time = next_backfill_time(sched);
    gpustat_run_main(sched, sched->now);

    while (sched->schedule->flags & GPUSTAT_BACKFILLS) {
        if (gpustat_run_backfill(sched, time) == 0 || sched->pass_count == GPUSTAT_MOST_PASSES)
            return;

        gpustat_run_main(sched, time);
        time += sched->schedule->interval;
        if (time > sched->now + GPUSTAT_AT_ONCE)
            return;
    }
}

struct gpustat_sched *gpustat_model_scheduler(struct gpustat_pool *pool,
                                              const struct gpustat_gpu_nodes *gpu_nodes,
                                              bool has_jobs)
{
    static const struct gpustat_schedule unknown = {.resolution = 1};
    const struct gpustat_cluster *cluster = gpu_nodes->cluster;
    struct gpustat_sched *sched = gpustat_alloc(pool, 1, sizeof *sched);

    *sched = (struct gpustat_sched){
        .pool = pool,
        .pass_pool = pool,
        .gpu_nodes = gpu_nodes,
        .cluster = cluster,
        .schedule = cluster->schedule ? cluster->schedule : &unknown,
        .now = gpu_nodes->time,
        .sees_jobs = has_jobs && !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS),
        .is_24_11 = gpustat_runs_at_least(cluster, 24, 11),
        .cache = make_cache(pool, gpu_nodes),
    };

    gpustat_load_nodes(sched);
    gpustat_build_job_queue(sched, has_jobs);
    run_next_passes(sched);
    return sched;
}

void gpustat_warn_of_order(const struct gpustat_sched *sched, struct gpustat_list *warnings)
{
    if (sched->cluster->schedule && sched->queue_length &&
        sched->schedule->priority_type == GPUSTAT_PRIORITY_UNKNOWN)
        gpustat_warn(
            sched->pool, warnings,
            "the snapshot lacks the priority weights and backfill's limits, so a new job is "
            "taken to be last; take a new one");
}
