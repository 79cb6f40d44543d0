/* Small questions about a cluster's records. */
#include "cluster.h"

#include "lookup.h"
#include "schedule.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A node has many flags and gets one word: that of the first row that it has the flag for. NULL
 * means that the flag is not worth a word on a node that runs jobs. */
static const struct {
    int64_t flag;
    const char *if_busy;
    const char *if_idle;
} state_words[] = {
    {GPUSTAT_NODE_INVALID, "invalid", "invalid"},
    {GPUSTAT_NODE_REBOOTING, "rebooting", "rebooting"},
    {GPUSTAT_NODE_DOWN, "down", "down"},
    {GPUSTAT_NODE_DRAIN, "draining", "drained"},
    {GPUSTAT_NODE_FAILING, "failing", "failing"},
    {GPUSTAT_NODE_UNREGISTERED, "unknown", "unknown"},
    {GPUSTAT_NODE_NOT_RESPONDING, "not_responding", "not_responding"},
    {GPUSTAT_NODE_MAINTENANCE, "maint", "maint"},
    {GPUSTAT_NODE_POWERING_DOWN, "powering_down", "powering_down"},
    {GPUSTAT_NODE_EXTERNAL, "external", "external"},
    {GPUSTAT_NODE_NOT_UNDERSTOOD, "not_understood", "not_understood"},
    {GPUSTAT_NODE_COMPLETING, "completing", "completing"},
    {GPUSTAT_NODE_POWERING_UP, "powering_up", "powering_up"},
    /* Slurm gives the job its node a moment before it starts the boot. */
    {GPUSTAT_NODE_POWERED_DOWN, "powering_up", "powered_down"},
    {GPUSTAT_NODE_BLOCKED, NULL, "blocked"},
    {GPUSTAT_NODE_RESERVED, NULL, "reserved"},
    {GPUSTAT_NODE_PLANNED, NULL, "planned"},
};

int64_t gpustat_version_of(const struct gpustat_cluster *cluster)
{
    struct gpustat_span rest = gpustat_span_of(cluster->slurm_version);
    int64_t parts[3] = {0};

    for (size_t i = 0; i < GPUSTAT_COUNT(parts); i++)
        if (!gpustat_span_digits(&rest, &parts[i]) || !gpustat_span_skip(&rest, "."))
            break;
    return GPUSTAT_SLURM_VERSION(gpustat_min(parts[0], UINT8_MAX), gpustat_min(parts[1], UINT8_MAX),
                                 gpustat_min(parts[2], UINT8_MAX));
}

bool gpustat_runs_at_least(const struct gpustat_cluster *cluster, int year, int month)
{
    return gpustat_version_of(cluster) >= GPUSTAT_SLURM_VERSION(year, month, 0);
}

static int compare_ids(const void *a, const void *b)
{
    return gpustat_order(*(const uint32_t *)a, *(const uint32_t *)b);
}

void gpustat_sort_ids(struct gpustat_ids *ids)
{
    if (ids->count > 1)
        qsort(ids->at, ids->count, sizeof *ids->at, compare_ids);
}

bool gpustat_ids_have(const struct gpustat_ids *ids, uint32_t id)
{
    if (ids->count == 0 || id < ids->at[0] || id > ids->at[ids->count - 1])
        return false;

    /* Most are one range. */
    return (id - ids->at[0] < ids->count && ids->at[id - ids->at[0]] == id) ||
           bsearch(&id, ids->at, ids->count, sizeof id, compare_ids);
}

void gpustat_ids_add(struct gpustat_pool *pool, struct gpustat_ids *ids, size_t id)
{
    *GPUSTAT_APPEND(pool, ids->at, ids->count) = (uint32_t)id;
}

const char *gpustat_job_name(struct gpustat_pool *pool, const struct gpustat_job *job)
{
    /* The tasks of an array that still wait are one record, which has no task number. */
    if (job->array_id && job->array_task >= 0)
        return gpustat_print(pool, "%" PRId64 "_%" PRId64, job->array_id, job->array_task);

    if (job->het_id)
        return gpustat_print(pool, "%" PRId64 "+%" PRId64, job->het_id, job->het_offset);
    return gpustat_print(pool, "%" PRId64, job->id);
}

/* NULL if none of the node's flags has a word. */
static const char *word_for_flags(const struct gpustat_node *node)
{
    if (node->flags == 0)
        return NULL;

    for (size_t i = 0; i < GPUSTAT_COUNT(state_words); i++) {
        const char *word = node->cpus_used ? state_words[i].if_busy : state_words[i].if_idle;
        if (word && (node->flags & state_words[i].flag))
            return word;
    }
    return NULL;
}

