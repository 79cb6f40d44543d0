#include "gpustat/count.h"

#include "gpustat/gres.h"

#include <string.h>

#define DEFAULT_MIN_MEM_MIB 1024

#define TAKES_NO_JOBS                                                                              \
    (GPUSTAT_NODE_DOWN | GPUSTAT_NODE_UNREGISTERED | GPUSTAT_NODE_DRAIN | GPUSTAT_NODE_FAILING |   \
     GPUSTAT_NODE_SILENT | GPUSTAT_NODE_INVALID | GPUSTAT_NODE_POWERING_DOWN |                     \
     GPUSTAT_NODE_REBOOTING | GPUSTAT_NODE_EXTERNAL | GPUSTAT_NODE_NOT_UNDERSTOOD)
#define STARTS_NO_JOBS                                                                             \
    (GPUSTAT_PARTITION_NO_SUBMIT | GPUSTAT_PARTITION_NO_SCHEDULE | GPUSTAT_PARTITION_NOT_UNDERSTOOD)

struct gpustat_need gpustat_least_need(const struct gpustat_survey *survey,
                                       const struct gpustat_gpu_node *node)
{
    const struct gpustat_query *query = survey->query;
    /* A node may declare less than the default threshold: RealMemory is 1 unless it is set. */
    int64_t mem = query->has_min_mem ? query->min_mem_mib
                                     : gpustat_min(DEFAULT_MIN_MEM_MIB, node->node->mem_mib);
    return (struct gpustat_need){.cpus = gpustat_max(query->min_cpus, 1), .mem_mib = mem};
}

static bool in_the_way(const struct gpustat_survey *survey, const struct gpustat_booking *booking,
                       const struct gpustat_need *need)
{
    return booking->reservation->start <= survey->time + need->seconds;
}

/* What the reservations in a job's way keep of a node. */
struct kept {
    const struct gpustat_reservation *any, *whole, *maintenance;
    int64_t cpus;
    bool any_active;
};

static struct kept find_kept(const struct gpustat_survey *survey,
                             const struct gpustat_gpu_node *node, const struct gpustat_need *need)
{
    struct kept kept = {0};
    for (const struct gpustat_booking *b = node->bookings; b; b = b->next) {
        if (!in_the_way(survey, b, need))
            continue;
        const struct gpustat_reservation *reservation = b->reservation;
        if (!kept.any || (reservation->flags & GPUSTAT_RESERVATION_GRES))
            kept.any = reservation;
        kept.any_active |= reservation->start <= survey->time;
        kept.cpus += b->cores * node->node->cpus_per_core;
        if (b->cores == 0 && (!kept.whole || reservation->end > kept.whole->end))
            kept.whole = reservation;
        if (reservation->flags & GPUSTAT_RESERVATION_MAINTENANCE)
            kept.maintenance = reservation;
    }
    return kept;
}

/* A suspended job gives its cores back, so it stands in a whole-node job's way only by its GPUs. */
static bool is_taken(const struct gpustat_gpu_node *node, const struct gpustat_partition *partition)
{
    if (!(partition->flags & (GPUSTAT_PARTITION_WHOLE_NODES | GPUSTAT_PARTITION_ONE_USER)))
        return false;
    for (size_t i = 0; i < node->stock_count; i++)
        if (node->stocks[i].whole || node->stocks[i].shared)
            return true;
    return node->node->cpus_used ||
           (node->node->mem_used_mib && (partition->flags & GPUSTAT_PARTITION_ONE_USER));
}

/* The CPUs that a MaxCPUsPerNode below the node's size still allows the partition on it. */
static int64_t cpus_under_cap(const struct gpustat_node *node,
                              const struct gpustat_partition *partition)
{
    if (partition->flags & GPUSTAT_PARTITION_WHOLE_NODES)
        return 0;
    int64_t foreign = 0;
    for (struct gpustat_span rest = gpustat_span_of(node->foreign_cpus), item;
         gpustat_span_next(&rest, ',', &item);)
        if (gpustat_span_skip(&item, partition->name) && gpustat_span_skip(&item, "="))
            gpustat_span_number(item, &foreign);
    int64_t left = partition->max_cpus_per_node - gpustat_max(0, node->cpus_used - foreign);
    return gpustat_max(0, left - left % gpustat_max(node->cpus_per_core, 1));
}

