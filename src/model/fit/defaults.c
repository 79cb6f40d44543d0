/* What Slurm makes of a request, with its partition's defaults and memory caps. */
#include "gpustat/fit.h"

/* Slurm checks a request for all memory against the partition's first node. */
static const struct gpustat_node *first_node(const struct gpustat_choice *choice)
{
    return &choice->survey->cluster->nodes[choice->partition->nodes.at[0]];
}

static int64_t rounded_up(int64_t amount, int64_t unit)
{
    return (amount + unit - 1) / unit;
}

static bool sets_memory(const struct gpustat_request *request)
{
    return request->mem_mib || request->all_memory;
}

/* --mem, else the default per CPU or node, else all. DefMemPerGPU comes in later. */
static int64_t plain_memory(const struct gpustat_choice *choice, const struct gpustat_node *node,
                            int64_t cpus)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const struct gpustat_partition *p = choice->partition;
    int64_t mib = request->mem_mib;
    if (!sets_memory(request))
        mib = p->default_mem_per_cpu ? p->default_mem_per_cpu * gpustat_min(cpus, UINT16_MAX)
                                     : p->default_mem_per_node;
    return mib ? mib : node->mem_mib;
}

int64_t gpustat_memory_asked(const struct gpustat_choice *choice)
{
    const struct gpustat_node *node = first_node(choice);
    bool whole = choice->partition->flags & GPUSTAT_PARTITION_WHOLE_NODES;
    return plain_memory(choice, node,
                        whole ? node->cpus : gpustat_max(choice->survey->query->request.cpus, 1));
}

static int64_t cpus_needed(const struct gpustat_choice *choice, const struct gpustat_node *node,
                           int64_t gpus)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const struct gpustat_partition *p = choice->partition;
    int64_t cpus = request->cpus ? request->cpus : gpustat_max(1, p->default_cpus_per_gpu * gpus);
    if (p->max_mem_per_cpu > 0) {
        int64_t mib = plain_memory(choice, first_node(choice), gpustat_max(request->cpus, 1));
        cpus = gpustat_max(cpus, rounded_up(mib, p->max_mem_per_cpu));
    }
    if ((p->flags & GPUSTAT_PARTITION_WHOLE_CORES) && node->cpus_per_core > 1)
        cpus = rounded_up(cpus, node->cpus_per_core) * node->cpus_per_core;
    return cpus;
}

struct gpustat_share gpustat_share_on(const struct gpustat_choice *choice,
                                      const struct gpustat_gpu_node *node)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const struct gpustat_partition *p = choice->partition;
    bool whole = p->flags & GPUSTAT_PARTITION_WHOLE_NODES;
    struct gpustat_share share = {.node = node, .gpus = whole ? 0 : request->gpus};
    for (size_t i = 0; whole && i < node->stock_count; i++)
        share.gpus += node->stocks[i].total;

    int64_t cpus = cpus_needed(choice, node->node, share.gpus);
    share.cpus = whole ? gpustat_max(cpus, node->node->cpus) : cpus;
    int64_t per_gpu = p->default_mem_per_gpu * share.gpus;
    share.mem_mib =
        per_gpu && !sets_memory(request) ? per_gpu : plain_memory(choice, node->node, share.cpus);
    /* DefMemPerGPU must be free even for a job that asks for less. */
    share.mem_needed_mib = gpustat_max(share.mem_mib, per_gpu);
    if (p->flags & GPUSTAT_PARTITION_MEMORY_FREE)
        share.mem_needed_mib = plain_memory(choice, node->node, cpus);
    return share;
}
