/* Takes hidden partitions out of a state, with all that is seen only through them. */
#include "cluster/lookup.h"
#include "cluster/schedule.h"
#include "save.h"
#include "snapshot.h"

/* In a table of the nodes' new positions. */
#define DROPPED UINT32_MAX

static bool is_hidden(const struct gpustat_partition *partition)
{
    return partition->flags & GPUSTAT_PARTITION_HIDDEN;
}

/* Filters a comma list of "partition" or "partition=value". NULL if nothing is left. */
static const char *without_hidden(struct gpustat_pool *pool, const struct gpustat_map *by_name,
                                  const char *text)
{
    struct gpustat_list kept = {0};

    for (struct gpustat_span rest = gpustat_span_of(text), item;
         gpustat_span_next(&rest, ',', &item);) {
        struct gpustat_span value = item;
        struct gpustat_span name = item;
        gpustat_span_next(&value, '=', &name);

        const struct gpustat_partition *partition = gpustat_map_get(by_name, name);
        if (!partition || !is_hidden(partition))
            gpustat_list_add(pool, &kept, gpustat_copy(pool, item.at, item.length));
    }
    return kept.count ? gpustat_list_join(pool, &kept, ",") : NULL;
}

/* Slurm shows everyone a node that is in no partition. */
static bool is_visible(const struct gpustat_cluster *cluster, const struct gpustat_ids *partitions)
{
    for (size_t i = 0; i < partitions->count; i++)
        if (!is_hidden(&cluster->partitions[partitions->at[i]]))
            return true;
    return partitions->count == 0;
}

static void drop_nodes(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                       const struct gpustat_ids *partitions_by_node, uint32_t *new_ids)
{
    struct gpustat_map by_name = gpustat_index_partitions(pool, cluster);
    size_t kept = 0;

    for (size_t n = 0; n < cluster->node_count; n++) {
        new_ids[n] = DROPPED;
        if (!is_visible(cluster, &partitions_by_node[n]))
            continue;

        struct gpustat_node node = cluster->nodes[n];
        node.closed_to = without_hidden(pool, &by_name, node.closed_to);
        node.foreign_cpus = without_hidden(pool, &by_name, node.foreign_cpus);

        new_ids[n] = (uint32_t)kept;
        cluster->nodes[kept++] = node;
    }
    cluster->node_count = kept;
}

/* Renumbers the nodes. `cores` and `gres`, if given, run beside them and lose the same places. */
static void renumber(const uint32_t *new_ids, struct gpustat_ids *nodes, struct gpustat_ids *cores,
                     struct gpustat_list *gres)
{
    size_t kept = 0;
    size_t cores_kept = 0;
    size_t gres_kept = 0;

    for (size_t i = 0; i < nodes->count; i++) {
        if (new_ids[nodes->at[i]] == DROPPED)
            continue;

        nodes->at[kept++] = new_ids[nodes->at[i]];
        if (cores && i < cores->count)
            cores->at[cores_kept++] = cores->at[i];
        if (gres && i < gres->count)
            gres->items[gres_kept++] = gres->items[i];
    }

    nodes->count = kept;
    if (cores)
        cores->count = cores_kept;
    if (gres)
        gres->count = gres_kept;
}

static void drop_jobs(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                      const uint32_t *new_ids)
{
    struct gpustat_map by_name = gpustat_index_partitions(pool, cluster);
    size_t kept = 0;

    for (size_t i = 0; i < cluster->job_count; i++) {
        struct gpustat_job job = cluster->jobs[i];
        job.partition = without_hidden(pool, &by_name, job.partition);
        renumber(new_ids, &job.nodes, NULL, &job.gres);

        if (job.partition)
            cluster->jobs[kept++] = job;
        else
            cluster->flags |= GPUSTAT_JOBS_WITHHELD;
    }
    cluster->job_count = kept;
}

static void drop_past_jobs(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    struct gpustat_map by_name = gpustat_index_partitions(pool, cluster);
    struct gpustat_past *past = cluster->past;
    size_t kept = 0;

    for (size_t i = 0; i < past->job_count; i++) {
        const struct gpustat_partition *partition = gpustat_partition_of(&by_name, &past->jobs[i]);
        if (partition && !is_hidden(partition))
            past->jobs[kept++] = past->jobs[i];
    }
    past->job_count = kept;
}

