/* What a site has configured, from Slurm's records to the model's: its settings here, and then its
 * partitions and reservations. */
#include "session.h"
#include "util/files.h"
#include "util/hostlist.h"

#include <string.h>
#include <unistd.h>

/* Gives each reservation its nodes, and the cores that it keeps on each of them. */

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

/* After the nodes. */
static void convert_reservations(struct gpustat_conversion *conversion)
{
    const reserve_info_msg_t *reply = conversion->replies->reservations;
    struct gpustat_cluster *cluster = conversion->cluster;
    struct gpustat_pool *pool = conversion->pool;

    cluster->reservations = gpustat_alloc(pool, reply->record_count, sizeof *cluster->reservations);

    for (size_t i = 0; i < reply->record_count; i++)
        cluster->reservations[i] = convert_reservation(conversion, &reply->reservation_array[i]);
    cluster->reservation_count = reply->record_count;
}

static const struct gpustat_flag_pair private_data[] = {
    {PRIVATE_DATA_JOBS, GPUSTAT_PRIVATE_JOBS},
    {PRIVATE_DATA_NODES, GPUSTAT_PRIVATE_NODES},
    {PRIVATE_DATA_PARTITIONS, GPUSTAT_PRIVATE_PARTITIONS},
    {PRIVATE_DATA_RESERVATIONS, GPUSTAT_PRIVATE_RESERVATIONS},
};

#define MAX_TOPOLOGY_BYTES ((size_t)64 << 20)

/* From 25.05, topology.yaml can define blocks, and TopologyPlugin then does not tell. The file is
 * read here, because slurm_load_topo_config brings down a controller that was built without one of
 * its serializers. */
static int64_t flags_of_topology_yaml(const struct gpustat_conversion *conversion)
{
    if (!gpustat_runs_at_least(conversion->cluster, 25, 5))
        return 0;

    /* Another cluster's files are not here, nor those that libslurm has fetched into memory. */
    const char *conf = gpustat_span_of(conversion->slurm->api.slurm_conf->slurm_conf).at;
    if (conversion->replies->remote || strncmp(conf, "/proc/", strlen("/proc/")) == 0)
        return GPUSTAT_MAY_HAVE_BLOCKS;

    const char *slash = strrchr(conf, '/');
    int folder_length = slash ? (int)(slash + 1 - conf) : 0;
    const char *path = gpustat_print(conversion->pool, "%.*stopology.yaml", folder_length, conf);
    if (access(path, F_OK) < 0)
        return 0;

    struct gpustat_buffer text = {0};
    struct gpustat_error ignored = {0};
    int64_t flags = GPUSTAT_MAY_HAVE_BLOCKS;
    if (gpustat_read_file(path, "topology", MAX_TOPOLOGY_BYTES, &text, &ignored) == 0)
        flags = strstr(gpustat_buffer_text(&text), "blocks:") ? GPUSTAT_HAS_BLOCKS : 0;

    gpustat_buffer_release(&text);
    gpustat_error_clear(&ignored);
    return flags;
}

int64_t gpustat_cluster_flags(const slurm_conf_t *conf)
{
    int64_t flags =
        gpustat_translate_flags(conf->private_data, private_data, GPUSTAT_COUNT(private_data));

    if (gpustat_is_admin(conf))
        flags |= GPUSTAT_READ_BY_ADMIN;

    if (PART_FLAG_EXCLUSIVE_TOPO != 0 && conf->topology_plugin &&
        strstr(conf->topology_plugin, "block"))
        flags |= GPUSTAT_HAS_BLOCKS;
    return flags;
}

void gpustat_convert_site(struct gpustat_conversion *conversion)
{
    const slurm_conf_t *conf = conversion->replies->conf;
    struct gpustat_cluster *cluster = conversion->cluster;

    cluster->name = conf->cluster_name ? conf->cluster_name : "";
    cluster->controller = gpustat_controller_of(conversion->pool, conf);
    cluster->slurm_version = conf->version;
    cluster->flags = gpustat_cluster_flags(conf) | flags_of_topology_yaml(conversion);

    gpustat_convert_partitions(conversion);
    convert_reservations(conversion);
}
