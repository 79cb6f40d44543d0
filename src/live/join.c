#include "cluster/gpu_model.h"
#include "job_gpus.h"
#include "util/map.h"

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
    if (!joined)
        return;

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

static int join_cluster(struct gpustat_join *join, struct gpustat_gpu_nodes *gpu_nodes,
                        const struct gpustat_map *named_partitions)
{
    /* Naming a hidden partition shows its jobs, and a hostfile may name any node. */
    for (size_t p = 0; p < gpu_nodes->cluster->partition_count; p++)
        if (gpustat_set_has(named_partitions, gpu_nodes->cluster->partitions[p].name))
            gpu_nodes->visible[p] = true;
    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        gpu_nodes->nodes[n].selected = true;

    struct gpustat_gres_allocs gres_allocs;
    if (gpustat_find_gres_allocs(join->pool, gpu_nodes, &gres_allocs, &(struct gpustat_list){0}) <
        0)
        return -1;

    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        join_node(join, gpu_nodes->cluster, &gpu_nodes->nodes[n], gres_allocs.by_node[n],
                  gres_allocs.incomplete);
    return 0;
}

int gpustat_join_state(struct gpustat_pool *pool, const struct gpustat_state *state,
                       const struct gpustat_query *query, struct gpustat_join *join,
                       struct gpustat_error *error)
{
    *join = (struct gpustat_join){.pool = pool, .query = {.all = query->all}};
    if (!state)
        return 0;

    struct gpustat_all_gpu_nodes all_gpu_nodes;
    if (gpustat_find_all_gpu_nodes(pool, state, &join->query, &all_gpu_nodes,
                                   &(struct gpustat_list){0}, error) < 0)
        return -1;

    struct gpustat_map named_partitions = gpustat_set_of(pool, &query->partitions);
    for (size_t s = 0; s < all_gpu_nodes.count; s++)
        if (join_cluster(join, &all_gpu_nodes.at[s], &named_partitions) < 0)
            return gpustat_no_memory(error);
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
