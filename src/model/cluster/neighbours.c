/* What a node's jobs mean for the other partitions that hold the node. This follows the node tests
 * of select/cons_tres: jobs that may share cores and jobs that may not keep each other off a node,
 * and MaxCPUsPerNode counts only a partition's own jobs. */
#include "lookup.h"

#include <inttypes.h>
#include <string.h>

struct neighbour {
    const struct gpustat_job *job;
    const struct gpustat_partition *partition;
    struct neighbour *next;
};

static bool is_forced(const struct gpustat_partition *partition)
{
    return partition->flags & GPUSTAT_PARTITION_FORCED_SHARING;
}

/* Whether a job that came through `other` can keep a plain job of `own` off its node. */
static bool may_clash(const struct gpustat_partition *own, const struct gpustat_partition *other)
{
    return own != other && (is_forced(own) ? !is_forced(other) : other->jobs_per_core > 1);
}

/* A suspended job leaves no trace in the node's record where memory is not counted. */
static bool may_hide_job(const struct gpustat_node *node, const struct gpustat_partition *own,
                         const struct gpustat_partition *other)
{
    return own != other && (own->flags & GPUSTAT_PARTITION_ONE_USER) &&
           (other->flags & GPUSTAT_PARTITION_MEMORY_FREE) && node->cpus_used == 0;
}

static bool is_capped(const struct gpustat_node *node, const struct gpustat_partition *own)
{
    return node->cpus_used > 0 && own->max_cpus_per_node < node->cpus;
}

static bool depends_on_jobs(const struct gpustat_cluster *cluster, const struct gpustat_node *node,
                            const struct gpustat_ids *partitions,
                            const struct gpustat_partition *own)
{
    for (size_t i = 0; i < partitions->count; i++) {
        const struct gpustat_partition *other = &cluster->partitions[partitions->at[i]];
        if ((node->cpus_used > 0 && may_clash(own, other)) || may_hide_job(node, own, other))
            return true;
    }
    return false;
}

static bool may_have_gpus(const struct gpustat_node *node)
{
    return node->gres && strstr(node->gres, "gpu");
}

bool gpustat_needs_neighbours(struct gpustat_pool *pool, const struct gpustat_cluster *cluster)
{
    const struct gpustat_ids *by_node = NULL;
    for (size_t p = 0; p < cluster->partition_count && !by_node; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];
        if (is_forced(partition) || (partition->flags & GPUSTAT_PARTITION_ONE_USER) ||
            partition->jobs_per_core > 1 || partition->max_cpus_per_node < GPUSTAT_UNLIMITED)
            by_node = gpustat_partitions_by_node(pool, cluster);
    }
    for (size_t n = 0; by_node && n < cluster->node_count; n++) {
        const struct gpustat_node *node = &cluster->nodes[n];
        for (size_t i = 0; by_node[n].count > 1 && may_have_gpus(node) && i < by_node[n].count;
             i++) {
            const struct gpustat_partition *own = &cluster->partitions[by_node[n].at[i]];
            if (is_capped(node, own) || depends_on_jobs(cluster, node, &by_node[n], own))
                return true;
        }
    }
    return false;
}

static bool keeps_off(const struct gpustat_cluster *cluster, const struct neighbour *neighbour,
                      const struct gpustat_partition *own)
{
    if (own->flags & GPUSTAT_PARTITION_ONE_USER)
        return true;
    if (neighbour->job->flags & GPUSTAT_JOB_SUSPENDED)
        return false;
    bool shares =
        (neighbour->job->flags & GPUSTAT_JOB_SHARING) && neighbour->partition->jobs_per_core > 1;
    if (!may_clash(own, neighbour->partition))
        return false;
    if (is_forced(own))
        return !shares;
    /* Before 23.11 it is enough that the job's partition would let it share. */
    return shares || is_forced(neighbour->partition) || !gpustat_runs_at_least(cluster, 23, 11);
}

/* The CPUs that jobs outside `partition` certainly hold. Slurm does not say how a job's CPUs are
 * spread over several nodes, so such a job counts for one core. */
static int64_t cpus_outside(const struct gpustat_node *node, const struct neighbour *first,
                            const struct gpustat_partition *partition)
{
    int64_t outside = 0;
    bool any_inside = false;
    for (const struct neighbour *n = first; n; n = n->next) {
        if (n->job->flags & GPUSTAT_JOB_SUSPENDED)
            continue;
        any_inside |= n->partition == partition;
        if (n->partition != partition)
            outside += n->job->nodes.count == 1 ? n->job->cpus : node->cpus_per_core;
    }
    return partition && !any_inside ? node->cpus_used : outside;
}

static void note_node(struct gpustat_pool *pool, const struct gpustat_cluster *cluster,
                      struct gpustat_node *node, const struct gpustat_ids *partitions,
                      const struct neighbour *first)
{
    int64_t explained = cpus_outside(node, first, NULL);
    bool unseen = gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS) &&
                  (node->cpus_used == 0 || explained < node->cpus_used);
    struct gpustat_list closed = {0}, foreign = {0};
    for (size_t i = 0; i < partitions->count; i++) {
        const struct gpustat_partition *own = &cluster->partitions[partitions->at[i]];
        bool doubt = unseen && depends_on_jobs(cluster, node, partitions, own), clash = false;
        for (const struct neighbour *n = first; n; n = n->next)
            clash |= keeps_off(cluster, n, own);
        if (clash || doubt)
            gpustat_list_add(pool, &closed, own->name);
        if (doubt || (unseen && is_capped(node, own)))
            node->flags |= GPUSTAT_NODE_JOBS_UNSEEN;
        if (is_capped(node, own) && !unseen)
            gpustat_list_add(
                pool, &foreign,
                gpustat_print(pool, "%s=%" PRId64, own->name, cpus_outside(node, first, own)));
    }
    node->closed_to = closed.count ? gpustat_list_join(pool, &closed, ",") : NULL;
    node->foreign_cpus = foreign.count ? gpustat_list_join(pool, &foreign, ",") : NULL;
}

void gpustat_note_neighbours(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    const struct gpustat_ids *by_node = gpustat_partitions_by_node(pool, cluster);
    struct neighbour *heads = gpustat_alloc(pool, cluster->node_count, sizeof *heads);
    if (!by_node || !heads)
        return;

    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        const struct gpustat_partition *partition = gpustat_partition_of(&partitions, job);
        for (size_t i = 0; partition && i < job->nodes.count; i++) {
            struct neighbour *neighbour = gpustat_alloc(pool, 1, sizeof *neighbour);
            if (!neighbour)
                return;
            *neighbour = (struct neighbour){job, partition, heads[job->nodes.at[i]].next};
            heads[job->nodes.at[i]].next = neighbour;
        }
    }
    for (size_t n = 0; n < cluster->node_count; n++)
        if (by_node[n].count > 1 && may_have_gpus(&cluster->nodes[n]))
            note_node(pool, cluster, &cluster->nodes[n], &by_node[n], heads[n].next);
}
