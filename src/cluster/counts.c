/* The second half of the counting rule: given a node's verdict, each of its GPUs goes into exactly
 * one of used, down, reserved, stranded and available. */
#include "count.h"
#include "gres.h"

#include <string.h>

/* The most GPUs of this type that a GRES reservation can be keeping on one of its nodes. Slurm
 * sends only the total for the whole reservation, and all of that could be on any one node. */
static int64_t most_kept_by(const struct gpustat_reservation *reservation,
                            const struct gpustat_type *type)
{
    struct gpustat_span tres = gpustat_span_of(reservation->tres);
    int64_t kept = gpustat_tres_gpus(tres);

    /* TRES text lists only what AccountingStorageTRES tracks, so it may not say how many. */
    if (kept < 0 || !strstr(tres.at, "gres/"))
        return GPUSTAT_UNLIMITED;

    struct gpustat_gres entry;
    while (gpustat_gres_next(&tres, &entry) > 0) {
        /* Reserved shards could be on any of the GPUs. */
        if (entry.kind != GPUSTAT_GRES_GPU)
            return GPUSTAT_UNLIMITED;

        bool both_typed = entry.type.length && !type->untyped;
        if (both_typed && !gpustat_span_is(entry.type, type->name))
            kept -= entry.count;
    }
    return kept;
}

/* The node's record shows them as idle. */
int64_t gpustat_count_reserved(const struct gpustat_gpu_nodes *gpu_nodes,
                               const struct gpustat_gpu_node *node, const struct gpustat_type *type,
                               const struct gpustat_need *need, int64_t idle)
{
    int64_t reserved = 0;

    for (const struct gpustat_node_resv *node_resv = node->resv_list; node_resv;
         node_resv = node_resv->next) {
        bool keeps_gpus = node_resv->reservation->flags & GPUSTAT_RESERVATION_GRES;
        if (keeps_gpus && gpustat_is_in_the_way(gpu_nodes, node_resv, need))
            reserved += most_kept_by(node_resv->reservation, type);

        if (reserved >= idle)
            return idle;
    }
    return reserved;
}

/* Call it before the GPUs are added to the total. An unknown size is the smallest. */
static void add_memory(struct gpustat_counts *counts, int64_t mem_mib)
{
    if (counts->total == 0 || mem_mib < counts->gpu_mem_mib)
        counts->gpu_mem_mib = mem_mib;
}

static void count_node_gres(const struct gpustat_gpu_nodes *gpu_nodes,
                            const struct gpustat_gpu_node *node,
                            const struct gpustat_node_gres *node_gres,
                            const struct gpustat_verdict *verdict, struct gpustat_counts *counts)
{
    /* Slurm leaves a GPU with shards or MPS in use out of its count of used GPUs, yet does not
     * grant it whole. */
    int64_t used = gpustat_min(node_gres->total, node_gres->whole + node_gres->shared);
    int64_t idle = node_gres->total - used;
    add_memory(counts, node_gres->mem_mib);
    counts->total += node_gres->total;
    counts->used += used;

    if (verdict->gpu_state == GPUSTAT_DOWN) {
        counts->down += idle;
        return;
    }
    if (verdict->gpu_state == GPUSTAT_RESERVED) {
        counts->reserved += idle;
        return;
    }

    int64_t reserved =
        gpustat_count_reserved(gpu_nodes, node, node_gres->type, &verdict->need, idle);
    counts->reserved += reserved;

    if (verdict->gpu_state == GPUSTAT_AVAILABLE)
        counts->available += idle - reserved;
    else
        counts->stranded += idle - reserved;
}

bool gpustat_count(const struct gpustat_gpu_nodes *gpu_nodes, const struct gpustat_gpu_node *node,
                   size_t position, const struct gpustat_verdict *verdict,
                   struct gpustat_counts *counts)
{
    *counts = (struct gpustat_counts){0};
    if (node->unreadable)
        counts->unknown_nodes = 1;
    else
        counts->nodes = 1;

    const struct gpustat_type *type = node->gres_list[position].type;
    if (!gpustat_is_chosen(&node->gres_list[position]))
        return false;

    for (size_t i = 0; i < node->gres_count; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        bool shares_rows = gpustat_is_chosen(node_gres) && node_gres->type->shown == type->shown;
        if (!shares_rows)
            continue;

        if (i < position)
            return false;
        if (!node->unreadable)
            count_node_gres(gpu_nodes, node, node_gres, verdict, counts);
    }
    counts->max_per_node = counts->available;

    /* Backfill means the node for a waiting job, but a short one may still start before that. */
    if (node->node->planned_from || (node->node->flags & GPUSTAT_NODE_PLANNED))
        counts->planned = counts->available;
    return true;
}

void gpustat_counts_add(struct gpustat_counts *sum, const struct gpustat_counts *part)
{
    if (part->total)
        add_memory(sum, part->gpu_mem_mib);

    sum->total += part->total;
    sum->used += part->used;
    sum->available += part->available;
    sum->down += part->down;
    sum->reserved += part->reserved;
    sum->stranded += part->stranded;
    sum->planned += part->planned;

    sum->nodes += part->nodes;
    sum->unknown_nodes += part->unknown_nodes;
    sum->max_per_node = gpustat_max(sum->max_per_node, part->max_per_node);
}

/* Adds up the nodes' counts. Partitions overlap, so the totals are not the sum of their rows: there
 * each node counts once, by its best verdict. */

struct counter {
    struct gpustat_pool *pool;
    const struct gpustat_gpu_nodes *gpu_nodes;
    struct gpustat_supply *supply;
    struct gpustat_map pairs;         /* a partition's position and a type's -> their counts */
    struct gpustat_verdict *verdicts; /* those of the node in hand, by partition */
};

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

        const struct gpustat_type *type = node->gres_list[i].type->shown;
        struct gpustat_type_counts *sum = counts_of(counter, partition, type);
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

void gpustat_count_supply(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                          struct gpustat_supply *supply)
{
    size_t partitions = gpu_nodes->cluster->partition_count;
    struct counter counter = {.pool = pool, .gpu_nodes = gpu_nodes, .supply = supply};

    counter.verdicts = gpustat_alloc(pool, partitions, sizeof *counter.verdicts);
    supply->by_partition = gpustat_alloc(pool, partitions, sizeof *supply->by_partition);
    supply->by_type = gpustat_alloc(pool, gpu_nodes->types.count, sizeof *supply->by_type);

    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        if (gpu_nodes->nodes[n].selected)
            add_node(&counter, &gpu_nodes->nodes[n]);
}
