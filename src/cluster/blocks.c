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
    bool exclusive_topo = any_takes_blocks(cluster);
    bool may_have_blocks = cluster->flags & (GPUSTAT_HAS_BLOCKS | GPUSTAT_MAY_HAVE_BLOCKS);
    if (!exclusive_topo && !may_have_blocks && !any_blocked(cluster))
        return false;

    /* A full node has nothing to give, whoever holds its block. Under ExclusiveTopo its jobs still
     * bear on the other nodes of the block. */
    for (size_t n = 0; n < cluster->node_count; n++) {
        const struct gpustat_node *node = &cluster->nodes[n];
        bool has_free_cpus = node->cpus_used < node->cpus;
        if (node->cpus_used && (has_free_cpus || exclusive_topo))
            return true;
    }
    return false;
}

static bool holds_block(const struct gpustat_map *partitions, const struct gpustat_job *job)
{
    if (job->flags & GPUSTAT_JOB_SUSPENDED)
        return false;
    if (job->flags & GPUSTAT_JOB_HOLDS_BLOCK)
        return true;

    const struct gpustat_partition *partition = gpustat_partition_of(partitions, job);
    return partition && (partition->flags & GPUSTAT_PARTITION_WHOLE_BLOCKS);
}

/* Adds the flag that Slurm leaves off, and notes each node that a job is seen on. */
static void flag_holders_nodes(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                               bool *has_seen_job)
{
    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        bool holds = holds_block(&partitions, job);

        for (size_t i = 0; i < job->nodes.count; i++) {
            size_t id = job->nodes.at[i];
            has_seen_job[id] = true;
            if (holds)
                cluster->nodes[id].flags |= GPUSTAT_NODE_BLOCKED;
        }
    }
}

/* Whether one of the partition's nodes runs a job whose block Slurm has not flagged. */
static bool runs_other_jobs(const struct gpustat_cluster *cluster,
                            const struct gpustat_partition *partition)
{
    for (size_t i = 0; i < partition->nodes.count; i++) {
        const struct gpustat_node *node = &cluster->nodes[partition->nodes.at[i]];
        if (node->cpus_used && !(node->flags & GPUSTAT_NODE_BLOCKED))
            return true;
    }
    return false;
}

/* An ExclusiveTopo job needs an empty block, and any other job on the partition's nodes could be in
 * any of its blocks. */
static void close_if_in_doubt(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                              const struct gpustat_partition *partition)
{
    if (!runs_other_jobs(cluster, partition))
        return;

    for (size_t i = 0; i < partition->nodes.count; i++) {
        struct gpustat_node *node = &cluster->nodes[partition->nodes.at[i]];
        node->flags |= GPUSTAT_NODE_BLOCK_UNKNOWN;

        if (node->closed_to)
            node->closed_to = gpustat_print(pool, "%s,%s", node->closed_to, partition->name);
        else
            node->closed_to = partition->name;
    }
}

/* Any job that PrivateData hides could be the one that holds a block. */
static void flag_hidden_jobs_nodes(struct gpustat_cluster *cluster, const bool *has_seen_job)
{
    for (size_t n = 0; n < cluster->node_count; n++)
        if (cluster->nodes[n].cpus_used && !has_seen_job[n])
            cluster->nodes[n].flags |= GPUSTAT_NODE_BLOCKED | GPUSTAT_NODE_JOBS_UNSEEN;
}

void gpustat_note_blocks(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    if (!gpustat_blocks_matter(cluster))
        return;

    bool *has_seen_job = gpustat_alloc(pool, cluster->node_count, sizeof *has_seen_job);

    /* Asked first, while the only flags are Slurm's own. A job on all of its block's nodes leaves
     * none to flag. */
    bool holder_may_be_hidden = gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS) &&
                                ((cluster->flags & GPUSTAT_HAS_BLOCKS) ||
                                 any_takes_blocks(cluster) || any_blocked(cluster));

    flag_holders_nodes(pool, cluster, has_seen_job);

    for (size_t p = 0; p < cluster->partition_count; p++)
        if (cluster->partitions[p].flags & GPUSTAT_PARTITION_WHOLE_BLOCKS)
            close_if_in_doubt(pool, cluster, &cluster->partitions[p]);

    if (holder_may_be_hidden)
        flag_hidden_jobs_nodes(cluster, has_seen_job);
}
