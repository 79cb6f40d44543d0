/* Adds up the nodes' counts. Partitions overlap, so the totals are not the sum of their rows: there
 * each node counts once, by its best verdict. */
#include "count.h"

struct counter {
    struct gpustat_pool *pool;
    const struct gpustat_gpu_nodes *gpu_nodes;
    struct gpustat_supply *supply;
    struct gpustat_map pairs;         /* a partition's position and a type's -> their counts */
    struct gpustat_verdict *verdicts; /* those of the node in hand, by partition */
};

/* NULL when memory runs out. */
static struct gpustat_type_counts *counts_of(struct counter *counter, size_t partition,
                                             const struct gpustat_type *type)
{
    struct gpustat_partition_counts *types = &counter->supply->by_partition[partition];

    /* Nodes of one type mostly follow each other. */
    if (types->count && types->at[types->count - 1]->type == type)
        return types->at[types->count - 1];

    const size_t pair[] = {partition, type->index};
    struct gpustat_span key = {.at = (const char *)pair, .length = sizeof pair};
    struct gpustat_type_counts *found = gpustat_map_get(&counter->pairs, key);
    if (found)
        return found;

    found = gpustat_alloc(counter->pool, 1, sizeof *found);
    struct gpustat_type_counts **added = GPUSTAT_APPEND(counter->pool, types->at, types->count);
    if (!found || !added)
        return NULL;

    found->type = type;
    *added = found;
    gpustat_map_put(counter->pool, &counter->pairs, key, found);
    return found;
}

static void add_to_partition(struct counter *counter, size_t partition,
                             const struct gpustat_gpu_node *node)
{
    const struct gpustat_verdict *verdict = &counter->verdicts[partition];

    for (size_t i = 0; i < node->gres_count; i++) {
        struct gpustat_counts counts;
        if (!gpustat_count(counter->gpu_nodes, node, i, verdict, &counts))
            continue;

        /* A failed allocation may have left a gap in the list that counts_of looks at. */
        if (counter->pool->failed)
            return;

        const struct gpustat_type *type = node->gres_list[i].type->shown;
        struct gpustat_type_counts *sum = counts_of(counter, partition, type);
        if (sum)
            gpustat_counts_add(&sum->counts, &counts);
    }
}

static void add_to_totals(struct counter *counter, const struct gpustat_gpu_node *node,
                          const struct gpustat_verdict *best)
{
    for (size_t i = 0; i < node->gres_count; i++) {
        struct gpustat_counts counts;
        if (!gpustat_count(counter->gpu_nodes, node, i, best, &counts))
            continue;

        const struct gpustat_type *type = node->gres_list[i].type->shown;
        gpustat_counts_add(&counter->supply->by_type[type->index], &counts);
    }
}

static void add_node(struct counter *counter, const struct gpustat_gpu_node *node)
{
    const struct gpustat_gpu_nodes *gpu_nodes = counter->gpu_nodes;

    struct gpustat_verdict best = gpustat_judge_best(gpu_nodes, node, counter->verdicts);
    add_to_totals(counter, node, &best);

    for (size_t i = 0; i < node->partitions.count; i++) {
        size_t partition = node->partitions.at[i];
        if (gpu_nodes->selected[partition])
            add_to_partition(counter, partition, node);
    }
}

int gpustat_count_supply(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                         struct gpustat_supply *supply)
{
    size_t partitions = gpu_nodes->cluster->partition_count;
    struct counter counter = {.pool = pool, .gpu_nodes = gpu_nodes, .supply = supply};

    counter.verdicts = gpustat_alloc(pool, partitions, sizeof *counter.verdicts);
    supply->by_partition = gpustat_alloc(pool, partitions, sizeof *supply->by_partition);
    supply->by_type = gpustat_alloc(pool, gpu_nodes->types.count, sizeof *supply->by_type);
    if (pool->failed)
        return -1;

    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        if (gpu_nodes->nodes[n].selected)
            add_node(&counter, &gpu_nodes->nodes[n]);

    return pool->failed ? -1 : 0;
}
