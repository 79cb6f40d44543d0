/* The first half of the counting rule: whether Slurm would start a job on a node, and if not, why.
 * The node is down, reserved or stranded, whichever applies first; see docs/counting.md. */
#include "count.h"

#define DEFAULT_MIN_MEM_MIB 1024

/* A node that is powered down or powering up is not among these: Slurm grants it, and the job waits
 * for the boot. A state that only a later release knows is, since it could mean anything. */
#define TAKES_NO_JOBS                                                                              \
    (GPUSTAT_NODE_DOWN | GPUSTAT_NODE_UNREGISTERED | GPUSTAT_NODE_DRAIN | GPUSTAT_NODE_FAILING |   \
     GPUSTAT_NODE_NOT_RESPONDING | GPUSTAT_NODE_INVALID | GPUSTAT_NODE_POWERING_DOWN |             \
     GPUSTAT_NODE_REBOOTING | GPUSTAT_NODE_EXTERNAL | GPUSTAT_NODE_NOT_UNDERSTOOD)

/* A new job needs a partition that both accepts jobs and schedules them. */
#define STARTS_NO_JOBS                                                                             \
    (GPUSTAT_PARTITION_NO_SUBMIT | GPUSTAT_PARTITION_NO_SCHEDULE | GPUSTAT_PARTITION_NOT_UNDERSTOOD)

/* What the reservations in a job's way keep of a node. */
struct kept {
    const struct gpustat_reservation *any;   /* one of GPUs, if there is such a one */
    const struct gpustat_reservation *whole; /* the last to end of those with the whole node */
    const struct gpustat_reservation *maintenance;
    int64_t cpus;
    bool is_own; /* the node is in the job's own reservation */
};

struct gpustat_need gpustat_least_need(const struct gpustat_gpu_nodes *gpu_nodes,
                                       const struct gpustat_gpu_node *node)
{
    const struct gpustat_query *query = gpu_nodes->query;

    /* A node may declare less than the default threshold: RealMemory is 1 unless it is set. */
    int64_t mem_mib = gpustat_min(DEFAULT_MIN_MEM_MIB, node->node->mem_mib);
    if (query->has_min_mem)
        mem_mib = query->min_mem_mib;

    return (struct gpustat_need){.cpus = gpustat_max(query->min_cpus, 1), .mem_mib = mem_mib};
}

static struct kept find_kept(const struct gpustat_gpu_nodes *gpu_nodes,
                             const struct gpustat_gpu_node *node, const struct gpustat_need *need)
{
    struct kept kept = {0};

    for (const struct gpustat_node_resv *node_resv = node->resv_list; node_resv;
         node_resv = node_resv->next) {
        const struct gpustat_reservation *reservation = node_resv->reservation;
        if (reservation == need->reservation)
            kept.is_own = true;
        if (!gpustat_is_in_the_way(gpu_nodes, node_resv, need))
            continue;

        if (!kept.any || (reservation->flags & GPUSTAT_RESERVATION_GRES))
            kept.any = reservation;
        if (reservation->flags & GPUSTAT_RESERVATION_MAINTENANCE)
            kept.maintenance = reservation;

        bool is_whole = node_resv->cores == 0;
        if (is_whole && (!kept.whole || reservation->end > kept.whole->end))
            kept.whole = reservation;

        /* Slurm reserves cores, but counts a node's use in CPUs. */
        kept.cpus += node_resv->cores * node->node->cpus_per_core;
    }
    return kept;
}

/* The reservation that best explains the verdict, or NULL. */
static const struct gpustat_reservation *most_telling(const struct kept *kept)
{
    if (kept->maintenance)
        return kept->maintenance;
    if (kept->whole)
        return kept->whole;
    return kept->any;
}

bool gpustat_takes_jobs(const struct gpustat_node *node)
{
    return !(node->flags & TAKES_NO_JOBS);
}

static enum gpustat_cause why_down(const struct gpustat_node *node,
                                   const struct gpustat_verdict *verdict, const struct kept *kept)
{
    if (!gpustat_takes_jobs(node))
        return GPUSTAT_CAUSE_NODE_STATE;

    /* Slurm sets MAINT for a maintenance reservation. The reservation says more, if it is seen. */
    if (kept->maintenance)
        return GPUSTAT_CAUSE_RESERVATION;
    if ((node->flags & GPUSTAT_NODE_MAINTENANCE) && !kept->is_own)
        return GPUSTAT_CAUSE_NODE_STATE;

    if (!verdict->partition)
        return GPUSTAT_CAUSE_NO_PARTITION;

    /* A partition that is drained still starts the jobs that it has. */
    int64_t harmless = verdict->need.is_submitted ? GPUSTAT_PARTITION_NO_SUBMIT : 0;
    if (verdict->partition->flags & STARTS_NO_JOBS & ~harmless)
        return GPUSTAT_CAUSE_PARTITION_STATE;

    return GPUSTAT_NO_CAUSE;
}

