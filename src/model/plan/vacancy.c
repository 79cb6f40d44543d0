#include "vacancy.h"

#include <string.h>

bool gpustat_begin_vacancy(struct gpustat_vacancy *vacancy, const struct gpustat_board *board,
                           const struct gpustat_gpu_node *node)
{
    *vacancy = (struct gpustat_vacancy){.node = *node, .record = *node->node};
    vacancy->node.node = &vacancy->record;
    vacancy->node.stocks = gpustat_alloc(board->pool, node->stock_count, sizeof *node->stocks);
    if (!vacancy->node.stocks)
        return false;
    memcpy(vacancy->node.stocks, node->stocks, node->stock_count * sizeof *node->stocks);

    size_t id = (size_t)(node->node - board->cluster->nodes);
    for (const struct gpustat_tenancy *at = board->tenancies[id]; at; at = at->next)
        vacancy->jobs_left++;
    if (!board->sees_jobs || (board->cluster->flags & GPUSTAT_JOBS_WITHHELD))
        vacancy->jobs_left = SIZE_MAX;
    return true;
}

/* What a job holds on each of its nodes is partly an average, and its shards are not counted. An
 * empty node leaves no such doubt. */
static void make_empty(struct gpustat_vacancy *vacancy)
{
    struct gpustat_node *record = &vacancy->record;
    record->cpus_used = 0;
    record->mem_used_mib = 0;
    record->closed_to = NULL;
    record->flags &= ~(int64_t)GPUSTAT_NODE_OWNED;

    for (size_t i = 0; i < vacancy->node.stock_count; i++) {
        vacancy->node.stocks[i].whole = 0;
        vacancy->node.stocks[i].shared = 0;
    }
}

void gpustat_vacate(struct gpustat_vacancy *vacancy, const struct gpustat_tenancy *tenancy)
{
    struct gpustat_node *record = &vacancy->record;
    record->cpus_used = gpustat_max(0, record->cpus_used - gpustat_cpus_held(tenancy));
    record->mem_used_mib = gpustat_max(0, record->mem_used_mib - tenancy->job->mem_mib);

    for (size_t i = 0; i < vacancy->node.stock_count; i++) {
        struct gpustat_stock *stock = &vacancy->node.stocks[i];
        stock->whole =
            gpustat_max(0, stock->whole - gpustat_gpus_held(tenancy, &vacancy->node, stock));
    }

    if (--vacancy->jobs_left == 0)
        make_empty(vacancy);
}

int64_t gpustat_room_on(const struct gpustat_choice *choice, const struct gpustat_gpu_node *node,
                        struct gpustat_need need)
{
    size_t position = (size_t)(gpustat_stock_of(node, choice->type) - node->stocks);
    struct gpustat_verdict verdict = gpustat_judge(choice->survey, node, choice->partition, need);
    struct gpustat_counts counts;

    gpustat_count(choice->survey, node, position, &verdict, &counts);
    return counts.available;
}
