/* The jobs on each node, and what each holds there. */
#include "allocs.h"
#include "gres.h"

const struct gpustat_job_alloc **gpustat_find_job_allocs(struct gpustat_pool *pool,
                                                         const struct gpustat_cluster *cluster)
{
    const struct gpustat_job_alloc **by_node =
        gpustat_alloc(pool, cluster->node_count, sizeof(struct gpustat_job_alloc *));

    /* Backwards, so that each node's list is in the order of the jobs. */
    for (size_t j = cluster->job_count; j-- > 0;) {
        const struct gpustat_job *job = &cluster->jobs[j];

        for (size_t i = 0; i < job->nodes.count; i++) {
            struct gpustat_job_alloc *added = gpustat_alloc(pool, 1, sizeof *added);

            added->job = job;
            if (i < job->gres.count)
                added->gres = job->gres.items[i];
            added->next = by_node[job->nodes.at[i]];
            by_node[job->nodes.at[i]] = added;
        }
    }
    return by_node;
}

int64_t gpustat_cpus_held(const struct gpustat_job_alloc *job_alloc)
{
    const struct gpustat_job *job = job_alloc->job;
    if (job->flags & GPUSTAT_JOB_SUSPENDED)
        return 0;
    return job->cpus / (int64_t)job->nodes.count;
}

int64_t gpustat_gpus_held(const struct gpustat_job_alloc *job_alloc,
                          const struct gpustat_gpu_node *node,
                          const struct gpustat_node_gres *node_gres)
{
    struct gpustat_span rest = gpustat_span_of(job_alloc->gres);
    struct gpustat_gres entry;
    int64_t gpus = 0;

    while (gpustat_gres_next(&rest, &entry) > 0)
        if (entry.kind == GPUSTAT_GRES_GPU &&
            (!node_gres || gpustat_find_node_gres(node, entry.type) == node_gres))
            gpus += entry.count;
    return gpus;
}

static bool has_more_than_its_share(const struct gpustat_job_alloc *job_alloc,
                                    const struct gpustat_gpu_node *node, int64_t held,
                                    int64_t total)
{
    int64_t all_gpus = 0;
    for (size_t i = 0; i < node->gres_count; i++)
        all_gpus += node->gres_list[i].total;

    double gpu_share = (double)gpustat_gpus_held(job_alloc, node, NULL) / (double)all_gpus;
    return (double)held > gpu_share * (double)total;
}

bool gpustat_strands(const struct gpustat_job_alloc *job_alloc, const struct gpustat_gpu_node *node,
                     enum gpustat_cause cause)
{
    const struct gpustat_node *record = node->node;

    switch (cause) {
    case GPUSTAT_CAUSE_CPUS:
    case GPUSTAT_CAUSE_MAX_CPUS:
        return has_more_than_its_share(job_alloc, node, gpustat_cpus_held(job_alloc),
                                       record->cpus_used);
    case GPUSTAT_CAUSE_MEMORY:
        return has_more_than_its_share(job_alloc, node, job_alloc->job->mem_mib,
                                       record->mem_used_mib);
    case GPUSTAT_CAUSE_OWNED:
    case GPUSTAT_CAUSE_BLOCKED:
    case GPUSTAT_CAUSE_WHOLE_NODES:
    case GPUSTAT_CAUSE_NEIGHBOURS:
    case GPUSTAT_CAUSE_NO_CONSUME:
        return true;
    default:
        return false;
    }
}
