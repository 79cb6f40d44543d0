/* A job's record as a candidate, so that it is judged like a job that is only asked about. */
#include "cluster/gres.h"
#include "job_queue.h"
#include "limits/limits.h"
#include "util/text.h"

static bool is_given(const char *option)
{
    return option && *option;
}

bool gpustat_is_understood(const struct gpustat_job *job)
{
    struct gpustat_demand demand;

    if (job->other_demand || job->het_id || !gpustat_read_demand(job, &demand) || demand.count > 1)
        return false;
    return !is_given(job->features) || gpustat_constraint_holds(job->features, NULL) >= 0;
}

struct gpustat_ids gpustat_nodes_allowed(const struct gpustat_sched *sched,
                                         const struct gpustat_job *job, struct gpustat_ids nodes)
{
    if (!is_given(job->features) && !is_given(job->required_nodes) &&
        !is_given(job->excluded_nodes))
        return nodes;

    struct gpustat_ids required = gpustat_nodes_named(sched, job->required_nodes);
    struct gpustat_ids excluded = gpustat_nodes_named(sched, job->excluded_nodes);
    gpustat_sort_ids(&required);
    gpustat_sort_ids(&excluded);

    /* A job of more nodes than it names takes the rest from anywhere. */
    bool is_bound = required.count && (int64_t)required.count >= job->node_count;
    struct gpustat_ids allowed = {0};

    for (size_t i = 0; i < nodes.count; i++) {
        uint32_t id = nodes.at[i];
        if ((is_bound && !gpustat_ids_have(&required, id)) || gpustat_ids_have(&excluded, id))
            continue;
        if (!is_given(job->features) ||
            gpustat_constraint_holds(job->features, sched->cluster->nodes[id].features) != 0)
            gpustat_ids_add(sched->cache->pool, &allowed, id);
    }
    return allowed;
}

/* NULL for any. No node has the one that stands for a name that is not known. */
static const struct gpustat_type *type_named(const struct gpustat_gpu_nodes *gpu_nodes,
                                             struct gpustat_span name)
{
    static const struct gpustat_type unknown = {.name = GPUSTAT_UNKNOWN_TYPE, .index = SIZE_MAX};

    for (size_t t = 0; name.length && t < gpu_nodes->types.count; t++) {
        const struct gpustat_type *type = gpu_nodes->types.items[t];
        if (!type->untyped && gpustat_span_is_nocase(name, type->name))
            return type;
    }
    return name.length ? &unknown : NULL;
}

static struct gpustat_ids nodes_for(const struct gpustat_sched *sched,
                                    const struct gpustat_candidate *candidate)
{
    const struct gpustat_job *job = candidate->job;
    const struct gpustat_ids *members = &candidate->partition->nodes;
    bool needs_gpus = candidate->request.gpus > 0;

    const int64_t numbers[] = {needs_gpus, job->required_nodes ? job->node_count : 0};
    const char *const texts[] = {candidate->partition->name,
                                 candidate->type ? candidate->type->name : NULL, job->features,
                                 job->required_nodes, job->excluded_nodes};
    struct gpustat_buffer key = {0};
    gpustat_put_key(&key, numbers, GPUSTAT_COUNT(numbers), texts, GPUSTAT_COUNT(texts));

    bool is_new = false;
    struct gpustat_ids *nodes = gpustat_cached(sched, &sched->cache->node_sets,
                                               gpustat_buffer_span(&key), sizeof *nodes, &is_new);
    gpustat_buffer_release(&key);
    if (!is_new)
        return *nodes;

    for (size_t i = 0; i < members->count; i++) {
        const struct gpustat_gpu_node *node = sched->nodes[members->at[i]].node;
        if (!needs_gpus || (candidate->type ? gpustat_gres_of(node, candidate->type) != NULL
                                            : node->gres_count > 0))
            gpustat_ids_add(sched->cache->pool, nodes, members->at[i]);
    }
    *nodes = gpustat_nodes_allowed(sched, job, *nodes);
    return *nodes;
}

