/* What Slurm makes of a request, with its partition's defaults and memory caps. */
#include "gpustat/fit.h"

/* More than any node has, and few enough that their memory does not overflow. */
#define MOST_CPUS UINT16_MAX

/* Slurm checks a request for all memory against the partition's first node. */
static const struct gpustat_node *first_node(const struct gpustat_choice *choice)
{
    return &choice->survey->cluster->nodes[choice->partition->nodes.at[0]];
}

static int64_t divide_rounding_up(int64_t amount, int64_t unit)
{
    return (amount + unit - 1) / unit;
}

static bool takes_whole_nodes(const struct gpustat_choice *choice)
{
    return choice->partition->flags & GPUSTAT_PARTITION_WHOLE_NODES;
}

static bool sets_memory(const struct gpustat_request *request)
{
    return request->mem_mib || request->all_memory;
}

/* 0 where the partition has no default. */
static int64_t default_memory(const struct gpustat_partition *partition, int64_t cpus)
{
    if (partition->default_mem_per_cpu)
        return partition->default_mem_per_cpu * gpustat_min(cpus, MOST_CPUS);
    return partition->default_mem_per_node;
}

/* --mem, else the default per CPU or node. DefMemPerGPU comes in later. */
static int64_t plain_memory(const struct gpustat_choice *choice, const struct gpustat_node *node,
                            int64_t cpus)
{
    const struct gpustat_request *request = &choice->survey->query->request;

    int64_t mib = request->mem_mib;
    if (!sets_memory(request))
        mib = default_memory(choice->partition, cpus);

    /* To Slurm, no memory means all of the node's. */
    if (mib == 0)
        return node->mem_mib;
    return mib;
}

int64_t gpustat_memory_asked(const struct gpustat_choice *choice)
{
    const struct gpustat_node *node = first_node(choice);

    int64_t cpus = gpustat_max(choice->survey->query->request.cpus, 1);
    if (takes_whole_nodes(choice))
        cpus = node->cpus;

    return plain_memory(choice, node, cpus);
}

static int64_t gpus_given(const struct gpustat_choice *choice, const struct gpustat_gpu_node *node)
{
    if (!takes_whole_nodes(choice))
        return choice->survey->query->request.gpus;

    /* A job that takes the node gets every GPU on it, of any type. */
    int64_t gpus = 0;
    for (size_t i = 0; i < node->stock_count; i++)
        gpus += node->stocks[i].total;
    return gpus;
}

static int64_t cpus_needed(const struct gpustat_choice *choice, const struct gpustat_node *node,
                           int64_t gpus)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const struct gpustat_partition *partition = choice->partition;

    int64_t cpus = request->cpus;
    if (cpus == 0)
        cpus = gpustat_max(1, partition->default_cpus_per_gpu * gpus);

    /* Slurm does not refuse a job that is over MaxMemPerCPU: it adds CPUs until it is not. */
    if (partition->max_mem_per_cpu > 0) {
        int64_t mib = plain_memory(choice, first_node(choice), gpustat_max(request->cpus, 1));
        cpus = gpustat_max(cpus, divide_rounding_up(mib, partition->max_mem_per_cpu));
    }

    if ((partition->flags & GPUSTAT_PARTITION_WHOLE_CORES) && node->cpus_per_core > 1) {
        int64_t cores = divide_rounding_up(cpus, node->cpus_per_core);
        cpus = cores * node->cpus_per_core;
    }
    return cpus;
}

struct gpustat_share gpustat_share_on(const struct gpustat_choice *choice,
                                      const struct gpustat_gpu_node *node)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const struct gpustat_partition *partition = choice->partition;
    struct gpustat_share share = {.node = node, .gpus = gpus_given(choice, node)};

    /* With whole nodes, the defaults below apply to all of a node's CPUs and GPUs. */
    int64_t cpus = cpus_needed(choice, node->node, share.gpus);
    share.cpus = cpus;
    if (takes_whole_nodes(choice))
        share.cpus = gpustat_max(cpus, node->node->cpus);

    int64_t default_for_gpus = partition->default_mem_per_gpu * share.gpus;
    if (default_for_gpus && !sets_memory(request))
        share.mem_mib = default_for_gpus;
    else
        share.mem_mib = plain_memory(choice, node->node, share.cpus);

    /* Where the scheduler counts memory, DefMemPerGPU must be free even for a job that asks for
     * less. */
    if (partition->flags & GPUSTAT_PARTITION_MEMORY_FREE)
        share.mem_needed_mib = plain_memory(choice, node->node, cpus);
    else
        share.mem_needed_mib = gpustat_max(share.mem_mib, default_for_gpus);

    return share;
}