static enum gpustat_cause why_down(const struct gpustat_node *node,
                                   const struct gpustat_partition *partition,
                                   const struct kept *kept)
{
    if (node->flags & TAKES_NO_JOBS)
        return GPUSTAT_CAUSE_NODE_STATE;
    if (kept->maintenance)
        return GPUSTAT_CAUSE_RESERVATION;
    if (node->flags & GPUSTAT_NODE_MAINTENANCE)
        return GPUSTAT_CAUSE_NODE_STATE;
    if (!partition)
        return GPUSTAT_CAUSE_NO_PARTITION;
    if (partition->flags & STARTS_NO_JOBS)
        return GPUSTAT_CAUSE_PARTITION_STATE;
    return GPUSTAT_NO_CAUSE;
}

static enum gpustat_cause why_reserved(const struct gpustat_survey *survey,
                                       const struct gpustat_node *node,
                                       const struct gpustat_verdict *v, const struct kept *kept)
{
    int64_t flags = v->partition->flags;
    if (kept->whole ||
        (kept->any && (v->cpus_free < v->need.cpus || (flags & GPUSTAT_PARTITION_WHOLE_NODES))))
        return GPUSTAT_CAUSE_RESERVATION;
    if (!kept->any_active && (node->flags & GPUSTAT_NODE_RESERVED) &&
        gpustat_is_hidden(survey->cluster, GPUSTAT_PRIVATE_RESERVATIONS))
        return GPUSTAT_CAUSE_HIDDEN_RESERVATION;
    if ((flags & GPUSTAT_PARTITION_NEEDS_RESERVATION) ||
        ((flags & GPUSTAT_PARTITION_ROOT_ONLY) && !v->need.as_root))
        return GPUSTAT_CAUSE_PARTITION_ACCESS;
    return GPUSTAT_NO_CAUSE;
}

static enum gpustat_cause why_stranded(const struct gpustat_gpu_node *gpu_node,
                                       const struct gpustat_verdict *v)
{
    const struct gpustat_node *node = gpu_node->node;
    const struct gpustat_partition *partition = v->partition;
    if (node->flags & GPUSTAT_NODE_COMPLETING)
        return GPUSTAT_CAUSE_COMPLETING;
    if ((node->flags & GPUSTAT_NODE_OWNED) && !v->need.own_node)
        return GPUSTAT_CAUSE_OWNED;
    if (node->flags & GPUSTAT_NODE_BLOCKED)
        return GPUSTAT_CAUSE_BLOCKED;
    bool welcome = v->need.own_node && (partition->flags & GPUSTAT_PARTITION_ONE_USER) &&
                   !(partition->flags & GPUSTAT_PARTITION_WHOLE_NODES);
    if (!welcome && is_taken(gpu_node, partition))
        return GPUSTAT_CAUSE_WHOLE_NODES;
    if (v->cpus_free < v->need.cpus)
        return GPUSTAT_CAUSE_CPUS;
    if (!welcome && node->closed_to &&
        gpustat_commas_have(node->closed_to, gpustat_span_of(partition->name)))
        return GPUSTAT_CAUSE_NEIGHBOURS;
    if (partition->max_cpus_per_node < node->cpus && cpus_under_cap(node, partition) < v->need.cpus)
        return GPUSTAT_CAUSE_CPU_CAP;
    bool counted = !(partition->flags & GPUSTAT_PARTITION_MEMORY_FREE);
    if ((counted ? v->mem_free_mib : node->mem_mib) < v->need.mem_mib)
        return GPUSTAT_CAUSE_MEMORY;
    return GPUSTAT_NO_CAUSE;
}

struct gpustat_verdict gpustat_judge(const struct gpustat_survey *survey,
                                     const struct gpustat_gpu_node *node,
                                     const struct gpustat_partition *partition,
                                     struct gpustat_need need)
{
    const struct gpustat_node *record = node->node;
    struct kept kept = find_kept(survey, node, &need);
    struct gpustat_verdict v = {
        .partition = partition,
        .reservation = kept.whole ? kept.whole : kept.any,
        .need = need,
        .cpus_free = gpustat_max(0, record->cpus - record->cpus_used - kept.cpus),
        .mem_free_mib = gpustat_max(0, record->mem_mib - record->mem_used_mib),
    };
    if (kept.maintenance)
        v.reservation = kept.maintenance;
    if ((v.cause = why_down(record, partition, &kept)))
        v.standing = GPUSTAT_DOWN;
    else if ((v.cause = why_reserved(survey, record, &v, &kept)))
        v.standing = GPUSTAT_RESERVED;
    else if ((v.cause = why_stranded(node, &v)))
        v.standing = GPUSTAT_STRANDED;
    return v;
}

