#include "schedule.h"

#include "lookup.h"

#include <string.h>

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

        if (GPUSTAT_APPEND(pool, schedule->plan_entries, schedule->plan_entry_count))
            schedule->plan_entries[schedule->plan_entry_count - 1] = plan_entry;
    }
    gpustat_mark_planned_nodes(cluster);
}
