#include "job_gpus.h"

#include "cluster/gpu_model.h"
#include "util/map.h"

#include <math.h>
#include <string.h>

static const char *key_of(struct gpustat_pool *pool, const char *cluster, const char *name)
{
    return gpustat_print(pool, "%s %s", cluster, name);
}

static void join_node(struct gpustat_join *join, const struct gpustat_cluster *cluster,
                      const struct gpustat_gpu_node *node,
                      const struct gpustat_gres_alloc *gres_allocs, bool may_lack_jobs)
{
    struct gpustat_pool *pool = join->pool;
    struct gpustat_joined_node *joined = gpustat_alloc(pool, 1, sizeof *joined);

    *joined = (struct gpustat_joined_node){.cluster = cluster->name,
                                           .cluster_nodes = cluster->nodes,
                                           .node = node,
                                           .gres_allocs = gres_allocs};
    for (size_t i = 0; i < node->gres_count; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        joined->total += node_gres->total;
        joined->allocated += gpustat_min(node_gres->total, node_gres->whole + node_gres->shared);
        if (gpustat_is_mig_type(node_gres->type->name))
            joined->mig = true;

        int64_t gpus = 0;
        int64_t shares = 0;
        if (may_lack_jobs && gpustat_unexplained(gres_allocs, node_gres, &gpus, &shares))
            joined->has_unseen_jobs = true;
    }

    /* A hostfile names no cluster, so there the first node of a name has it. */
    struct gpustat_span name = gpustat_span_of(node->node->name);
    if (!gpustat_map_get(&join->by_name, name))
        gpustat_map_put(pool, &join->by_name, name, joined);
    gpustat_map_put(pool, &join->by_name, gpustat_span_of(key_of(pool, cluster->name, name.at)),
                    joined);
}

static void join_cluster(struct gpustat_join *join, struct gpustat_gpu_nodes *gpu_nodes,
                         const struct gpustat_map *named_partitions)
{
    /* Naming a hidden partition shows its jobs, and a hostfile may name any node. */
    for (size_t p = 0; p < gpu_nodes->cluster->partition_count; p++)
        if (gpustat_set_has(named_partitions, gpu_nodes->cluster->partitions[p].name))
            gpu_nodes->visible[p] = true;
    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        gpu_nodes->nodes[n].selected = true;

    struct gpustat_gres_allocs gres_allocs;
    gpustat_find_gres_allocs(join->pool, gpu_nodes, &gres_allocs, &(struct gpustat_list){0});

    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        join_node(join, gpu_nodes->cluster, &gpu_nodes->nodes[n], gres_allocs.by_node[n],
                  gres_allocs.incomplete);
}

int gpustat_join_state(struct gpustat_pool *pool, const struct gpustat_state *state,
                       const struct gpustat_query *query, struct gpustat_join *join,
                       struct gpustat_error *error)
{
    *join = (struct gpustat_join){.pool = pool, .query = {.all = query->all}};
    if (!state)
        return 0;

    struct gpustat_gpu_clusters clusters;
    if (gpustat_find_gpu_clusters(pool, state, &join->query, &clusters, &(struct gpustat_list){0},
                                  error) < 0)
        return -1;

    struct gpustat_map named_partitions = gpustat_set_of(pool, &query->partitions);
    for (size_t s = 0; s < clusters.count; s++)
        join_cluster(join, &clusters.at[s], &named_partitions);
    return 0;
}

const struct gpustat_joined_node *gpustat_joined(const struct gpustat_join *join,
                                                 const struct gpustat_host *host)
{
    const char *name = host->name;
    if (host->cluster)
        name = key_of(join->pool, host->cluster, host->name);

    const struct gpustat_joined_node *joined =
        gpustat_map_get(&join->by_name, gpustat_span_of(name));
    if (joined)
        return joined;

    /* Slurm's node names mostly lack the domain. */
    return gpustat_map_get(&join->by_name, (struct gpustat_span){name, strcspn(name, ".")});
}

struct gpustat_node_jobs gpustat_jobs_on(struct gpustat_pool *pool,
                                         const struct gpustat_joined_node *joined)
{
    struct gpustat_node_jobs jobs = {0};
    int64_t gpus = 0;

    for (const struct gpustat_gres_alloc *held = joined ? joined->gres_allocs : NULL; held;
         held = held->next_on_node) {
        /* A job's allocations are next to each other. */
        gpus += held->gpus;
        if (held->next_on_node && held->next_on_node->job == held->job)
            continue;

        struct gpustat_job_gpus *job_gpus = GPUSTAT_APPEND(pool, jobs.at, jobs.count);
        *job_gpus = (struct gpustat_job_gpus){
            .job = held->job,
            .gpus = gpustat_max(gpus, 1),
            .is_share = gpus == 0,
            .idle = GPUSTAT_NOT_KNOWN,
        };
        gpus = 0;
    }
    return jobs;
}

