/* The site as slurmdbd remembers it: its accounts, its GPUs and their outages. */
#include "acct/usage_report.h"
#include "acct/usage_table.h"
#include "database.h"
#include "events.h"

#include <errno.h>

int gpustat_read_account_tree(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_usage_table *table = database->table;

    /* An account's own association is the one without a user. */
    slurmdb_assoc_cond_t condition = {.cluster_list = database->clusters};
    gpustat_ask_for_bare_associations(&condition);
    condition.user_list = api->slurm_list_create(NULL);
    api->slurm_list_append(condition.user_list, (char[]){""});

    gpustat_begin_query(database);
    void *list = api->slurmdb_associations_get(database->connection, &condition);
    int result = list || errno == ESLURM_ACCESS_DENIED ? 0 : gpustat_fail_to_ask(database, error);
    api->slurm_list_destroy(condition.user_list);

    struct gpustat_items records = gpustat_items_of(database->slurm, table->pool, list);
    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_assoc_rec_t *record = records.at[i];
        if (gpustat_span_of(record->user).length == 0)
            gpustat_add_account(table->pool, &table->usage_report->accounts, record->cluster,
                                record->acct, record->parent_acct);
    }
    if (list)
        api->slurm_list_destroy(list);
    return result;
}

/* `gpus_event` has all the GPUs, of which those outside `mix` are untyped. */
static void add_by_type(struct gpustat_usage_table *table, struct gpustat_node_event gpus_event,
                        const struct gpustat_gpu_mix *mix)
{
    gpus_event.gpus -= gpustat_gpus_in(mix, NULL);
    gpustat_add_node_event(table, gpus_event);

    for (size_t i = 0; i < mix->count; i++) {
        gpus_event.type = mix->at[i].type;
        gpus_event.gpus = mix->at[i].gpus;
        gpus_event.is_inferred = mix->at[i].is_inferred;
        gpustat_add_node_event(table, gpus_event);
    }
}

static int add_size(struct gpustat_database *database, struct gpustat_recorded_cluster *cluster,
                    struct gpustat_event *event, struct gpustat_error *error)
{
    struct gpustat_capacity *capacity = &database->table->usage_report->capacity;
    if (!capacity->is_known || event->start < capacity->recorded_since) {
        capacity->is_known = true;
        capacity->recorded_since = event->start;
    }
    if (event->start >= database->until)
        return 0;

    struct gpustat_gpu_mix mix;
    struct gpustat_node_event gpus_event = {cluster->name, .start = event->start,
                                            .end = event->end};
    if (gpustat_find_cluster_types(database, cluster, event, &mix, &gpus_event.gpus, error) < 0)
        return -1;

    gpus_event.is_vague = gpus_event.gpus != 0;
    gpustat_add_node_event(database->table, gpus_event);

    gpus_event.is_vague = false;
    gpus_event.gpus = gpustat_gpus_by_ids(&database->tres, event->tres) - gpus_event.gpus;
    add_by_type(database->table, gpus_event, &mix);
    return 0;
}

static int add_outage(struct gpustat_database *database, struct gpustat_recorded_cluster *cluster,
                      const struct gpustat_event *event, struct gpustat_error *error)
{
    if (!event->is_outage || event->start >= database->until)
        return 0;

    struct gpustat_pool scratch = {0};
    struct gpustat_gpu_mix mix;
    struct gpustat_recorded_gpus gpus = {cluster, event->nodes, event->tres,
                                         gpustat_max(event->start, database->since)};
    struct gpustat_node_event gpus_event = {
        cluster->name, NULL,       gpustat_gpus_by_ids(&database->tres, event->tres),
        event->start,  event->end, .is_down = true};

    int result = gpustat_find_types(database, &scratch, gpus, &mix, error);
    if (result == 0)
        add_by_type(database->table, gpus_event, &mix);

    gpustat_pool_release(&scratch);
    return result;
}

static int add_events(struct gpustat_database *database, struct gpustat_recorded_cluster *cluster,
                      struct gpustat_error *error)
{
    const struct gpustat_events *events = cluster->events;

    for (size_t i = 0; i < events->of_cluster.count; i++)
        if (add_size(database, cluster, &events->of_cluster.at[i], error) < 0)
            return -1;

    for (size_t n = 0; n < events->of_nodes.count; n++) {
        const struct gpustat_event_list *list = events->of_nodes.items[n];
        for (size_t i = 0; i < list->count; i++)
            if (add_outage(database, cluster, &list->at[i], error) < 0)
                return -1;
    }
    return 0;
}

int gpustat_read_capacity(struct gpustat_database *database, struct gpustat_list *warnings,
                          struct gpustat_error *error)
{
    struct gpustat_usage_table *table = database->table;
    struct gpustat_capacity *capacity = &table->usage_report->capacity;
    if (gpustat_read_events(database, error) < 0)
        return -1;

    /* The cluster's event stays for as long as it lasts, while its nodes' go. */
    capacity->outages_since = database->conf.event_cutoff;
    for (size_t i = 0; i < table->clusters.count; i++) {
        capacity->is_explained |= database->recorded[i].events->are_private;
        if (add_events(database, &database->recorded[i], error) < 0)
            return -1;
    }

    if (capacity->is_explained)
        gpustat_warn(table->pool, warnings, "PrivateData=events hides the capacity from you");
    return 0;
}

int gpustat_read_offer(struct gpustat_database *database, struct gpustat_error *error)
{
    struct gpustat_usage_table *table = database->table;
    bool may_advise = (table->query->by & GPUSTAT_BY_JOB) && table->has_summaries;
    if (table->clusters.count != 1 || !may_advise)
        return 0;
    if (gpustat_read_events(database, error) < 0)
        return -1;

    const struct gpustat_event_list *events = &database->recorded->events->of_cluster;
    struct gpustat_gpu_mix mix = {0};
    if (events->count &&
        gpustat_find_cluster_types(database, database->recorded, &events->at[events->count - 1],
                                   &mix, &(int64_t){0}, error) < 0)
        return -1;

    table->usage_report->knows_offer = events->count > 0;
    for (size_t i = 0; i < mix.count; i++)
        gpustat_usage_type_named(table, mix.at[i].type)->is_offered = true;
    return 0;
}
