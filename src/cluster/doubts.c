/* Warnings for where Slurm's records cannot give an exact count. One that names no node comes out
 * once, however many nodes give rise to it. */
#include "count.h"
#include "gpu_nodes.h"

#include <inttypes.h>

static void warn_of_gres(struct gpustat_pool *pool, const struct gpustat_gpu_node *node,
                         struct gpustat_list *warnings)
{
    if (node->unreadable)
        gpustat_warn(pool, warnings,
                     "node %s: cannot read the GRES text '%s'; its GPUs are left out of the sums",
                     node->node->name, node->unreadable);
}

/* The doubt is an ExclusiveTopo partition's alone: the node's other partitions count exactly. */
static bool block_in_doubt(const struct gpustat_gpu_nodes *gpu_nodes,
                           const struct gpustat_node *node)
{
    if (!(node->flags & GPUSTAT_NODE_BLOCK_UNKNOWN))
        return false;

    for (size_t p = 0; p < gpu_nodes->cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &gpu_nodes->cluster->partitions[p];
        if (!gpu_nodes->selected[p] || !(partition->flags & GPUSTAT_PARTITION_WHOLE_BLOCKS))
            continue;

        if (gpustat_commas_have(node->closed_to, gpustat_span_of(partition->name)))
            return true;
    }
    return false;
}

static void warn_of_jobs(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                         const struct gpustat_node *node, struct gpustat_list *warnings)
{
    if (node->flags & GPUSTAT_NODE_JOBS_UNSEEN)
        gpustat_warn(pool, warnings,
                     "PrivateData hides jobs that may keep others off their nodes; GPUs in doubt "
                     "count as stranded");

    if (block_in_doubt(gpu_nodes, node))
        gpustat_warn(pool, warnings,
                     "Slurm does not say which topology blocks have jobs; GPUs count as stranded "
                     "in an ExclusiveTopo partition whose nodes run other jobs");
}

static void warn_of_reservations(struct gpustat_pool *pool,
                                 const struct gpustat_gpu_nodes *gpu_nodes,
                                 const struct gpustat_gpu_node *node, struct gpustat_list *warnings)
{
    bool is_explained = false;

    for (const struct gpustat_node_resv *node_resv = node->resv_list; node_resv;
         node_resv = node_resv->next) {
        const struct gpustat_reservation *reservation = node_resv->reservation;
        if (reservation->start > gpu_nodes->time)
            continue;

        is_explained |= !node_resv->cores && !(reservation->flags & GPUSTAT_RESERVATION_GRES);
        if ((reservation->flags & GPUSTAT_RESERVATION_GRES) && reservation->nodes.count > 1)
            gpustat_warn(
                pool, warnings,
                "Slurm does not say where a reservation of GPUs keeps them; they are taken "
                "off each of its nodes");
    }

    if (gpustat_has_hidden_reservation(gpu_nodes, node->node, is_explained))
        gpustat_warn(pool, warnings,
                     "PrivateData hides reservations; all idle GPUs on the nodes that one touches "
                     "count as reserved");
}

static void warn_of_cluster(struct gpustat_pool *pool, const struct gpustat_cluster *cluster,
                            struct gpustat_list *warnings)
{
    if (cluster->not_understood)
        gpustat_warn(pool, warnings,
                     "the snapshot has what only a later release knows (%s), and if that leaves a "
                     "GPU in doubt it is not available; upgrade slurm-gpustat here",
                     cluster->not_understood);

    if (cluster->nameless_nodes)
        gpustat_warn(pool, warnings,
                     "Slurm hides %" PRId64 " of the nodes of %s, so their GPUs are not counted; "
                     "22.05 shows powered-down cloud nodes only with PrivateData=cloud",
                     cluster->nameless_nodes, cluster->name);
}

void gpustat_warn_of_doubts(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                            struct gpustat_list *warnings)
{
    for (size_t n = 0; n < gpu_nodes->node_count; n++) {
        const struct gpustat_gpu_node *node = &gpu_nodes->nodes[n];
        if (!node->selected)
            continue;

        warn_of_gres(pool, node, warnings);
        warn_of_jobs(pool, gpu_nodes, node->node, warnings);
        warn_of_reservations(pool, gpu_nodes, node, warnings);
    }

    warn_of_cluster(pool, gpu_nodes->cluster, warnings);
}