struct gpustat_verdict gpustat_judge_best(const struct gpustat_survey *survey,
                                          const struct gpustat_gpu_node *node,
                                          struct gpustat_verdict *each)
{
    struct gpustat_need need = gpustat_least_need(survey, node);
    struct gpustat_verdict best = {0};
    for (size_t i = 0; i < node->partitions.count; i++) {
        size_t p = node->partitions.at[i];
        if (!survey->selected[p])
            continue;
        struct gpustat_verdict v =
            gpustat_judge(survey, node, &survey->cluster->partitions[p], need);
        if (each)
            each[p] = v;
        if (!best.partition || v.standing < best.standing)
            best = v;
    }
    return best.partition ? best : gpustat_judge(survey, node, NULL, need);
}

/* The most GPUs of this type that a GRES reservation can be keeping on one of its nodes. */
static int64_t gpus_kept(const struct gpustat_reservation *reservation,
                         const struct gpustat_type *type)
{
    struct gpustat_span tres = gpustat_span_of(reservation->tres);
    int64_t kept = gpustat_tres_gpus(tres);
    if (kept < 0 || !strstr(tres.at, "gres/"))
        return GPUSTAT_UNLIMITED;
    for (struct gpustat_gres entry; gpustat_gres_next(&tres, &entry) > 0;) {
        if (entry.kind != GPUSTAT_GRES_GPU)
            return GPUSTAT_UNLIMITED;
        if (entry.type.length && !type->untyped && !gpustat_span_is(entry.type, type->name))
            kept -= entry.count;
    }
    return kept;
}

static void count_stock(const struct gpustat_survey *survey, const struct gpustat_gpu_node *node,
                        const struct gpustat_stock *stock, const struct gpustat_verdict *verdict,
                        struct gpustat_counts *counts)
{
    int64_t used = gpustat_min(stock->total, stock->whole + stock->shared);
    int64_t idle = stock->total - used;
    counts->total += stock->total;
    counts->used += used;
    if (verdict->standing == GPUSTAT_DOWN) {
        counts->down += idle;
        return;
    }
    int64_t kept = verdict->standing == GPUSTAT_RESERVED ? idle : 0;
    for (const struct gpustat_booking *b = node->bookings; b && kept < idle; b = b->next)
        if ((b->reservation->flags & GPUSTAT_RESERVATION_GRES) &&
            in_the_way(survey, b, &verdict->need))
            kept = gpustat_min(idle, kept + gpus_kept(b->reservation, stock->type));
    counts->reserved += kept;
    *(verdict->standing == GPUSTAT_AVAILABLE ? &counts->available : &counts->stranded) +=
        idle - kept;
}

bool gpustat_count(const struct gpustat_survey *survey, const struct gpustat_gpu_node *node,
                   size_t position, const struct gpustat_verdict *verdict,
                   struct gpustat_counts *counts)
{
    const struct gpustat_type *type = node->stocks[position].type;
    *counts = (struct gpustat_counts){.nodes = !node->unreadable,
                                      .unknown_nodes = node->unreadable != NULL};
    if (!type->selected)
        return false;
    for (size_t i = 0; i < node->stock_count; i++) {
        const struct gpustat_stock *stock = &node->stocks[i];
        if (!stock->type->selected || stock->type->shown != type->shown)
            continue;
        if (i < position)
            return false;
        if (!node->unreadable)
            count_stock(survey, node, stock, verdict, counts);
    }
    counts->max_per_node = counts->available;
    counts->planned = node->node->flags & GPUSTAT_NODE_PLANNED ? counts->available : 0;
    return true;
}

void gpustat_counts_add(struct gpustat_counts *sum, const struct gpustat_counts *part)
{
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

int64_t gpustat_next_reservation(const struct gpustat_survey *survey,
                                 const struct gpustat_gpu_node *node)
{
    int64_t next = 0;
    for (const struct gpustat_booking *b = node->bookings; b; b = b->next)
        if (b->reservation->start > survey->time && (!next || b->reservation->start < next))
            next = b->reservation->start;
    return next;
}
