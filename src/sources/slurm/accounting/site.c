#include "site.h"

#include "hardware.h"
#include "model/usage/study.h"

#include <errno.h>
#include <time.h>

int gpustat_read_account_tree(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_ledger *ledger = database->ledger;

    /* An account's own association is the one without a user. */
    slurmdb_assoc_cond_t condition = {.cluster_list = database->clusters};
    gpustat_ask_for_bare_associations(&condition);
    condition.user_list = api->slurm_list_create(NULL);
    api->slurm_list_append(condition.user_list, (char[]){""});

    void *list = api->slurmdb_associations_get(database->connection, &condition);
    int result = list || errno == ESLURM_ACCESS_DENIED ? 0 : gpustat_fail_to_ask(database, error);
    api->slurm_list_destroy(condition.user_list);

    struct gpustat_items records = gpustat_items_of(database->slurm, ledger->pool, list);
    for (size_t i = 0; i < records.count; i++) {
        const slurmdb_assoc_rec_t *record = records.at[i];
        if (gpustat_span_of(record->user).length == 0)
            gpustat_add_account(ledger->pool, &ledger->study->accounts, record->cluster,
                                record->acct, record->parent_acct);
    }
    if (list)
        api->slurm_list_destroy(list);
    return result;
}

/* A cloud node that sleeps is there for the asking. */
static bool is_outage(const slurmdb_event_rec_t *event)
{
    bool has_fault = (event->state & NODE_STATE_BASE) == NODE_STATE_DOWN ||
                     (event->state & (NODE_STATE_DRAIN | NODE_STATE_FAIL));

    return has_fault || !(event->state & NODE_STATE_POWERED_DOWN);
}

static void add_event(struct gpustat_database *database, struct gpustat_pool *scratch,
                      const slurmdb_event_rec_t *event)
{
    struct gpustat_ledger *ledger = database->ledger;
    struct gpustat_spell spell = {
        .cluster = event->cluster,
        .start = event->period_start,
        .end = event->period_end ? event->period_end : time(NULL),
        .is_down = event->event_type == SLURMDB_EVENT_NODE,
    };

    /* A cluster's event with a state says that slurmctld was away, which took no GPU from a job. */
    if (spell.is_down ? !is_outage(event) : event->state != 0)
        return;

    struct gpustat_capacity *capacity = &ledger->study->capacity;
    if (!spell.is_down && (!capacity->is_known || spell.start < capacity->recorded_since)) {
        capacity->is_known = true;
        capacity->recorded_since = spell.start;
    }

    const char *nodes = spell.is_down ? event->node_name : event->cluster_nodes;
    struct gpustat_recorded_gpus gpus = {event->cluster, nodes, event->tres_str, true};
    struct gpustat_gpu_mix mix = gpustat_find_types(database, scratch, gpus);
    int64_t untyped =
        gpustat_gpus_by_ids(&database->tres, event->tres_str) - gpustat_gpus_in(&mix, NULL);

    for (size_t i = 0; i <= mix.count; i++) {
        spell.type = i < mix.count ? mix.at[i].type : NULL;
        spell.gpus = i < mix.count ? mix.at[i].gpus : untyped;
        gpustat_add_spell(ledger, spell);
    }
}

int gpustat_read_capacity(struct gpustat_database *database, struct gpustat_list *warnings,
                          struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_ledger *ledger = database->ledger;
    slurmdb_event_cond_t condition = {
        .cluster_list = database->clusters,
        .period_start = gpustat_read_since(ledger),
        .period_end = ledger->query->until,
    };

    void *list = api->slurmdb_events_get(database->connection, &condition);
    if (!list && errno != ESLURM_ACCESS_DENIED)
        return gpustat_fail_to_ask(database, error);
    if (!list) {
        gpustat_warn(ledger->pool, warnings, "PrivateData=events hides the capacity from you");
        ledger->study->capacity.is_explained = true;
        return 0;
    }

    struct gpustat_items events = gpustat_items_of(database->slurm, ledger->pool, list);
    for (size_t i = 0; i < events.count; i++) {
        struct gpustat_pool scratch = {0};
        add_event(database, &scratch, events.at[i]);
        ledger->pool->failed |= scratch.failed;
        gpustat_pool_release(&scratch);
    }

    api->slurm_list_destroy(list);
    return 0;
}
