/* Jobs that keep a topology block to themselves. Slurm flags the block's other nodes, but not the
 * job's own, and its records do not say which nodes make up a block. */
#include "lookup.h"

static bool any_blocked(const struct gpustat_cluster *cluster)
{
    for (size_t n = 0; n < cluster->node_count; n++)
        if (cluster->nodes[n].flags & GPUSTAT_NODE_BLOCKED)
            return true;
    return false;
}

static bool any_takes_blocks(const struct gpustat_cluster *cluster)
{
    for (size_t p = 0; p < cluster->partition_count; p++)
        if (cluster->partitions[p].flags & GPUSTAT_PARTITION_WHOLE_BLOCKS)
            return true;
    return false;
}

bool gpustat_blocks_matter(const struct gpustat_cluster *cluster)
{
    bool by_partition = any_takes_blocks(cluster);
    if (!by_partition && !(cluster->flags & GPUSTAT_HAS_BLOCKS) && !any_blocked(cluster))
        return false;
    for (size_t n = 0; n < cluster->node_count; n++) {
        const struct gpustat_node *node = &cluster->nodes[n];
        if (node->cpus_used && (by_partition || node->cpus_used < node->cpus))
            return true;
    }
    return false;
}

static bool holds_block(const struct gpustat_map *partitions, const struct gpustat_job *job)
{
    const struct gpustat_partition *partition = gpustat_partition_of(partitions, job);
    return (job->flags & GPUSTAT_JOB_HOLDS_BLOCK) ||
           (partition && (partition->flags & GPUSTAT_PARTITION_WHOLE_BLOCKS));
}

/* Any other job on the partition's nodes could be in any of its blocks. */
static void close_if_in_doubt(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                              const struct gpustat_partition *partition)
{
    bool doubt = false;
    for (size_t i = 0; i < partition->nodes.count; i++) {
        const struct gpustat_node *node = &cluster->nodes[partition->nodes.at[i]];
        doubt |= node->cpus_used && !(node->flags & GPUSTAT_NODE_BLOCKED);
    }
    for (size_t i = 0; doubt && i < partition->nodes.count; i++) {
        struct gpustat_node *node = &cluster->nodes[partition->nodes.at[i]];
        node->closed_to = node->closed_to
                              ? gpustat_print(pool, "%s,%s", node->closed_to, partition->name)
                              : partition->name;
        node->flags |= GPUSTAT_NODE_BLOCK_UNKNOWN;
    }
}

void gpustat_note_blocks(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    if (!gpustat_blocks_matter(cluster))
        return;
    bool unseen = gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS) && any_blocked(cluster);
    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    bool *explained = gpustat_alloc(pool, cluster->node_count, sizeof *explained);
    for (size_t j = 0; explained && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        bool holds = !(job->flags & GPUSTAT_JOB_SUSPENDED) && holds_block(&partitions, job);
        for (size_t i = 0; i < job->nodes.count; i++) {
            cluster->nodes[job->nodes.at[i]].flags |= holds ? GPUSTAT_NODE_BLOCKED : 0;
            explained[job->nodes.at[i]] = true;
        }
    }
    for (size_t p = 0; p < cluster->partition_count; p++)
        if (cluster->partitions[p].flags & GPUSTAT_PARTITION_WHOLE_BLOCKS)
            close_if_in_doubt(pool, cluster, &cluster->partitions[p]);
    for (size_t n = 0; explained && unseen && n < cluster->node_count; n++)
        if (cluster->nodes[n].cpus_used && !explained[n])
            cluster->nodes[n].flags |= GPUSTAT_NODE_BLOCKED | GPUSTAT_NODE_JOBS_UNSEEN;
}