bool gpustat_has_device(struct gpustat_ids devices, size_t position)
{
    for (size_t i = 0; i < devices.count; i++)
        if (devices.at[i] == position)
            return true;
    return false;
}

bool gpustat_is_owned(const struct gpustat_probed *probed, size_t position)
{
    for (size_t i = 0; i < probed->jobs.count; i++)
        if (gpustat_has_device(probed->jobs.at[i].devices, position))
            return true;
    return false;
}

bool gpustat_counts_differ(const struct gpustat_probed *probed)
{
    for (size_t i = 0; i < probed->host.device_count; i++)
        if (probed->host.devices[i].mig)
            return true;
    return probed->joined->mig || probed->joined->node->unreadable;
}

bool gpustat_is_rest_free(const struct gpustat_probed *probed)
{
    const struct gpustat_joined_node *joined = probed->joined;
    if (joined->allocated == 0)
        return !joined->node->unreadable;

    int64_t owned = 0;
    for (size_t i = 0; i < probed->host.device_count; i++)
        if (gpustat_is_owned(probed, i))
            owned++;
    return owned >= joined->allocated && !gpustat_counts_differ(probed);
}

struct gpustat_device gpustat_device_among(const struct gpustat_host *host,
                                           struct gpustat_ids devices, size_t position)
{
    struct gpustat_device device = host->devices[position];

    bool has_whole_card = device.card == 0;
    for (size_t i = 0; i < devices.count; i++)
        if (devices.at[i] != position && host->devices[devices.at[i]].card == device.card)
            has_whole_card = true;

    if (!has_whole_card)
        device.power_w = NAN;
    return device;
}

/* Neither graphics processes (EGL, Vulkan) nor those of another PID namespace are listed, so an
 * empty list alone proves nothing. */
enum gpustat_device_use gpustat_use_of(const struct gpustat_device *device)
{
    if (device->processes > 0 || device->util_pct > 0)
        return GPUSTAT_BUSY;
    if (device->processes == 0 && device->util_pct == 0 &&
        device->mem_used_mib <= GPUSTAT_IDLE_MEMORY_MIB)
        return GPUSTAT_IDLE;
    return GPUSTAT_IN_DOUBT;
}

bool gpustat_may_hold(const struct gpustat_probed *probed, const struct gpustat_job_gpus *job_gpus,
                      size_t position)
{
    if (gpustat_has_device(job_gpus->devices, position))
        return true;
    return !job_gpus->is_tied && (job_gpus->is_share || !gpustat_is_owned(probed, position));
}

/* Whoever holds more GPUs than may be at work for it leaves the others idle. */
static int64_t idle_of(const struct gpustat_probed *probed, const struct gpustat_job_gpus *job_gpus)
{
    const struct gpustat_host *host = &probed->host;
    bool is_whole = job_gpus->is_tied && (int64_t)job_gpus->devices.count >= job_gpus->gpus;

    /* A login may see only some slices of a card, so an idle card proves nothing. */
    if (job_gpus->failure || (!is_whole && gpustat_counts_differ(probed)))
        return GPUSTAT_NOT_KNOWN;

    int64_t unseen = gpustat_max(0, probed->joined->total - (int64_t)host->device_count);
    int64_t may_be_busy = is_whole ? 0 : unseen;
    bool is_exact = is_whole;

    for (size_t i = 0; i < host->device_count; i++) {
        enum gpustat_device_use use = gpustat_use_of(&host->devices[i]);
        if (use == GPUSTAT_IDLE || !gpustat_may_hold(probed, job_gpus, i))
            continue;

        may_be_busy++;
        if (use == GPUSTAT_IN_DOUBT)
            is_exact = false;
    }

    /* A lower bound of zero says nothing. */
    int64_t idle = gpustat_max(0, job_gpus->gpus - may_be_busy);
    return idle > 0 || is_exact ? idle : GPUSTAT_NOT_KNOWN;
}

void gpustat_count_idle(struct gpustat_probed *probed)
{
    for (size_t i = 0; i < probed->jobs.count; i++)
        probed->jobs.at[i].idle = idle_of(probed, &probed->jobs.at[i]);
}
