/* The types of past GPUs, inferred where accounting does not name them. */
#include "acct/usage_report.h"
#include "cluster/gpu_model.h"
#include "cluster/gpu_nodes.h"
#include "cluster/gres.h"
#include "events.h"
#include "util/hostlist.h"
#include "util/pool.h"

#include <errno.h>

/* A cluster's nodes of today. */
struct gpustat_hardware {
    struct gpustat_map nodes; /* of struct gpustat_gpu_mix */
    bool is_all_untyped;
};

/* The GPUs that some nodes had, of the types that accounting does not name. */
struct gpustat_inference {
    struct gpustat_gpu_mix types;
    bool lacks_nodes;   /* which are gone, or have other GPUs now */
    int64_t their_gpus; /* as far as the events tell */
    bool lacks_count;   /* of a node that is gone */

    /* Of the event of the cluster. */
    struct gpustat_gpu_mix named;
    int64_t end;
    int64_t surplus; /* GPUs that its nodes have lost since, and the events do not say which */
};

static void add_node(struct gpustat_pool *pool, struct gpustat_hardware *hardware,
                     const node_info_t *record)
{
    if (!record->name)
        return;

    struct gpustat_gpu_mix *gpus = gpustat_alloc(pool, 1, sizeof *gpus);
    struct gpustat_span rest = gpustat_span_of(record->gres);
    for (struct gpustat_gres entry; gpustat_gres_next(&rest, &entry) > 0;) {
        if (entry.kind != GPUSTAT_GRES_GPU)
            continue;

        const char *type = gpustat_copy(pool, entry.type.at, entry.type.length);
        if (!*type)
            type = gpustat_model_of_features(record->features, &(struct gpustat_span){0});
        hardware->is_all_untyped &= !type;
        gpustat_add_gpus(
            pool, gpus,
            (struct gpustat_typed_gpus){type ? type : GPUSTAT_UNTYPED, entry.count, type != NULL});
    }
    gpustat_map_put(pool, &hardware->nodes, gpustat_span_of(record->name), gpus);
}

/* `remote` is NULL for the local cluster. */
static int load_nodes(struct gpustat_database *database, slurmdb_cluster_rec_t *remote,
                      struct gpustat_hardware *hardware, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    node_info_msg_t *reply = NULL;
    if (gpustat_turn_to_slurmctld(database->slurm, error) < 0)
        return -1;

    int result = 0;
    *api->working_cluster_rec = remote;
    if (api->slurm_load_node(0, &reply, SHOW_ALL) != 0 && errno != ESLURM_ACCESS_DENIED)
        result = gpustat_slurm_fail(database->slurm, "nodes", error);
    *api->working_cluster_rec = NULL;

    hardware->is_all_untyped = reply != NULL;
    for (size_t i = 0; reply && i < reply->record_count; i++)
        add_node(database->table->pool, hardware, &reply->node_array[i]);
    api->slurm_free_node_info_msg(reply);

    return result < 0 ? -1 : gpustat_turn_to_slurmdbd(database->slurm, error);
}

/* A retired cluster has no nodes, and neither has one whose PrivateData hides them. */
static int read_hardware(struct gpustat_database *database,
                         struct gpustat_recorded_cluster *cluster, struct gpustat_error *error)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    if (cluster->hardware)
        return 0;

    cluster->hardware = gpustat_alloc(database->table->pool, 1, sizeof *cluster->hardware);
    if (gpustat_read_events(database, error) < 0)
        return -1;

    if (gpustat_span_is(gpustat_span_of(api->slurm_conf->cluster_name), cluster->name))
        return load_nodes(database, NULL, cluster->hardware, error);
    if (!cluster->is_registered)
        return 0;

    gpustat_begin_query(database);
    void *list = api->slurmdb_get_info_cluster((char *)cluster->name);
    struct gpustat_items remotes = gpustat_items_of(database->slurm, database->table->pool, list);
    int result = remotes.count ? load_nodes(database, remotes.at[0], cluster->hardware, error)
                               : gpustat_fail_to_ask(database, error);
    if (list)
        api->slurm_list_destroy(list);
    return result;
}

/* Cards fail, and are mended, one or two at a time. New ones come in another power of two. */
static bool are_same_cards(int64_t then, int64_t now)
{
    return 2 * gpustat_min(then, now) > gpustat_max(then, now);
}

