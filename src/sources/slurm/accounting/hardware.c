#include "hardware.h"

#include "base/hostlist.h"
#include "model/cluster/gpu_memory.h"
#include "model/cluster/gpu_model.h"
#include "model/cluster/gres.h"
#include "model/count/survey.h"
#include "model/usage/peaks.h"
#include "model/usage/study.h"

#include <string.h>

/* Short, since the report can do without the controller. */
#define NODE_TIMEOUT_SECONDS 2

/* The high byte of a protocol version, which rises with each major release. */
#define PROTOCOL_23_11 40
#define PROTOCOL_24_05 41

struct node {
    const node_info_t *record;
    struct gpustat_gpu_mix gpus; /* untyped ones too */
    bool names_types;            /* in its GRES, and not only in its features */
};

void gpustat_note_cluster_release(struct gpustat_database *database,
                                  const slurmdb_cluster_rec_t *cluster)
{
    struct gpustat_pool *pool = database->ledger->pool;
    uint16_t *version = gpustat_alloc(pool, 1, sizeof *version);
    if (!version)
        return;

    *version = cluster->rpc_version;
    gpustat_map_put(pool, &database->protocols, gpustat_span_of(cluster->name), version);
}

/* 0 if it is not known. */
static int protocol_of(const struct gpustat_database *database, const char *cluster)
{
    const uint16_t *version = gpustat_map_get(&database->protocols, gpustat_span_of(cluster));
    if (!version)
        return 0;
    return *version >> 8;
}

static void add_node(struct gpustat_database *database, const node_info_t *record)
{
    struct gpustat_pool *pool = database->ledger->pool;
    struct node *node = gpustat_alloc(pool, 1, sizeof *node);
    if (!node)
        return;
    node->record = record;

    struct gpustat_span rest = gpustat_span_of(record->gres);
    for (struct gpustat_gres entry; gpustat_gres_next(&rest, &entry) > 0;) {
        if (entry.kind != GPUSTAT_GRES_GPU)
            continue;

        const char *type = gpustat_copy(pool, entry.type.at, entry.type.length);
        node->names_types |= *type != '\0';
        if (!*type)
            type = gpustat_model_of_features(record->features, &(struct gpustat_span){0});
        gpustat_add_gpus(pool, &node->gpus, type ? type : GPUSTAT_UNTYPED, entry.count);
    }
    gpustat_map_put(pool, &database->nodes, gpustat_span_of(record->name), node);
}

/* Whether the nodes are known: only the local cluster's are, and only if its controller is up. */
static bool load_nodes(struct gpustat_database *database, const char *cluster)
{
    const struct gpustat_slurm_api *api = &database->slurm->api;
    if (!gpustat_span_is(gpustat_span_of(cluster), api->slurm_conf->cluster_name))
        return false;
    if (database->asked_for_nodes)
        return database->node_reply != NULL;
    database->asked_for_nodes = true;

    node_info_msg_t *reply = NULL;
    uint16_t usual_timeout = api->slurm_conf->msg_timeout;
    api->slurm_conf->msg_timeout = NODE_TIMEOUT_SECONDS;
    int result = api->slurm_load_node(0, &reply, SHOW_ALL);
    api->slurm_conf->msg_timeout = usual_timeout;
    if (result != 0 || !reply)
        return false;

    database->node_reply = reply;
    for (size_t i = 0; i < reply->record_count; i++)
        add_node(database, &reply->node_array[i]);
    return true;
}

/* NULL if it is not known. */
static const struct node *find_node(struct gpustat_database *database, const char *cluster,
                                    const char *name)
{
    if (!load_nodes(database, cluster))
        return NULL;
    return gpustat_map_get(&database->nodes, gpustat_span_of(name));
}

/* As many as can be read. */
static struct gpustat_list hosts_of(struct gpustat_pool *pool, const char *nodes)
{
    struct gpustat_list hosts = {0};
    struct gpustat_error ignored = {0};

    gpustat_hostlist_expand(pool, gpustat_span_of(nodes), &hosts, &ignored);
    gpustat_error_clear(&ignored);
    return hosts;
}

/* The nodes' GPUs of the types that are not `named`. Returns whether all nodes are known. */
static bool count_others(struct gpustat_database *database, struct gpustat_pool *scratch,
                         const struct gpustat_recorded_gpus *gpus,
                         const struct gpustat_gpu_mix *named, struct gpustat_gpu_mix *others)
{
    struct gpustat_list hosts = hosts_of(scratch, gpus->nodes);
    bool knows_all = true;

    for (size_t h = 0; h < hosts.count; h++) {
        const struct node *node = find_node(database, gpus->cluster, hosts.items[h]);
        knows_all &= node != NULL;

        for (size_t t = 0; node && t < node->gpus.count; t++)
            if (gpustat_gpus_in(named, node->gpus.at[t].type) == 0)
                gpustat_add_gpus(scratch, others, node->gpus.at[t].type, node->gpus.at[t].gpus);
    }
    return knows_all;
}

