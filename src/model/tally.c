#include "gpustat/count.h"

static void add_node(const struct gpustat_survey *survey, const struct gpustat_gpu_node *node,
                     const struct gpustat_verdict *verdict, struct gpustat_counts *by_type)
{
    for (size_t i = 0; i < node->stock_count; i++) {
        struct gpustat_counts counts;
        if (gpustat_count(survey, node, i, verdict, &counts))
            gpustat_counts_add(&by_type[node->stocks[i].type->shown->index], &counts);
    }
}

int gpustat_tally(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                  struct gpustat_tally *tally)
{
    size_t types = tally->type_count = survey->types.count;
    tally->by_type = gpustat_alloc(pool, types, sizeof *tally->by_type);
    tally->by_partition =
        gpustat_alloc(pool, types * survey->cluster->partition_count, sizeof *tally->by_partition);
    struct gpustat_verdict *each =
        gpustat_alloc(pool, survey->cluster->partition_count, sizeof *each);
    if (!each || !tally->by_type || !tally->by_partition)
        return -1;
    for (size_t n = 0; n < survey->node_count; n++) {
        const struct gpustat_gpu_node *node = &survey->nodes[n];
        if (!node->selected)
            continue;
        struct gpustat_verdict best = gpustat_judge_best(survey, node, each);
        add_node(survey, node, &best, tally->by_type);
        for (size_t i = 0; i < node->partitions.count; i++) {
            size_t p = node->partitions.at[i];
            if (survey->selected[p])
                add_node(survey, node, &each[p], &tally->by_partition[p * types]);
        }
    }
    return 0;
}