const char *gpustat_node_state(const struct gpustat_node *node)
{
    const char *word = word_for_flags(node);
    if (word)
        return word;

    if (node->cpus_used == 0)
        return "idle";
    if (node->cpus_used < node->cpus)
        return "mixed";
    return "allocated";
}

struct gpustat_ids *gpustat_partitions_by_node(struct gpustat_pool *pool,
                                               const struct gpustat_cluster *cluster)
{
    struct gpustat_ids *by_node = gpustat_alloc(pool, cluster->node_count, sizeof *by_node);
    size_t total = 0;

    /* Lists that grow by doubling would take up to four times the room. */
    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_ids *members = &cluster->partitions[p].nodes;
        for (size_t i = 0; i < members->count; i++)
            by_node[members->at[i]].count++;
        total += members->count;
    }

    uint32_t *room = gpustat_alloc(pool, total, sizeof *room);

    for (size_t n = 0; n < cluster->node_count; n++) {
        size_t count = by_node[n].count;
        by_node[n] = (struct gpustat_ids){.at = room};
        room += count;
    }

    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct gpustat_ids *members = &cluster->partitions[p].nodes;
        for (size_t i = 0; i < members->count; i++) {
            struct gpustat_ids *partitions = &by_node[members->at[i]];
            partitions->at[partitions->count++] = (uint32_t)p;
        }
    }
    return by_node;
}

bool gpustat_allows_all(const char *allow)
{
    return !allow || !*allow || strcmp(allow, "ALL") == 0;
}

bool gpustat_is_admitted(const struct gpustat_list *names, const char *allow, const char *deny)
{
    /* An Allow list, where there is one, replaces the Deny list. */
    if (!gpustat_allows_all(allow))
        return gpustat_commas_have_any(allow, names);

    return !gpustat_commas_have_any(deny, names);
}

bool gpustat_plan_matters(const struct gpustat_cluster *cluster)
{
    /* Slurm flags every idle node that the plan takes. */
    for (size_t n = 0; n < cluster->node_count; n++) {
        const struct gpustat_node *node = &cluster->nodes[n];
        bool is_partly_used = node->cpus_used && node->cpus_used < node->cpus;

        if ((is_partly_used || (node->flags & GPUSTAT_NODE_PLANNED)) && node->gres &&
            strstr(node->gres, "gpu"))
            return true;
    }
    return false;
}

void gpustat_mark_planned_nodes(struct gpustat_cluster *cluster)
{
    const struct gpustat_schedule *schedule = cluster->schedule;

    for (size_t c = 0; c < schedule->plan_entry_count; c++) {
        const struct gpustat_plan_entry *plan_entry = &schedule->plan_entries[c];

        for (size_t i = 0;
             (plan_entry->flags & GPUSTAT_PLAN_BACKFILL) && i < plan_entry->nodes.count; i++) {
            struct gpustat_node *node = &cluster->nodes[plan_entry->nodes.at[i]];
            if (node->planned_from == 0 || plan_entry->start < node->planned_from)
                node->planned_from = plan_entry->start;
        }
    }
}

void gpustat_borrow_plan(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                         const struct gpustat_cluster *lender)
{
    struct gpustat_schedule *schedule = cluster->schedule;
    struct gpustat_map nodes = gpustat_index_nodes(pool, cluster);

    schedule->plan_entry_count = 0;
    schedule->flags &= ~(int64_t)GPUSTAT_PLAN_HIDDEN;

    for (size_t c = 0; c < lender->schedule->plan_entry_count; c++) {
        struct gpustat_plan_entry plan_entry = lender->schedule->plan_entries[c];
        const struct gpustat_ids theirs = plan_entry.nodes;

        /* The snapshot may number its nodes differently. */
        plan_entry.nodes = (struct gpustat_ids){0};
        for (size_t i = 0; i < theirs.count; i++) {
            const struct gpustat_node *node =
                gpustat_map_get(&nodes, gpustat_span_of(lender->nodes[theirs.at[i]].name));
            if (node)
                gpustat_ids_add(pool, &plan_entry.nodes, (size_t)(node - cluster->nodes));
        }

        *GPUSTAT_APPEND(pool, schedule->plan_entries, schedule->plan_entry_count) = plan_entry;
    }
    gpustat_mark_planned_nodes(cluster);
}
