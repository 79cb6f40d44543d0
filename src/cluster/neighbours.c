/* What a node's jobs mean for the other partitions that hold the node. This follows the node tests
 * of select/cons_tres: jobs that may share cores and jobs that may not keep each other off a node,
 * and MaxCPUsPerNode counts only a partition's own jobs.
 *
 * Throughout, `own` is the partition that a new job would come through. */
#include "lookup.h"

#include <inttypes.h>
#include <string.h>

/* A job that is on a node. */
struct neighbour {
    const struct gpustat_job *job;
    const struct gpustat_partition *partition;
    const struct neighbour *next;
};

static bool forces_sharing(const struct gpustat_partition *partition)
{
    return partition->flags & GPUSTAT_PARTITION_FORCED_SHARING;
}

static bool allows_sharing(const struct gpustat_partition *partition)
{
    return partition->jobs_per_core > 1;
}

/* Whether a job that came through `other` can keep a plain job of `own` off its node. */
static bool may_clash(const struct gpustat_partition *own, const struct gpustat_partition *other)
{
    if (own == other)
        return false;

    /* A plain job shares cores under OverSubscribe=FORCE, and nowhere else. */
    if (forces_sharing(own))
        return !forces_sharing(other);
    return allows_sharing(other);
}

/* A suspended job leaves no trace in the node's record where memory is not counted, yet it keeps
 * other users out under ExclusiveUser. */
static bool may_hide_job(const struct gpustat_node *node, const struct gpustat_partition *own,
                         const struct gpustat_partition *other)
{
    if (own == other || node->cpus_used != 0)
        return false;

    return (own->flags & GPUSTAT_PARTITION_ONE_USER) &&
           (other->flags & GPUSTAT_PARTITION_IGNORES_MEMORY);
}

/* Whether MaxCPUsPerNode makes it matter whose jobs have the node's busy CPUs. */
static bool has_max_cpus(const struct gpustat_node *node, const struct gpustat_partition *own)
{
    return node->cpus_used > 0 && own->max_cpus_per_node < node->cpus;
}

/* Whether only the job list can tell if the node is open to `own`. */
static bool depends_on_jobs(const struct gpustat_cluster *cluster, const struct gpustat_node *node,
                            const struct gpustat_ids *partitions,
                            const struct gpustat_partition *own)
{
    for (size_t i = 0; i < partitions->count; i++) {
        const struct gpustat_partition *other = &cluster->partitions[partitions->at[i]];

        if (node->cpus_used > 0 && may_clash(own, other))
            return true;
        if (may_hide_job(node, own, other))
            return true;
    }
    return false;
}

/* A quick test that errs towards yes: the GRES text has not been read yet. */
static bool is_gpu_node_in_overlap(const struct gpustat_node *node,
                                   const struct gpustat_ids *partitions)
{
    return partitions->count > 1 && node->gres && strstr(node->gres, "gpu");
}

static bool any_has_sharing_rules(const struct gpustat_cluster *cluster)
{
    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_partition *partition = &cluster->partitions[p];
        bool one_user = partition->flags & GPUSTAT_PARTITION_ONE_USER;
        bool has_max_cpus = partition->max_cpus_per_node < GPUSTAT_UNLIMITED;

        if (forces_sharing(partition) || allows_sharing(partition) || one_user || has_max_cpus)
            return true;
    }
    return false;
}

static bool node_needs_neighbours(const struct gpustat_cluster *cluster,
                                  const struct gpustat_node *node,
                                  const struct gpustat_ids *partitions)
{
    if (!is_gpu_node_in_overlap(node, partitions))
        return false;

    for (size_t i = 0; i < partitions->count; i++) {
        const struct gpustat_partition *own = &cluster->partitions[partitions->at[i]];
        if (has_max_cpus(node, own) || depends_on_jobs(cluster, node, partitions, own))
            return true;
    }
    return false;
}

bool gpustat_needs_neighbours(struct gpustat_pool *pool, const struct gpustat_cluster *cluster)
{
    if (!any_has_sharing_rules(cluster))
        return false;

    const struct gpustat_ids *by_node = gpustat_partitions_by_node(pool, cluster);

    for (size_t n = 0; n < cluster->node_count; n++)
        if (node_needs_neighbours(cluster, &cluster->nodes[n], &by_node[n]))
            return true;
    return false;
}

static bool keeps_off(const struct gpustat_cluster *cluster, const struct neighbour *neighbour,
                      const struct gpustat_partition *own)
{
    /* ExclusiveUser minds any job. For the other rules, a suspended one has no cores to share. */
    if (own->flags & GPUSTAT_PARTITION_ONE_USER)
        return true;
    if (neighbour->job->flags & GPUSTAT_JOB_SUSPENDED)
        return false;

    if (!may_clash(own, neighbour->partition))
        return false;

    /* Under OverSubscribe=YES, a job shares only if it asked to. */
    bool asked_to_share = neighbour->job->flags & GPUSTAT_JOB_SHARING;
    bool shares = asked_to_share && allows_sharing(neighbour->partition);
    if (forces_sharing(own))
        return !shares;
    if (shares || forces_sharing(neighbour->partition))
        return true;

    /* Before 23.11 it is enough that the job's partition would let it share. */
    return !gpustat_runs_at_least(cluster, 23, 11);
}

