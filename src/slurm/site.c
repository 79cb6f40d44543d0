/* What a site has configured, from Slurm's records to the model's: its settings here, and then its
 * partitions and reservations. */
#include "session.h"
#include "util/files.h"

#include <string.h>
#include <unistd.h>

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
    gpustat_convert_reservations(conversion);
}
