/* What Slurm makes of a request, with its partition's defaults and limits on memory. */
#include "sched.h"
#include "sched/sbatch/desc.h"

/* More than any node has, and few enough that their memory does not overflow. */
#define MOST_CPUS UINT16_MAX

/* Slurm checks a request for all memory against the partition's first node. */
static const struct gpustat_node *first_node(const struct gpustat_sched *sched,
                                             const struct gpustat_candidate *candidate)
{
    return &sched->cluster->nodes[candidate->partition->nodes.at[0]];
}

static bool sets_memory(const struct gpustat_request *request)
{
    return request->mem_mib || request->all_memory || request->mem_per_cpu_mib ||
           request->mem_per_gpu_mib;
}

/* What the job asks for, else the default per CPU or node. DefMemPerGPU comes in later. */
static int64_t plain_memory(const struct gpustat_candidate *candidate,
                            const struct gpustat_node *node, int64_t cpus)
{
    const struct gpustat_request *request = &candidate->request;
    const struct gpustat_partition *partition = candidate->partition;
    int64_t per_cpu = request->mem_per_cpu_mib;
    int64_t mib = request->mem_mib;

    if (!sets_memory(request)) {
        per_cpu = partition->default_mem_per_cpu;
        mib = partition->default_mem_per_node;
    }
    if (per_cpu)
        mib = gpustat_min(per_cpu, INT32_MAX) * gpustat_min(cpus, MOST_CPUS);
    if (request->mem_per_gpu_mib)
        mib = gpustat_min(request->mem_per_gpu_mib, INT32_MAX) * request->gpus;

    /* To Slurm, no memory means all of the node's. */
    return mib ? mib : node->mem_mib;
}

int64_t gpustat_memory_asked(const struct gpustat_sched *sched,
                             const struct gpustat_candidate *candidate)
{
    const struct gpustat_node *node = first_node(sched, candidate);
    int64_t cpus = gpustat_max(candidate->request.cpus, 1);

    return plain_memory(candidate, node, gpustat_takes_whole_nodes(candidate) ? node->cpus : cpus);
}

/* How many of each core's CPUs the job uses. It holds the others idle. */
static int64_t threads_used(const struct gpustat_job_desc *desc, const struct gpustat_node *node)
{
    int64_t threads = gpustat_max(node->cpus_per_core, 1);
    if (desc && desc->size.threads_per_core)
        threads = gpustat_min(threads, desc->size.threads_per_core);

    if (gpustat_is_given(desc, GPUSTAT_OPT_NTASKS_PER_CORE))
        threads = gpustat_min(threads, desc->given[GPUSTAT_OPT_NTASKS_PER_CORE].number *
                                           gpustat_max(desc->size.cpus_per_task, 1));
    return threads;
}

/* Slurm gives no memory for the threads that --threads-per-core leaves idle. */
static int64_t cpus_with_memory(const struct gpustat_job_desc *desc,
                                const struct gpustat_node *node, int64_t cpus)
{
    if (!desc || !desc->size.threads_per_core || node->cpus_per_core <= 1)
        return cpus;
    return cpus / node->cpus_per_core * threads_used(desc, node);
}

const char *gpustat_hardware_lacked(const struct gpustat_request *request,
                                    const struct gpustat_node *node)
{
    const struct gpustat_job_desc *desc = request->desc;
    if (!desc || !node->sockets)
        return NULL;

    int64_t per_socket = desc->given[GPUSTAT_OPT_NTASKS_PER_SOCKET].number;
    int64_t tasks =
        gpustat_max(desc->size.tasks_per_node, gpustat_divide_up(desc->size.tasks, request->nodes));
    int64_t cores = node->cpus / gpustat_max(node->cpus_per_core, 1);

    if (desc->given[GPUSTAT_OPT_TMP].number > node->tmp_disk_mib)
        return "the disk for its --tmp";
    if (desc->size.sockets_per_node > node->sockets ||
        (per_socket && tasks > per_socket * node->sockets))
        return "that many sockets";
    if (desc->size.cores_per_socket > gpustat_divide_up(cores, node->sockets))
        return "that many cores in a socket";
    return desc->size.threads_per_core > node->threads ? "that many threads in a core" : NULL;
}

