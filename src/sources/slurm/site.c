/* What a site has configured, from Slurm's records to the model's: its settings here, and then its
 * partitions and reservations. */
#include "flag_pairs.h"
#include "session.h"
#include "site_partitions.h"
#include "site_reservations.h"

#include <string.h>
#include <unistd.h>

static const struct gpustat_flag_pair private_data[] = {
    {PRIVATE_DATA_JOBS, GPUSTAT_PRIVATE_JOBS},
    {PRIVATE_DATA_NODES, GPUSTAT_PRIVATE_NODES},
    {PRIVATE_DATA_PARTITIONS, GPUSTAT_PRIVATE_PARTITIONS},
    {PRIVATE_DATA_RESERVATIONS, GPUSTAT_PRIVATE_RESERVATIONS},
};

static int64_t cluster_flags(const slurm_conf_t *conf)
{
    int64_t flags =
        gpustat_translate_flags(conf->private_data, private_data, GPUSTAT_COUNT(private_data));

    /* PrivateData hides nothing from root or SlurmUser. */
    if (geteuid() == 0 || geteuid() == conf->slurm_user_id)
        flags |= GPUSTAT_READ_BY_ADMIN;

    if (conf->topology_plugin && strstr(conf->topology_plugin, "block"))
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
    cluster->flags = cluster_flags(conf);

    gpustat_convert_partitions(conversion);
    gpustat_convert_reservations(conversion);
}
