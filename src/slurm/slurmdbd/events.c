#include "events.h"

#include "util/pool.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

/* A cloud node that sleeps is there for the asking. */
static bool is_outage(const slurmdb_event_rec_t *event)
{
    bool has_fault = (event->state & NODE_STATE_BASE) == NODE_STATE_DOWN ||
                     (event->state & (NODE_STATE_DRAIN | NODE_STATE_FAIL));

    return has_fault || !(event->state & NODE_STATE_POWERED_DOWN);
}

static struct gpustat_event_list *list_of_node(struct gpustat_pool *pool,
                                               struct gpustat_events *events, const char *node)
{
    struct gpustat_event_list *list = gpustat_map_get(&events->by_node, gpustat_span_of(node));
    if (list)
        return list;

    list = gpustat_group(pool, &events->of_nodes, sizeof *list, (const char *[3]){node},
                         &(bool){false});
    gpustat_map_put(pool, &events->by_node, gpustat_span_of(node), list);
    return list;
}

static void add_event(const struct gpustat_database *database, const slurmdb_event_rec_t *record,
                      int64_t now)
{
    struct gpustat_pool *pool = database->table->pool;
    const struct gpustat_recorded_cluster *cluster =
        gpustat_recorded_cluster(database, record->cluster);
    bool is_of_node = record->event_type == SLURMDB_EVENT_NODE;

    /* A cluster's event with a state says that slurmctld was away, which took no GPU from a job. */
    if (!cluster || (!is_of_node && record->state != 0))
        return;

    struct gpustat_event_list *list = is_of_node
                                          ? list_of_node(pool, cluster->events, record->node_name)
                                          : &cluster->events->of_cluster;

    *GPUSTAT_APPEND(pool, list->at, list->count) = (struct gpustat_event){
        .nodes = gpustat_copy_if_any(pool, is_of_node ? record->node_name : record->cluster_nodes),
        .tres = gpustat_copy_if_any(pool, record->tres_str),
        .start = record->period_start,
        .end = record->period_end ? record->period_end : now,
        .is_outage = is_of_node && is_outage(record),
    };
}

static int earliest_first(const void *first, const void *second)
{
    const slurmdb_event_rec_t *a = *(void *const *)first;
    const slurmdb_event_rec_t *b = *(void *const *)second;

    return gpustat_order(a->period_start, b->period_start);
}

int gpustat_read_events(struct gpustat_database *database, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    struct gpustat_pool *pool = database->table->pool;
    size_t cluster_count = database->table->clusters.count;
    if (cluster_count == 0 || database->recorded->events)
        return 0;

    int64_t now = time(NULL);
    slurmdb_event_cond_t condition = {
        .cluster_list = database->clusters,
        .period_start = gpustat_max(1, database->events_since),
        .period_end = now + 1,
    };
    struct gpustat_events *events = gpustat_alloc(pool, cluster_count, sizeof *events);

    gpustat_begin_query(database);
    void *list = api->slurmdb_events_get(database->connection, &condition);
    if (!list && errno != ESLURM_ACCESS_DENIED)
        return gpustat_fail_to_ask(database, error);

    for (size_t i = 0; i < cluster_count; i++) {
        events[i].are_private = !list;
        database->recorded[i].events = &events[i];
    }

    struct gpustat_items records = gpustat_items_of(database->slurm, pool, list);
    if (records.count > 1)
        qsort(records.at, records.count, sizeof(void *), earliest_first);
    for (size_t i = 0; i < records.count; i++)
        add_event(database, records.at[i], now);

    if (list)
        api->slurm_list_destroy(list);
    return 0;
}

struct gpustat_event *gpustat_event_from(const struct gpustat_event_list *list, int64_t time)
{
    size_t low = 0;
    size_t high = list ? list->count : 0;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->at[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return list && low < list->count ? &list->at[low] : NULL;
}