static int64_t cpus_needed(const struct gpustat_sched *sched,
                           const struct gpustat_candidate *candidate,
                           const struct gpustat_node *node, int64_t gpus)
{
    const struct gpustat_request *request = &candidate->request;
    const struct gpustat_partition *partition = candidate->partition;
    int64_t cpus = request->cpus;

    if (cpus == 0) {
        int64_t per_gpu =
            request->cpus_per_gpu ? request->cpus_per_gpu : partition->default_cpus_per_gpu;
        cpus = gpustat_max(1, per_gpu * gpus);
    }
    cpus = gpustat_max(cpus, request->min_cpus);

    /* Slurm does not refuse a job that is over MaxMemPerCPU: it adds CPUs until it is not. */
    if (partition->max_mem_per_cpu > 0) {
        int64_t mib =
            plain_memory(candidate, first_node(sched, candidate), gpustat_max(request->cpus, 1));
        cpus = gpustat_max(cpus, gpustat_divide_up(mib, partition->max_mem_per_cpu));
    }

    int64_t threads = threads_used(request->desc, node);
    if (node->cpus_per_core > 1 &&
        ((partition->flags & GPUSTAT_PARTITION_WHOLE_CORES) || threads < node->cpus_per_core))
        cpus = gpustat_divide_up(cpus, threads) * node->cpus_per_core;
    return cpus;
}

struct gpustat_node_grant gpustat_grant_on(const struct gpustat_sched *sched,
                                           const struct gpustat_candidate *candidate,
                                           const struct gpustat_gpu_node *node)
{
    const struct gpustat_request *request = &candidate->request;
    const struct gpustat_partition *partition = candidate->partition;
    const struct gpustat_node *record = node->node;
    bool is_whole = gpustat_takes_whole_nodes(candidate);
    struct gpustat_node_grant share = {.node = node, .gpus = is_whole ? 0 : request->gpus};

    /* A job that takes the node gets every GPU on it, of any type. */
    for (size_t i = 0; i < node->gres_count; i++) {
        if (!candidate->type || node->gres_list[i].type->index == candidate->type->index)
            share.node_gpus += node->gres_list[i].total;
        if (is_whole)
            share.gpus += node->gres_list[i].total;
    }

    /* The defaults then apply to all of its CPUs and GPUs. */
    int64_t cpus = cpus_needed(sched, candidate, record, share.gpus);
    share.cpus = is_whole ? gpustat_max(cpus, record->cpus) : cpus;

    int64_t for_gpus = request->mem_per_gpu_mib ? 0 : partition->default_mem_per_gpu * share.gpus;
    if (for_gpus && !sets_memory(request))
        share.mem_mib = for_gpus;
    else
        share.mem_mib =
            plain_memory(candidate, record, cpus_with_memory(request->desc, record, share.cpus));

    if (is_whole && request->mem_per_gpu_mib)
        share.mem_mib = gpustat_min(request->mem_per_gpu_mib, INT32_MAX) * share.gpus;

    /* Where the scheduler counts memory, DefMemPerGPU must be free even for a job that asks for
     * less. */
    if (partition->flags & GPUSTAT_PARTITION_IGNORES_MEMORY)
        share.mem_needed_mib = plain_memory(candidate, record, cpus);
    else
        share.mem_needed_mib = gpustat_max(share.mem_mib, for_gpus);

    share.fits = share.node_gpus >= request->gpus && share.mem_needed_mib <= record->mem_mib &&
                 share.cpus <= gpustat_min(record->cpus, partition->max_cpus_per_node) &&
                 !gpustat_hardware_lacked(request, record);
    return share;
}

struct gpustat_node_grant gpustat_least_grant(const struct gpustat_sched *sched,
                                              const struct gpustat_candidate *candidate)
{
    struct gpustat_node_grant least = {0};
    const struct gpustat_gpu_node *latest = NULL;

    for (size_t i = 0; i < candidate->nodes.count; i++) {
        const struct gpustat_gpu_node *like = sched->nodes[candidate->nodes.at[i]].like;
        if (like == latest)
            continue;
        latest = like;

        struct gpustat_node_grant share = gpustat_grant_on(sched, candidate, like);
        bool is_less = share.gpus == least.gpus ? share.cpus < least.cpus : share.gpus < least.gpus;
        if (!least.node || (share.fits && (!least.fits || is_less)))
            least = share;

        /* Only a job that takes whole nodes, or all their memory, differs much between them. */
        if (least.fits && !gpustat_takes_whole_nodes(candidate) &&
            least.mem_mib < like->node->mem_mib)
            break;
    }
    return least;
}
