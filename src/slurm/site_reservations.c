/* Gives each reservation its nodes, and the cores that it keeps on each of them. */
#include "session.h"
#include "util/hostlist.h"

static const struct gpustat_flag_pair plain_flags[] = {
    {RESERVE_FLAG_MAINT, GPUSTAT_RESERVATION_MAINTENANCE},
    {RESERVE_FLAG_GRES_REQ, GPUSTAT_RESERVATION_GRES},
};

/* A node's name -> its reserved cores, as "0-3,8". Slurm lists none for whole nodes. */
static struct gpustat_map index_cores(struct gpustat_pool *pool, const reserve_info_t *record)
{
    struct gpustat_map cores = {0};

    for (uint32_t i = 0; i < record->core_spec_cnt; i++) {
        const resv_core_spec_t *spec = &record->core_spec[i];
        if (spec->core_id)
            gpustat_map_put(pool, &cores, gpustat_span_of(spec->node_name), spec->core_id);
    }
    return cores;
}

/* 0 for the whole node. */
static int64_t cores_kept_on(const struct gpustat_node *node, const reserve_info_t *record,
                             const struct gpustat_map *cores)
{
    /* 22.05 tells a new reservation's cores only seconds later, but their total at once. */
    if (cores->count == 0 && record->core_cnt < node->cpus / node->cpus_per_core)
        return record->core_cnt;

    const char *ranges = gpustat_map_get(cores, gpustat_span_of(node->name));
    return gpustat_max(0, gpustat_range_count(gpustat_span_of(ranges)));
}

static struct gpustat_reservation convert_reservation(struct gpustat_conversion *conversion,
                                                      const reserve_info_t *record)
{
    struct gpustat_reservation reservation = {
        .name = record->name ? record->name : "",
        .tres = record->tres_str,
        .nodes = gpustat_convert_node_ranges(conversion, record->node_inx),
        .flags = gpustat_translate_flags(record->flags, plain_flags, GPUSTAT_COUNT(plain_flags)),
        .start = record->start_time,
        .end = record->end_time,
        .users = record->users,
        .accounts = record->accounts,
        .groups = record->groups,
        .qos = GPUSTAT_FROM_25_11(record->qos),
        .partitions = GPUSTAT_FROM_25_11(record->allowed_parts),
        .is_magnetic = (record->flags & RESERVE_FLAG_MAGNETIC) != 0,
    };

    struct gpustat_map cores = index_cores(conversion->pool, record);
    for (size_t i = 0; i < reservation.nodes.count; i++) {
        const struct gpustat_node *node = &conversion->cluster->nodes[reservation.nodes.at[i]];
        int64_t kept = cores_kept_on(node, record, &cores);
        gpustat_ids_add(conversion->pool, &reservation.cores, (size_t)kept);
    }
    return reservation;
}

void gpustat_convert_reservations(struct gpustat_conversion *conversion)
{
    const reserve_info_msg_t *reply = conversion->replies->reservations;
    struct gpustat_cluster *cluster = conversion->cluster;
    struct gpustat_pool *pool = conversion->pool;

    cluster->reservations = gpustat_alloc(pool, reply->record_count, sizeof *cluster->reservations);
    if (pool->failed)
        return;

    for (size_t i = 0; i < reply->record_count; i++)
        cluster->reservations[i] = convert_reservation(conversion, &reply->reservation_array[i]);
    cluster->reservation_count = reply->record_count;
}