static enum gpustat_cause why_reserved(const struct gpustat_gpu_nodes *gpu_nodes,
                                       const struct gpustat_node *node,
                                       const struct gpustat_verdict *verdict,
                                       const struct kept *kept)
{
    int64_t rules = verdict->partition->flags;

    if (kept->whole)
        return GPUSTAT_CAUSE_RESERVATION;

    /* A reservation of some cores leaves the GPUs to any job that can do with the other cores. */
    bool lacks_cpus = verdict->cpus_free < verdict->need.cpus;
    bool needs_every_core = (rules & GPUSTAT_PARTITION_WHOLE_NODES) || verdict->need.whole_node;
    if (kept->any && (lacks_cpus || needs_every_core))
        return GPUSTAT_CAUSE_RESERVATION;

    /* Nothing tells how much of the node it keeps, so it may be all. It can lie beside one in
     * sight. */
    if (gpustat_has_hidden_reservation(gpu_nodes, node, kept->is_own))
        return GPUSTAT_CAUSE_HIDDEN_RESERVATION;

    if ((rules & GPUSTAT_PARTITION_NEEDS_RESERVATION) && !kept->is_own)
        return GPUSTAT_CAUSE_PARTITION_ACCESS;
    if ((rules & GPUSTAT_PARTITION_ROOT_ONLY) && !verdict->need.as_root)
        return GPUSTAT_CAUSE_PARTITION_ACCESS;

    return GPUSTAT_NO_CAUSE;
}

static bool any_gpu_in_use(const struct gpustat_gpu_node *node)
{
    for (size_t i = 0; i < node->gres_count; i++)
        if (node->gres_list[i].whole || node->gres_list[i].shared)
            return true;
    return false;
}

/* Whether the job would not share its node, and another has this one already. */
static bool is_taken(const struct gpustat_gpu_node *node, const struct gpustat_partition *partition,
                     const struct gpustat_need *need)
{
    bool whole_nodes = (partition->flags & GPUSTAT_PARTITION_WHOLE_NODES) || need->whole_node;
    bool one_user = partition->flags & GPUSTAT_PARTITION_ONE_USER;
    if (!whole_nodes && !one_user)
        return false;

    if (node->node->cpus_used || any_gpu_in_use(node))
        return true;

    /* A suspended job gives its cores back but keeps its memory. Without a GPU it does not stop a
     * whole-node job, but it still makes the node its user's. */
    return one_user && node->node->mem_used_mib;
}

/* ExclusiveUser lets more jobs of the same user onto a node, unless each job takes all of it. */
static bool may_join_own_jobs(const struct gpustat_partition *partition,
                              const struct gpustat_need *need)
{
    return need->own_node && !need->whole_node && (partition->flags & GPUSTAT_PARTITION_ONE_USER) &&
           !(partition->flags & GPUSTAT_PARTITION_WHOLE_NODES);
}

static bool is_closed_to(const struct gpustat_node *node, const struct gpustat_partition *partition)
{
    return node->closed_to &&
           gpustat_commas_have(node->closed_to, gpustat_span_of(partition->name));
}

/* The CPUs in use that are known to belong to jobs of other partitions. */
static int64_t foreign_cpus(const struct gpustat_node *node,
                            const struct gpustat_partition *partition)
{
    struct gpustat_span rest = gpustat_span_of(node->foreign_cpus);
    struct gpustat_span item;
    int64_t cpus = 0;

    while (gpustat_span_next(&rest, ',', &item))
        if (gpustat_span_skip(&item, partition->name) && gpustat_span_skip(&item, "="))
            gpustat_span_number(item, &cpus);
    return cpus;
}

/* The CPUs that a MaxCPUsPerNode below the node's size still allows the partition on it. */
static int64_t cpus_under_max(const struct gpustat_node *node,
                              const struct gpustat_partition *partition)
{
    /* Its jobs take every CPU of a node, which is more than MaxCPUsPerNode. */
    if (partition->flags & GPUSTAT_PARTITION_WHOLE_NODES)
        return 0;

    /* MaxCPUsPerNode counts only the partition's own jobs. */
    int64_t counted = gpustat_max(0, node->cpus_used - foreign_cpus(node, partition));
    int64_t left = partition->max_cpus_per_node - counted;

    /* Slurm grants part of a core to some jobs only. */
    int64_t part_of_core = left % gpustat_max(node->cpus_per_core, 1);
    return gpustat_max(0, left - part_of_core);
}

static bool lacks_memory(const struct gpustat_node *node, const struct gpustat_verdict *verdict)
{
    /* Under CR_Core and CR_CPU, what other jobs have does not matter: only the node's size does. */
    if (verdict->partition->flags & GPUSTAT_PARTITION_IGNORES_MEMORY)
        return node->mem_mib < verdict->need.mem_mib;

    return verdict->mem_free_mib < verdict->need.mem_mib;
}

