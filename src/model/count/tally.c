#include "tally.h"

struct counter {
    struct gpustat_pool *pool;
    const struct gpustat_survey *survey;
    struct gpustat_supply *supply;
    struct gpustat_map pairs; /* a partition's position and a type's -> their counts */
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
    struct gpustat_span key = {(const char *)pair, sizeof pair};
    struct gpustat_type_counts *found = gpustat_map_get(&counter->pairs, key);
    if (found)
        return found;

    found = gpustat_alloc(counter->pool, 1, sizeof *found);
    struct gpustat_type_counts **added = GPUSTAT_APPEND(counter->pool, types->at, types->count);
    if (!found || !added)
        return NULL;
    found->type = type;
    gpustat_map_put(counter->pool, &counter->pairs, key, found);
    return *added = found;
}

static void add_to_partition(struct counter *counter, size_t partition,
                             const struct gpustat_gpu_node *node,
                             const struct gpustat_verdict *verdict)
{
    for (size_t i = 0; i < node->stock_count && !counter->pool->failed; i++) {
        struct gpustat_counts counts;
        if (!gpustat_count(counter->survey, node, i, verdict, &counts))
            continue;

        struct gpustat_type_counts *sum =
            counts_of(counter, partition, node->stocks[i].type->shown);
        if (sum)
            gpustat_counts_add(&sum->counts, &counts);
    }
}

static void add_node(struct counter *counter, const struct gpustat_gpu_node *node,
                     struct gpustat_verdict *each)
{
    const struct gpustat_survey *survey = counter->survey;
    struct gpustat_verdict best = gpustat_judge_best(survey, node, each);
    for (size_t i = 0; i < node->stock_count; i++) {
        struct gpustat_counts counts;
        if (gpustat_count(survey, node, i, &best, &counts))
            gpustat_counts_add(&counter->supply->by_type[node->stocks[i].type->shown->index],
                               &counts);
    }

    for (size_t i = 0; i < node->partitions.count; i++) {
        size_t p = node->partitions.at[i];
        if (survey->selected[p])
            add_to_partition(counter, p, node, &each[p]);
    }
}

int gpustat_count_supply(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                         struct gpustat_supply *supply)
{
    size_t partitions = survey->cluster->partition_count;
    struct gpustat_verdict *each = gpustat_alloc(pool, partitions, sizeof *each);
    supply->by_partition = gpustat_alloc(pool, partitions, sizeof *supply->by_partition);
    supply->by_type = gpustat_alloc(pool, survey->types.count, sizeof *supply->by_type);

    struct counter counter = {.pool = pool, .survey = survey, .supply = supply};
    for (size_t n = 0; n < survey->node_count && !pool->failed; n++)
        if (survey->nodes[n].selected)
            add_node(&counter, &survey->nodes[n], each);
    return pool->failed ? -1 : 0;
}

int gpustat_tally(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                  struct gpustat_tally *tally)
{
    struct gpustat_supply supply;
    size_t types = survey->types.count, partitions = survey->cluster->partition_count;
    struct gpustat_counts *grid = gpustat_alloc(pool, types * partitions, sizeof *grid);
    if (!grid || gpustat_count_supply(pool, survey, &supply) < 0)
        return -1;

    for (size_t p = 0; p < partitions; p++)
        for (size_t i = 0; i < supply.by_partition[p].count; i++) {
            const struct gpustat_type_counts *sum = supply.by_partition[p].at[i];
            grid[p * types + sum->type->index] = sum->counts;
        }
    *tally = (struct gpustat_tally){types, grid, supply.by_type};
    return 0;
}