static int64_t unnamed_in(const struct gpustat_database *database, struct gpustat_pool *pool,
                          const struct gpustat_event *event)
{
    struct gpustat_gpu_mix named = gpustat_types_by_ids(pool, &database->tres, event->tres);
    return gpustat_gpus_by_ids(&database->tres, event->tres) - gpustat_gpus_in(&named, NULL);
}

/* A node's GPUs change only with an event of the cluster, so an event of its own within that one
 * says how many it had. A later one can still show a change, but not that there was none. */
static void infer_node(const struct gpustat_database *database, struct gpustat_pool *pool,
                       const struct gpustat_recorded_cluster *cluster, const char *name,
                       int64_t time, struct gpustat_inference *inference)
{
    const struct gpustat_gpu_mix *today =
        gpustat_map_get(&cluster->hardware->nodes, gpustat_span_of(name));
    const struct gpustat_event *event =
        gpustat_event_from(gpustat_map_get(&cluster->events->by_node, gpustat_span_of(name)), time);
    int64_t now = today ? gpustat_gpus_in(today, NULL) : 0;
    int64_t then = event ? gpustat_gpus_by_ids(&database->tres, event->tres) : now;
    bool is_counted = event && (then != now || event->start < inference->end);
    if (is_counted && then == 0)
        return;

    bool has_changed = then != now && (!today || today->count != 1 || !are_same_cards(then, now));
    bool may_have_changed = !is_counted && now && !are_same_cards(now + inference->surplus, now);
    if (!today || has_changed || may_have_changed) {
        inference->lacks_nodes = true;
        inference->lacks_count |= !is_counted;
        inference->their_gpus += is_counted ? unnamed_in(database, pool, event) : 0;
        return;
    }

    for (size_t i = 0; i < today->count; i++) {
        struct gpustat_typed_gpus part = today->at[i];
        part.gpus += then - now;
        if (gpustat_gpus_in(&inference->named, part.type) == 0)
            gpustat_add_gpus(pool, &inference->types, part);
    }
}

static void infer_nodes(const struct gpustat_database *database, struct gpustat_pool *pool,
                        struct gpustat_recorded_gpus gpus, struct gpustat_inference *inference)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_list hosts = {0};
    struct gpustat_error ignored = {0};

    if (gpustat_hostlist_expand(&scratch, gpustat_span_of(gpus.nodes), &hosts, &ignored) < 0 ||
        hosts.count == 0)
        inference->lacks_nodes = inference->lacks_count = true;
    for (size_t i = 0; i < hosts.count; i++)
        infer_node(database, pool, gpus.cluster, hosts.items[i], gpus.time, inference);

    gpustat_error_clear(&ignored);
    gpustat_pool_release(&scratch);
}

/* The GPUs that the cluster has lost after the event, in changes that left it the same nodes. */
static int64_t lost_in_place(const struct gpustat_database *database,
                             const struct gpustat_event_list *events,
                             const struct gpustat_event *event)
{
    struct gpustat_pool scratch = {0};
    int64_t lost = 0;

    for (; event + 1 < events->at + events->count; event++)
        if (gpustat_span_is(gpustat_span_of(event[0].nodes), gpustat_span_of(event[1].nodes).at))
            lost += unnamed_in(database, &scratch, &event[0]) -
                    unnamed_in(database, &scratch, &event[1]);

    gpustat_pool_release(&scratch);
    return lost;
}

/* Holds today's nodes against an event of the cluster, once. */
static const struct gpustat_inference *inference_for(const struct gpustat_database *database,
                                                     struct gpustat_recorded_cluster *cluster,
                                                     struct gpustat_event *event)
{
    struct gpustat_pool *pool = database->table->pool;
    if (event->inference)
        return event->inference;

    struct gpustat_inference *inference = event->inference =
        gpustat_alloc(pool, 1, sizeof *inference);

    struct gpustat_recorded_gpus gpus = {cluster, event->nodes, event->tres, event->start};
    inference->named = gpustat_types_by_ids(pool, &database->tres, event->tres);
    inference->end = event->end;
    infer_nodes(database, pool, gpus, inference);

    int64_t surplus = unnamed_in(database, pool, event) - inference->their_gpus -
                      gpustat_gpus_in(&inference->types, NULL);
    if (inference->lacks_count)
        surplus =
            gpustat_min(surplus, lost_in_place(database, &cluster->events->of_cluster, event));

