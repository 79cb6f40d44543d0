/* What Slurm makes of a request, with its partition's defaults and memory caps. */
#include "defaults.h"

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

static bool sets_memory(const struct gpustat_request *request)
{
    return request->mem_mib || request->all_memory || request->mem_per_cpu_mib ||
           request->mem_per_gpu_mib;
}

/* 0 where the partition has no default. */
static int64_t default_memory(const struct gpustat_partition *partition, int64_t cpus)
{
    if (partition->default_mem_per_cpu)
        return partition->default_mem_per_cpu * gpustat_min(cpus, MOST_CPUS);
    return partition->default_mem_per_node;
}

/* What the job asks for, else the default per CPU or node. DefMemPerGPU comes in later. */
static int64_t plain_memory(const struct gpustat_choice *choice, const struct gpustat_node *node,
                            int64_t cpus)
{
    const struct gpustat_request *request = &choice->survey->query->request;

    int64_t mib = request->mem_mib;
    if (request->mem_per_cpu_mib)
        mib = gpustat_min(request->mem_per_cpu_mib, INT32_MAX) * gpustat_min(cpus, MOST_CPUS);
    if (request->mem_per_gpu_mib)
        mib = gpustat_min(request->mem_per_gpu_mib, INT32_MAX) * request->gpus;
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
    if (gpustat_takes_whole_nodes(choice))
        cpus = node->cpus;

    return plain_memory(choice, node, cpus);
}

static int64_t gpus_given(const struct gpustat_choice *choice, const struct gpustat_gpu_node *node)
{
    if (!gpustat_takes_whole_nodes(choice))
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
    if (cpus == 0) {
        int64_t per_gpu =
            request->cpus_per_gpu ? request->cpus_per_gpu : partition->default_cpus_per_gpu;
        cpus = gpustat_max(gpustat_max(request->tasks_per_node, 1), per_gpu * gpus);
    }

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
    if (gpustat_takes_whole_nodes(choice))
        share.cpus = gpustat_max(cpus, node->node->cpus);

    int64_t default_for_gpus = partition->default_mem_per_gpu * share.gpus;
    if (request->mem_per_gpu_mib)
        default_for_gpus = 0;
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

/* Slurm plans a job without a time limit for a year. */
#define LONGEST_PLAN ((int64_t)365 * 24 * 60 * 60)

/* The bits of a node's entry in `tenants`. */
enum {
    OWN_JOB = 1 << 0,
    OTHER_JOB = 1 << 1,
};

const unsigned char *gpustat_find_tenants(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey)
{
    const struct gpustat_cluster *cluster = survey->cluster;
    unsigned char *jobs_on = gpustat_alloc(pool, cluster->node_count, 1);
    if (!jobs_on)
        return NULL;

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        unsigned char whose = job->uid == survey->query->request.uid ? OWN_JOB : OTHER_JOB;

        for (size_t i = 0; i < job->nodes.count; i++)
            jobs_on[job->nodes.at[i]] |= whose;
    }
    return jobs_on;
}

/* Whether the node has jobs, and all are the asking user's. */
static bool is_own_node(const struct gpustat_choice *choice, const struct gpustat_node *node)
{
    const struct gpustat_cluster *cluster = choice->survey->cluster;
    if (choice->tenants[node - cluster->nodes] != OWN_JOB)
        return false;

    /* PrivateData may hide other people's jobs, but there are none on a node kept for one user. */
    return (node->flags & GPUSTAT_NODE_OWNED) || !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS);
}

struct gpustat_need gpustat_need_of(const struct gpustat_choice *choice,
                                    const struct gpustat_share *share)
{
    return (struct gpustat_need){
        .cpus = share->cpus,
        .mem_mib = share->mem_needed_mib,
        .seconds = gpustat_min(gpustat_max(choice->seconds, 0), LONGEST_PLAN),
        .as_root = choice->survey->query->request.uid == 0,
        .own_node = is_own_node(choice, share->node->node),
        .whole_node = choice->survey->query->request.exclusive,
        .reservation = choice->reservation,
    };
}

static bool is_in_reservation(const struct gpustat_gpu_node *node,
                              const struct gpustat_reservation *reservation)
{
    for (const struct gpustat_booking *booking = node->bookings; booking; booking = booking->next)
        if (booking->reservation == reservation)
            return true;
    return false;
}

const struct gpustat_stock *gpustat_stock_for(const struct gpustat_choice *choice,
                                              const struct gpustat_gpu_node *node)
{
    if (!node || !node->selected || node->unreadable)
        return NULL;
    if (choice->reservation && !is_in_reservation(node, choice->reservation))
        return NULL;
    return gpustat_stock_of(node, choice->type);
}
