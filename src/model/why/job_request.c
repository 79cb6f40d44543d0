#include "job_request.h"

#include "base/hostlist.h"
#include "base/set.h"
#include "model/cluster/constraint.h"
#include "model/queue/demand.h"

static bool read_hosts(struct gpustat_pool *pool, const char *hostlist, struct gpustat_map *set)
{
    struct gpustat_list names = {0};
    struct gpustat_error ignored = {0};

    int result = gpustat_hostlist_expand(pool, gpustat_span_of(hostlist), &names, &ignored);
    gpustat_error_clear(&ignored);
    *set = gpustat_set_of(pool, &names);
    return result == 0;
}

/* Where the GPUs or CPUs do not divide evenly, each node is taken to need the larger part. */
static void read_sizes(const struct gpustat_place_in_line *place, struct gpustat_request *request)
{
    const struct gpustat_job *job = place->job;
    request->nodes = gpustat_max(job->node_count, 1);
    request->gpus = (place->gpus + request->nodes - 1) / request->nodes;

    int64_t cpus =
        gpustat_max(job->cpus_per_node, (job->cpus + request->nodes - 1) / request->nodes);
    cpus = gpustat_max(cpus, job->cpus_per_gpu * request->gpus);
    request->cpus = cpus > 1 ? cpus : 0;

    request->mem_mib = job->mem_mib;
    request->mem_per_cpu_mib = job->mem_per_cpu_mib;
    request->mem_per_gpu_mib = job->mem_per_gpu_mib;
    request->exclusive = job->exclusive;
}

bool gpustat_request_of_job(struct gpustat_pool *pool, const struct gpustat_place_in_line *place,
                            const struct gpustat_request *owner, struct gpustat_job_request *read)
{
    const struct gpustat_job *job = place->job;
    struct gpustat_demand demand;
    if (job->other_demand || job->het_id || !gpustat_read_demand(job, &demand) || demand.count != 1)
        return false;

    *read = (struct gpustat_job_request){
        .request = {.user = job->user,
                    .uid = job->uid,
                    .account = job->account,
                    .qos = job->qos,
                    .seconds = job->seconds,
                    .reservation = job->reservation},
        .type = place->type,
        .features = job->features && *job->features ? job->features : NULL,
    };
    if (owner->uid == job->uid)
        read->request.groups = owner->groups;
    read_sizes(place, &read->request);

    if (read->features && gpustat_constraint_holds(read->features, NULL) < 0)
        return false;
    if (!read_hosts(pool, job->required_nodes, &read->required) ||
        !read_hosts(pool, job->excluded_nodes, &read->excluded))
        return false;
    return read->required.count == 0 || (int64_t)read->required.count >= read->request.nodes;
}

bool gpustat_is_of_its_type(const struct gpustat_job_request *job,
                            const struct gpustat_choice *choice)
{
    return job->type.length == 0 ||
           (!choice->type->untyped && gpustat_span_is_nocase(job->type, choice->type->name));
}

bool gpustat_narrow_choice(struct gpustat_pool *pool, const struct gpustat_job_request *job,
                           struct gpustat_choice *choice)
{
    if (!job->features && job->required.count == 0 && job->excluded.count == 0)
        return true;

    struct gpustat_ids allowed = {0};
    for (size_t i = 0; i < choice->candidates.count; i++) {
        const struct gpustat_node *node = &choice->survey->cluster->nodes[choice->candidates.at[i]];
        bool has_features =
            !job->features || gpustat_constraint_holds(job->features, node->features) > 0;

        if (has_features && gpustat_set_admits(&job->required, node->name) &&
            !gpustat_set_has(&job->excluded, node->name))
            gpustat_ids_add(pool, &allowed, choice->candidates.at[i]);
    }

    choice->candidates = allowed;
    return allowed.count > 0;
}