    if (surplus) {
        *inference = (struct gpustat_inference){
            .named = inference->named, .end = event->end, .surplus = surplus};
        infer_nodes(database, pool, gpus, inference);
    }
    return inference;
}

static void add_unknown(struct gpustat_pool *pool, const struct gpustat_recorded_cluster *cluster,
                        struct gpustat_gpu_mix *mix, int64_t gpus)
{
    if (gpus > 0 && !cluster->hardware->is_all_untyped)
        gpustat_add_gpus(pool, mix,
                         (struct gpustat_typed_gpus){.type = GPUSTAT_UNKNOWN_TYPE, .gpus = gpus});
}

static void add_all(struct gpustat_pool *pool, struct gpustat_gpu_mix *mix,
                    const struct gpustat_gpu_mix *more)
{
    for (size_t i = 0; i < more->count; i++)
        gpustat_add_gpus(pool, mix, more->at[i]);
}

/* Sets `mix` to the types that are named. Returns how many GPUs are left to infer, or -1. */
static int64_t find_named(struct gpustat_database *database, struct gpustat_pool *pool,
                          struct gpustat_recorded_gpus gpus, struct gpustat_gpu_mix *mix,
                          struct gpustat_error *error)
{
    *mix = gpustat_types_by_ids(pool, &database->tres, gpus.tres);
    int64_t unnamed = gpustat_gpus_by_ids(&database->tres, gpus.tres) - gpustat_gpus_in(mix, NULL);
    if (unnamed <= 0 || !gpus.cluster || !gpustat_needs_types(database->table))
        return 0;

    return read_hardware(database, gpus.cluster, error) < 0 ? -1 : unnamed;
}

int gpustat_find_types(struct gpustat_database *database, struct gpustat_pool *scratch,
                       struct gpustat_recorded_gpus gpus, struct gpustat_gpu_mix *mix,
                       struct gpustat_error *error)
{
    int64_t unnamed = find_named(database, scratch, gpus, mix, error);
    if (unnamed <= 0)
        return (int)unnamed;

    /* An event that begins later stands in for those that were purged, but names no type for them.
     */
    struct gpustat_event *event = gpustat_event_from(&gpus.cluster->events->of_cluster, gpus.time);
    const struct gpustat_inference *whole =
        event ? inference_for(database, gpus.cluster, event) : NULL;
    bool is_within = whole && event->start <= gpus.time;

    struct gpustat_inference own = {.named = is_within ? whole->named : *mix,
                                    .end = whole ? whole->end : 0,
                                    .surplus = whole ? whole->surplus : 0};
    if (is_within)
        gpus.time = event->start;
    if (!gpus.nodes && is_within)
        own = *whole;
    else
        infer_nodes(database, scratch, gpus, &own);

    /* Of several types, only the count can tell how many of each there were. */
    bool is_sound = !own.lacks_nodes && own.types.count;
    if (is_sound && own.types.count == 1)
        gpustat_add_gpus(
            scratch, mix,
            (struct gpustat_typed_gpus){own.types.at->type, unnamed, own.types.at->is_inferred});
    else if (is_sound && gpus.nodes && gpustat_gpus_in(&own.types, NULL) == unnamed)
        add_all(scratch, mix, &own.types);
    else if (!is_sound || !gpus.nodes)
        add_unknown(scratch, gpus.cluster, mix, unnamed);
    return 0;
}

int gpustat_find_cluster_types(struct gpustat_database *database,
                               struct gpustat_recorded_cluster *cluster,
                               struct gpustat_event *event, struct gpustat_gpu_mix *mix,
                               int64_t *surplus, struct gpustat_error *error)
{
    struct gpustat_pool *pool = database->table->pool;
    int64_t unnamed = find_named(
        database, pool, (struct gpustat_recorded_gpus){.cluster = cluster, .tres = event->tres},
        mix, error);
    *surplus = 0;
    if (unnamed <= 0)
        return (int)unnamed;

    const struct gpustat_inference *inference = inference_for(database, cluster, event);

    add_all(pool, mix, &inference->types);
    *surplus = inference->types.count ? inference->surplus : 0;
    unnamed -= gpustat_gpus_in(&inference->types, NULL) + *surplus;

    /* With one type there is no doubt whose they were. */
    if (*surplus && inference->types.count == 1 && !inference->lacks_nodes) {
        mix->at[mix->count - 1].gpus += *surplus;
        *surplus = 0;
    }

    add_unknown(pool, cluster, mix, unnamed);
    return 0;
}