/* Where the GPUs or CPUs do not divide evenly, each node is taken to need the larger part. */
static void read_sizes(const struct gpustat_sched *sched, struct gpustat_candidate *candidate)
{
    const struct gpustat_job *job = candidate->job;
    struct gpustat_request *request = &candidate->request;
    struct gpustat_demand demand;
    int64_t gpus = 0;

    if (job->nodes.count) {
        gpus = gpustat_amount_held(job, "gres/gpu");
        const struct gpustat_gpu_node *first = sched->nodes[job->nodes.at[0]].node;
        candidate->type = first->gres_count == 1 ? first->gres_list->type : NULL;
    } else if (gpustat_read_demand(job, &demand)) {
        gpus = gpustat_gpus_demanded(&demand);
        candidate->type = demand.count == 1 ? type_named(sched->gpu_nodes, demand.at->type) : NULL;
    }

    request->nodes = gpustat_max(gpustat_max(job->node_count, (int64_t)job->nodes.count), 1);
    request->gpus = gpustat_min(gpustat_divide_up(gpus, request->nodes), UINT16_MAX);

    int64_t cpus = gpustat_max(job->cpus_per_node, gpustat_divide_up(job->cpus, request->nodes));
    cpus = gpustat_min(gpustat_max(cpus, job->cpus_per_gpu * request->gpus), INT32_MAX);
    request->cpus = cpus > 1 ? cpus : 0;
    request->mem_mib = job->mem_mib;
    request->mem_per_cpu_mib = job->mem_per_cpu_mib;
    request->mem_per_gpu_mib = job->mem_per_gpu_mib;
    request->exclusive = job->exclusive;
}

const struct gpustat_candidate *gpustat_read_candidate(const struct gpustat_sched *sched,
                                                       const struct gpustat_job *job,
                                                       const struct gpustat_partition *partition,
                                                       const struct gpustat_reservation *magnet)
{
    struct gpustat_candidate read = {
        .request = {.user = job->user,
                    .uid = job->uid,
                    .account = job->account,
                    .qos = job->qos,
                    .seconds = job->seconds,
                    .reservation = magnet ? magnet->name : job->reservation,
                    .is_submitted = true},
        .partition = partition,
        .job = job,
    };
    read_sizes(sched, &read);

    struct gpustat_request *request = &read.request;
    if (job->uid == sched->gpu_nodes->query->request.uid)
        request->groups = sched->gpu_nodes->query->request.groups;

    const int64_t numbers[] = {job->uid,       job->seconds,         request->nodes,
                               request->gpus,  request->cpus,        job->mem_mib,
                               job->exclusive, job->mem_per_cpu_mib, job->mem_per_gpu_mib};
    const char *const texts[] = {partition->name,      read.type ? read.type->name : NULL,
                                 job->account,         job->qos,
                                 request->reservation, job->features,
                                 job->required_nodes,  job->excluded_nodes};
    struct gpustat_buffer key = {0};
    gpustat_put_key(&key, numbers, GPUSTAT_COUNT(numbers), texts, GPUSTAT_COUNT(texts));

    bool is_new = false;
    struct gpustat_candidate *candidate = gpustat_cached(
        sched, &sched->cache->candidates, gpustat_buffer_span(&key), sizeof *candidate, &is_new);
    gpustat_buffer_release(&key);

    if (is_new) {
        *candidate = read;
        candidate->nodes = nodes_for(sched, candidate);
        gpustat_submit(sched, candidate);
    }
    return candidate;
}

const struct gpustat_candidate *gpustat_candidate_of(const struct gpustat_sched *sched,
                                                     struct gpustat_queue_rec *rec)
{
    if (!rec->candidate)
        rec->candidate = gpustat_read_candidate(sched, sched->pending[rec->pending].job,
                                                rec->partition, rec->magnet);
    return rec->candidate;
}
