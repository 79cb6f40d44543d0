/* Finds a job's kinds of GPU from its typed TRES or, failing those, from what its nodes have now.
 */
#include "gpuutil_hardware.h"

#include "base/copy.h"
#include "gpustat/gpu_model.h"
#include "gpustat/gres.h"
#include "gpustat/hostlist.h"

#include <string.h>

/* Short, since the report can do without the controller. */
#define NODE_TIMEOUT_SECONDS 2

/* The high byte of a protocol version, which rises with each major release. */
#define PROTOCOL_23_11 40
#define PROTOCOL_24_05 41

/* The search for one job's hardware. */
struct search {
    struct gpustat_hardware_finder *finder;
    struct gpustat_pool *scratch;
    const slurmdb_job_rec_t *job;
    struct gpustat_job_hardware found;
};

void gpustat_note_cluster_release(struct gpustat_hardware_finder *finder,
                                  const slurmdb_cluster_rec_t *cluster)
{
    uint16_t *version = gpustat_alloc(finder->pool, 1, sizeof *version);
    if (!version)
        return;

    *version = cluster->rpc_version;
    gpustat_map_put(finder->pool, &finder->protocols, gpustat_span_of(cluster->name), version);
}

/* 0 if it is not known. */
static int protocol_of(const struct gpustat_hardware_finder *finder, const char *cluster)
{
    const uint16_t *version = gpustat_map_get(&finder->protocols, gpustat_span_of(cluster));
    if (!version)
        return 0;
    return *version >> 8;
}

/* Leaves the map of nodes empty if the controller does not answer. */
static void load_nodes(struct gpustat_hardware_finder *finder)
{
    const struct gpustat_slurm_api *api = &finder->slurm->api;
    node_info_msg_t *reply = NULL;

    uint16_t usual_timeout = api->slurm_conf->msg_timeout;
    api->slurm_conf->msg_timeout = NODE_TIMEOUT_SECONDS;
    int result = api->slurm_load_node(0, &reply, SHOW_ALL);
    api->slurm_conf->msg_timeout = usual_timeout;
    if (result != 0 || !reply)
        return;

    finder->node_reply = reply;
    for (size_t i = 0; i < reply->record_count; i++) {
        const node_info_t *node = &reply->node_array[i];
        gpustat_map_put(finder->pool, &finder->nodes, gpustat_span_of(node->name), node);
    }
}

/* The database does not say which GPUs a node has. The local controller does, if it is up. */
static const node_info_t *find_node(struct gpustat_hardware_finder *finder, const char *cluster,
                                    const char *name)
{
    const char *local_cluster = finder->slurm->api.slurm_conf->cluster_name;
    if (!gpustat_span_is(gpustat_span_of(cluster), local_cluster))
        return NULL;

    if (!finder->asked_for_nodes) {
        finder->asked_for_nodes = true;
        load_nodes(finder);
    }
    return gpustat_map_get(&finder->nodes, gpustat_span_of(name));
}

/* NULL when memory runs out. */
static struct gpustat_gpu_kind *kind_named(struct gpustat_hardware_finder *finder,
                                           const char *cluster, const char *name)
{
    const char *key[3] = {cluster, name};
    bool added = false;
    struct gpustat_gpu_kind *kind =
        gpustat_group(finder->pool, &finder->kinds, sizeof *kind, key, &added);

    if (kind && added)
        kind->name = gpustat_copy_of(finder->pool, name);
    return kind;
}

static void add_kind(struct search *search, const char *name)
{
    struct gpustat_job_hardware *found = &search->found;
    struct gpustat_gpu_kind *kind = kind_named(search->finder, search->job->cluster, name);
    if (!kind)
        return;

    /* Nodes of one type come in a row, and a repeat further apart does no harm. */
    if (found->kind_count && found->kinds[found->kind_count - 1] == kind)
        return;

    struct gpustat_gpu_kind **slot =
        GPUSTAT_APPEND(search->scratch, found->kinds, found->kind_count);
    if (slot)
        *slot = kind;
}

static void add_type(struct search *search, const char *type)
{
    if (gpustat_is_mig_type(type))
        search->found.has_mig = true;
    add_kind(search, type);
}

/* Returns how many GPUs the job's typed TRES account for. */
static int64_t add_types_of_tres(struct search *search)
{
    const struct gpustat_tres_ids *tres = search->finder->tres;
    int64_t gpus = 0;

    for (size_t i = 0; i < tres->type_count; i++) {
        int64_t count = gpustat_tres_value(search->job->tres_alloc_str, tres->types[i].id);
        if (count > 0) {
            gpus += count;
            add_type(search, tres->types[i].type);
        }
    }
    return gpus;
}

/* On a node of several types, the job may have had any of them. `node` may be NULL. */
static void add_kinds_of_node(struct search *search, const char *name, const node_info_t *node)
{
    struct gpustat_span rest = gpustat_span_of(node ? node->gres : NULL);
    struct gpustat_gres entry;
    bool has_type = false;

    while (gpustat_gres_next(&rest, &entry) > 0) {
        if (entry.kind != GPUSTAT_GRES_GPU || entry.type.length == 0)
            continue;

        add_type(search, gpustat_copy(search->scratch, entry.type.at, entry.type.length));
        has_type = true;
    }

    if (!has_type)
        add_kind(search, gpustat_print(search->scratch, "those of %s", name));
}

static bool may_run_24_05_0(const node_info_t *node)
{
    return !node || !node->version || strcmp(node->version, "24.05.0") == 0;
}

/* As many as can be read. */
static struct gpustat_list hosts_of(struct gpustat_pool *pool, const slurmdb_job_rec_t *job)
{
    struct gpustat_list hosts = {0};
    struct gpustat_error ignored = {0};

    gpustat_hostlist_expand(pool, gpustat_span_of(job->nodes), &hosts, &ignored);
    gpustat_error_clear(&ignored);
    return hosts;
}

struct gpustat_job_hardware gpustat_find_hardware(struct gpustat_hardware_finder *finder,
                                                  struct gpustat_pool *scratch,
                                                  const slurmdb_job_rec_t *job, int64_t gpus)
{
    struct search search = {.finder = finder, .scratch = scratch, .job = job};
    bool needs_types = add_types_of_tres(&search) < gpus;

    /* 23.11 and 24.05.0 record only the last of several GPUs. The protocol does not tell 24.05.0
     * from the rest of 24.05; the nodes do. */
    bool needs_versions = false;
    if (gpus > 1) {
        int protocol = protocol_of(finder, job->cluster);
        search.found.only_last_gpu_recorded = protocol == PROTOCOL_23_11;
        needs_versions = protocol == PROTOCOL_24_05;
    }
    if (!needs_types && !needs_versions)
        return search.found;

    struct gpustat_list hosts = hosts_of(scratch, job);
    for (size_t i = 0; i < hosts.count; i++) {
        const node_info_t *node = find_node(finder, job->cluster, hosts.items[i]);
        if (needs_versions && may_run_24_05_0(node))
            search.found.only_last_gpu_recorded = true;
        if (needs_types)
            add_kinds_of_node(&search, hosts.items[i], node);
    }
    return search.found;
}

void gpustat_hardware_finder_release(struct gpustat_hardware_finder *finder)
{
    finder->slurm->api.slurm_free_node_info_msg(finder->node_reply);
}