static enum gpustat_cause why_stranded(const struct gpustat_gpu_node *gpu_node,
                                       const struct gpustat_verdict *verdict)
{
    const struct gpustat_node *node = gpu_node->node;
    const struct gpustat_partition *partition = verdict->partition;
    const struct gpustat_need *need = &verdict->need;

    /* The job's GPUs show as idle at once, but Slurm starts nothing here until its epilog ends. */
    if (node->flags & GPUSTAT_NODE_COMPLETING)
        return GPUSTAT_CAUSE_COMPLETING;

    /* A job has claimed more than it uses: --exclusive=user or =mcs, and --exclusive=topo. */
    if ((node->flags & GPUSTAT_NODE_OWNED) && !need->own_node)
        return GPUSTAT_CAUSE_OWNED;
    if (node->flags & GPUSTAT_NODE_BLOCKED)
        return GPUSTAT_CAUSE_BLOCKED;

    bool welcome = may_join_own_jobs(partition, need);
    if (!welcome && is_taken(gpu_node, partition, need))
        return GPUSTAT_CAUSE_WHOLE_NODES;

    /* Slurm grants no GPU without a CPU and memory on the same node. */
    if (verdict->cpus_free < need->cpus)
        return GPUSTAT_CAUSE_CPUS;

    if (!welcome && is_closed_to(node, partition))
        return GPUSTAT_CAUSE_NEIGHBOURS;

    bool has_max_cpus = partition->max_cpus_per_node < node->cpus;
    if (has_max_cpus && cpus_under_max(node, partition) < need->cpus)
        return GPUSTAT_CAUSE_MAX_CPUS;

    if (lacks_memory(node, verdict))
        return GPUSTAT_CAUSE_MEMORY;

    /* Slurm records no use of these, so only an empty node proves them idle. */
    if (gpu_node->no_consume && node->cpus_used)
        return GPUSTAT_CAUSE_NO_CONSUME;

    return GPUSTAT_NO_CAUSE;
}

/* Sets the verdict's cause, and returns the GPU state that goes with it. */
static enum gpustat_gpu_state find_cause(const struct gpustat_gpu_nodes *gpu_nodes,
                                         const struct gpustat_gpu_node *node,
                                         const struct kept *kept, struct gpustat_verdict *verdict)
{
    verdict->cause = why_down(node->node, verdict, kept);
    if (verdict->cause != GPUSTAT_NO_CAUSE || !verdict->partition)
        return GPUSTAT_DOWN;

    verdict->cause = why_reserved(gpu_nodes, node->node, verdict, kept);
    if (verdict->cause != GPUSTAT_NO_CAUSE)
        return GPUSTAT_RESERVED;

    verdict->cause = why_stranded(node, verdict);
    if (verdict->cause != GPUSTAT_NO_CAUSE)
        return GPUSTAT_STRANDED;

    return GPUSTAT_AVAILABLE;
}

struct gpustat_verdict gpustat_judge(const struct gpustat_gpu_nodes *gpu_nodes,
                                     const struct gpustat_gpu_node *node,
                                     const struct gpustat_partition *partition,
                                     struct gpustat_need need)
{
    const struct gpustat_node *record = node->node;
    struct kept kept = find_kept(gpu_nodes, node, &need);

    /* The records do not say whose cores are in use, so those of a job inside a reservation are
     * taken off twice. That errs towards too few. */
    struct gpustat_verdict verdict = {
        .partition = partition,
        .reservation = most_telling(&kept),
        .need = need,
        .cpus_free = gpustat_max(0, record->cpus - record->cpus_used - kept.cpus),
        .mem_free_mib = gpustat_max(0, record->mem_mib - record->mem_used_mib),
    };

    verdict.gpu_state = find_cause(gpu_nodes, node, &kept, &verdict);
    return verdict;
}

struct gpustat_verdict gpustat_judge_best(const struct gpustat_gpu_nodes *gpu_nodes,
                                          const struct gpustat_gpu_node *node,
                                          struct gpustat_verdict *each)
{
    struct gpustat_need need = gpustat_least_need(gpu_nodes, node);
    struct gpustat_verdict best = {0};

    for (size_t i = 0; i < node->partitions.count; i++) {
        size_t position = node->partitions.at[i];
        if (!gpu_nodes->selected[position])
            continue;

        const struct gpustat_partition *partition = &gpu_nodes->cluster->partitions[position];
        struct gpustat_verdict verdict = gpustat_judge(gpu_nodes, node, partition, need);
        if (each)
            each[position] = verdict;
        if (!best.partition || verdict.gpu_state < best.gpu_state)
            best = verdict;
    }

    if (!best.partition)
        return gpustat_judge(gpu_nodes, node, NULL, need);
    return best;
}

int64_t gpustat_next_reservation(const struct gpustat_gpu_nodes *gpu_nodes,
                                 const struct gpustat_gpu_node *node)
{
    int64_t next = 0;

    for (const struct gpustat_node_resv *node_resv = node->resv_list; node_resv;
         node_resv = node_resv->next) {
        int64_t start = node_resv->reservation->start;
        if (start > gpu_nodes->time && (!next || start < next))
            next = start;
    }
    return next;
}

int64_t gpustat_free_until(const struct gpustat_gpu_nodes *gpu_nodes,
                           const struct gpustat_gpu_node *node)
{
    int64_t reserved = gpustat_next_reservation(gpu_nodes, node);
    int64_t planned = node->node->planned_from;

    if (reserved && planned)
        return gpustat_min(reserved, planned);
    return gpustat_max(reserved, planned);
}