struct gpustat_gpu_mix gpustat_find_types(struct gpustat_database *database,
                                          struct gpustat_pool *scratch,
                                          struct gpustat_recorded_gpus gpus)
{
    struct gpustat_gpu_mix mix = gpustat_types_by_ids(scratch, &database->tres, gpus.tres);
    int64_t unnamed = gpustat_gpus_by_ids(&database->tres, gpus.tres) - gpustat_gpus_in(&mix, NULL);
    if (unnamed <= 0)
        return mix;

    struct gpustat_gpu_mix others = {0};
    bool knows_all = count_others(database, scratch, &gpus, &mix, &others);
    if (knows_all && others.count == 1)
        others.at[0].gpus = unnamed;

    /* Of several types, only the count can tell how many of each there were. */
    int64_t counted = gpustat_gpus_in(&others, NULL);
    bool adds_up = gpus.is_all ? counted <= unnamed : knows_all && counted == unnamed;
    for (size_t i = 0; adds_up && i < others.count; i++)
        gpustat_add_gpus(scratch, &mix, others.at[i].type, others.at[i].gpus);
    return mix;
}

static int64_t card_on(const struct gpustat_database *database, const struct node *node,
                       size_t position)
{
    const char *features = node->gpus.count == 1 ? node->record->features : NULL;

    return gpustat_find_gpu_memory(database->ledger->query->site_types,
                                   node->gpus.at[position].type, features)
        .mib;
}

int64_t gpustat_find_card(struct gpustat_database *database, struct gpustat_pool *scratch,
                          const slurmdb_job_rec_t *job)
{
    struct gpustat_list hosts = hosts_of(scratch, job->nodes);
    int64_t mib = 0;

    for (size_t i = 0; i < hosts.count; i++) {
        const struct node *node = find_node(database, job->cluster, hosts.items[i]);
        int64_t here = node && node->gpus.count == 1 ? card_on(database, node, 0) : 0;
        if (here == 0 || (mib && here != mib))
            return 0;
        mib = here;
    }
    return mib;
}

/* On a node of several types, the job may have had any of them. `node` may be NULL. */
static void add_kinds_of_node(struct gpustat_pool *scratch, struct gpustat_peaks *peaks,
                              const char *name, const struct node *node)
{
    if (!node || !node->names_types) {
        gpustat_list_add(scratch, &peaks->kinds, gpustat_print(scratch, "those of %s", name));
        return;
    }

    for (size_t i = 0; i < node->gpus.count; i++)
        gpustat_add_kind_of_type(scratch, peaks, node->gpus.at[i].type);
}

static bool may_run_24_05_0(const struct node *node)
{
    return !node || !node->record->version || strcmp(node->record->version, "24.05.0") == 0;
}

void gpustat_find_kinds(struct gpustat_database *database, struct gpustat_pool *scratch,
                        const slurmdb_job_rec_t *job, struct gpustat_peaks *peaks)
{
    const struct gpustat_tres_ids *tres = &database->tres;
    struct gpustat_gpu_mix named = gpustat_types_by_ids(scratch, tres, job->tres_alloc_str);
    for (size_t i = 0; i < named.count; i++)
        gpustat_add_kind_of_type(scratch, peaks, named.at[i].type);

    int64_t gpus = gpustat_gpus_by_ids(tres, job->tres_alloc_str);
    bool needs_types = gpustat_gpus_in(&named, NULL) < gpus;

    /* 23.11 and 24.05.0 record only the last of several GPUs. The protocol does not tell 24.05.0
     * from the rest of 24.05; the nodes do. */
    int protocol = gpus > 1 ? protocol_of(database, job->cluster) : 0;
    bool needs_versions = protocol == PROTOCOL_24_05;
    peaks->only_last_gpu_recorded = protocol == PROTOCOL_23_11;
    if (!needs_types && !needs_versions)
        return;

    struct gpustat_list hosts = hosts_of(scratch, job->nodes);
    for (size_t i = 0; i < hosts.count; i++) {
        const struct node *node = find_node(database, job->cluster, hosts.items[i]);
        if (needs_versions && may_run_24_05_0(node))
            peaks->only_last_gpu_recorded = true;
        if (needs_types)
            add_kinds_of_node(scratch, peaks, hosts.items[i], node);
    }
}

void gpustat_note_offer(struct gpustat_database *database)
{
    struct gpustat_ledger *ledger = database->ledger;
    if (ledger->clusters.count != 1 || !load_nodes(database, ledger->clusters.items[0]))
        return;

    ledger->study->knows_offer = true;
    for (size_t n = 0; n < database->node_reply->record_count; n++) {
        const char *name = database->node_reply->node_array[n].name;
        const struct node *node = gpustat_map_get(&database->nodes, gpustat_span_of(name));

        /* A job that asks for the type can get its smallest card. */
        for (size_t t = 0; node && t < node->gpus.count; t++) {
            struct gpustat_studied_type *type = gpustat_study_type(ledger, node->gpus.at[t].type);
            int64_t mib = card_on(database, node, t);
            type->offered_mib = type->is_offered ? gpustat_min(type->offered_mib, mib) : mib;
            type->is_offered = true;
        }
    }
}