static void drop_reservations(struct gpustat_cluster *cluster, const uint32_t *new_ids)
{
    size_t kept = 0;

    for (size_t i = 0; i < cluster->reservation_count; i++) {
        struct gpustat_reservation reservation = cluster->reservations[i];
        renumber(new_ids, &reservation.nodes, &reservation.cores, NULL);
        if (reservation.nodes.count)
            cluster->reservations[kept++] = reservation;
    }
    cluster->reservation_count = kept;
}

/* The plan entries of hidden jobs stay, since they take visible nodes, but lose their ids. The jobs
 * must have been dropped already. */
static void drop_plan_entries(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                              const uint32_t *new_ids)
{
    struct gpustat_schedule *schedule = cluster->schedule;
    struct gpustat_map planned = {0};
    for (size_t j = 0; j < cluster->job_count; j++)
        if (cluster->jobs[j].flags & GPUSTAT_JOB_PENDING)
            gpustat_map_put(pool, &planned, gpustat_number_key(&cluster->jobs[j].id), "");

    size_t kept = 0;
    for (size_t c = 0; c < schedule->plan_entry_count; c++) {
        struct gpustat_plan_entry plan_entry = schedule->plan_entries[c];
        if (!gpustat_map_get(&planned, gpustat_number_key(&plan_entry.job_id)))
            plan_entry.job_id = 0;

        /* A plan entry may share its list of nodes with a partition. */
        const struct gpustat_ids old = plan_entry.nodes;
        plan_entry.nodes = (struct gpustat_ids){0};
        for (size_t i = 0; i < old.count; i++)
            if (new_ids[old.at[i]] != DROPPED)
                gpustat_ids_add(pool, &plan_entry.nodes, new_ids[old.at[i]]);

        if (plan_entry.nodes.count)
            schedule->plan_entries[kept++] = plan_entry;
    }
    schedule->plan_entry_count = kept;
}

static void drop_partitions(struct gpustat_cluster *cluster, const uint32_t *new_ids)
{
    size_t kept = 0;

    for (size_t i = 0; i < cluster->partition_count; i++) {
        struct gpustat_partition partition = cluster->partitions[i];
        renumber(new_ids, &partition.nodes, NULL, NULL);
        if (!is_hidden(&partition))
            cluster->partitions[kept++] = partition;
    }
    cluster->partition_count = kept;
}

/* The groups are noted, so that their members know to ask Slurm instead. */
static void hide_group_partitions(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    struct gpustat_list gids = {0};

    for (size_t p = 0; p < cluster->partition_count; p++) {
        struct gpustat_partition *partition = &cluster->partitions[p];
        if (gpustat_is_for_groups(partition) && !is_hidden(partition)) {
            partition->flags |= GPUSTAT_PARTITION_HIDDEN;
            gpustat_list_add(pool, &gids, gpustat_allowed_gids(pool, partition));
        }
    }

    if (gids.count)
        cluster->withheld_gids = gpustat_list_join(pool, &gids, ",");
}

static void drop_from_cluster(struct gpustat_pool *pool, struct gpustat_cluster *cluster)
{
    const struct gpustat_ids *partitions_by_node = gpustat_partitions_by_node(pool, cluster);
    uint32_t *new_ids = gpustat_alloc(pool, cluster->node_count, sizeof *new_ids);

    /* The partitions go last: until then they say what is hidden. */
    hide_group_partitions(pool, cluster);
    drop_nodes(pool, cluster, partitions_by_node, new_ids);
    drop_jobs(pool, cluster, new_ids);
    if (cluster->past)
        drop_past_jobs(pool, cluster);
    drop_reservations(cluster, new_ids);
    if (cluster->schedule)
        drop_plan_entries(pool, cluster, new_ids);
    drop_partitions(cluster, new_ids);
}

void gpustat_drop_hidden(struct gpustat_pool *pool, struct gpustat_state *state)
{
    for (size_t i = 0; i < state->cluster_count; i++)
        drop_from_cluster(pool, &state->clusters[i]);

    state->has_hidden = false;
}