static bool any_keeps_off(const struct gpustat_cluster *cluster, const struct neighbour *first,
                          const struct gpustat_partition *own)
{
    for (const struct neighbour *neighbour = first; neighbour; neighbour = neighbour->next)
        if (keeps_off(cluster, neighbour, own))
            return true;
    return false;
}

/* The CPUs that a job certainly holds on one of its nodes. Slurm does not say how a job's CPUs are
 * spread over several nodes, so such a job counts for one core. */
static int64_t least_cpus(const struct gpustat_node *node, const struct gpustat_job *job)
{
    if (job->flags & GPUSTAT_JOB_SUSPENDED)
        return 0;
    if (job->nodes.count == 1)
        return job->cpus;
    return node->cpus_per_core;
}

/* The CPUs that jobs outside `own` certainly hold. */
static int64_t cpus_outside(const struct gpustat_node *node, const struct neighbour *first,
                            const struct gpustat_partition *own)
{
    int64_t outside = 0;
    bool any_runs_inside = false;

    for (const struct neighbour *neighbour = first; neighbour; neighbour = neighbour->next) {
        if (neighbour->partition != own)
            outside += least_cpus(node, neighbour->job);
        else if (!(neighbour->job->flags & GPUSTAT_JOB_SUSPENDED))
            any_runs_inside = true;
    }

    if (!any_runs_inside)
        return node->cpus_used;
    return outside;
}

/* Under PrivateData=jobs, the list is known to be whole only if its jobs account for the node's
 * busy CPUs. A node that has none could still have a suspended job. */
static bool may_have_unseen_jobs(const struct gpustat_cluster *cluster,
                                 const struct gpustat_node *node, const struct neighbour *first)
{
    if (!gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS))
        return false;

    int64_t explained = 0;
    for (const struct neighbour *neighbour = first; neighbour; neighbour = neighbour->next)
        explained += least_cpus(node, neighbour->job);

    return node->cpus_used == 0 || explained < node->cpus_used;
}

static const char *commas_or_null(struct gpustat_pool *pool, const struct gpustat_list *items)
{
    if (items->count == 0)
        return NULL;
    return gpustat_list_join(pool, items, ",");
}

static void note_node(struct gpustat_pool *pool, const struct gpustat_cluster *cluster,
                      struct gpustat_node *node, const struct gpustat_ids *partitions,
                      const struct neighbour *first)
{
    bool unseen = may_have_unseen_jobs(cluster, node, first);
    struct gpustat_list closed = {0};
    struct gpustat_list foreign = {0};

    for (size_t i = 0; i < partitions->count; i++) {
        const struct gpustat_partition *own = &cluster->partitions[partitions->at[i]];

        bool in_doubt = unseen && depends_on_jobs(cluster, node, partitions, own);
        if (in_doubt)
            node->flags |= GPUSTAT_NODE_JOBS_UNSEEN;
        if (in_doubt || any_keeps_off(cluster, first, own))
            gpustat_list_add(pool, &closed, own->name);

        if (!has_max_cpus(node, own))
            continue;

        /* With no word of foreign CPUs, all that are busy count against MaxCPUsPerNode. */
        if (unseen) {
            node->flags |= GPUSTAT_NODE_JOBS_UNSEEN;
        } else {
            int64_t cpus = cpus_outside(node, first, own);
            gpustat_list_add(pool, &foreign, gpustat_print(pool, "%s=%" PRId64, own->name, cpus));
        }
    }

    node->closed_to = commas_or_null(pool, &closed);
    node->foreign_cpus = commas_or_null(pool, &foreign);
}

/* For each node, the first of its jobs. */
static const struct neighbour **neighbours_by_node(struct gpustat_pool *pool,
                                                   const struct gpustat_cluster *cluster)
{
    const struct neighbour **by_node =
        gpustat_alloc(pool, cluster->node_count, sizeof(struct neighbour *));

    struct gpustat_map partitions = gpustat_index_partitions(pool, cluster);
    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        const struct gpustat_partition *partition = gpustat_partition_of(&partitions, job);
        if (!partition)
            continue;

        for (size_t i = 0; i < job->nodes.count; i++) {
            struct neighbour *added = gpustat_alloc(pool, 1, sizeof *added);

            size_t id = job->nodes.at[i];
            *added = (struct neighbour){.job = job, .partition = partition, .next = by_node[id]};
            by_node[id] = added;
        }
    }
    return by_node;
}

void gpustat_note_neighbours(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    const struct gpustat_ids *partitions = gpustat_partitions_by_node(pool, cluster);
    const struct neighbour **neighbours = neighbours_by_node(pool, cluster);

    for (size_t n = 0; n < cluster->node_count; n++) {
        struct gpustat_node *node = &cluster->nodes[n];
        if (is_gpu_node_in_overlap(node, &partitions[n]))
            note_node(pool, cluster, node, &partitions[n], neighbours[n]);
    }
}
