#include "sched.h"

#include "cluster/lookup.h"

void *gpustat_cached(const struct gpustat_sched *sched, struct gpustat_map *map,
                     struct gpustat_span key, size_t size, bool *is_new)
{
    void *record = gpustat_map_get(map, key);

    *is_new = !record && (record = gpustat_alloc(sched->cache->pool, 1, size));
    if (*is_new)
        gpustat_map_put(sched->cache->pool, map, key, record);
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
