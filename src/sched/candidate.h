/* A job in one partition, as the scheduler sees it. It may wait in the queue, or only be asked
 * about. Copy one to change it, and pass it to gpustat_submit again. */
#ifndef GPUSTAT_SCHED_CANDIDATE_H
#define GPUSTAT_SCHED_CANDIDATE_H

#include "cluster/count.h"
#include "limits/policy.h"
#include "util/units.h"

/* Slurm plans a job without a time limit for this long. */
#define GPUSTAT_YEAR_SECONDS ((int64_t)365 * GPUSTAT_DAY_SECONDS)

struct gpustat_sched;

/* What sorts the queue, the weightiest first. */
struct gpustat_sort_key {
    const struct gpustat_qos *qos; /* NULL unless one QOS can preempt another */
    bool has_reservation;
    int64_t tier, priority, submit_time, id;
};

struct gpustat_candidate {
    struct gpustat_request request;
    const struct gpustat_partition *partition;
    const struct gpustat_type *type; /* NULL for any */
    struct gpustat_ids nodes;        /* those that its type, -C, -w and -x leave it, rising */
    const struct gpustat_job *job;   /* its record, if it has one */

    /* gpustat_submit sets these. */
    const struct gpustat_reservation *reservation;
    const struct gpustat_job_limits *limits;
    int64_t time_limit;
    bool is_endless; /* to its limits, though it gets the partition's MaxTime */
    struct gpustat_sort_key key;
};

/* Gives the job its limits, its time limit and its priority, as Slurm does on submission. */
void gpustat_submit(const struct gpustat_sched *sched, struct gpustat_candidate *candidate);

/* Negative if the first comes first. */
int gpustat_compare_keys(const struct gpustat_sort_key *a, const struct gpustat_sort_key *b);

/* What the job would get if it were submitted now. 0 if that cannot be told. */
int64_t gpustat_new_priority(const struct gpustat_sched *sched,
                             const struct gpustat_candidate *candidate);

/* Slurm has one priority in the record of a job that waits in several partitions. This is the part
 * of it that comes from the partition. */
double gpustat_partition_priority(const struct gpustat_sched *sched,
                                  const struct gpustat_candidate *candidate);

/* What a job is allocated on a node, which can be more than it asks for. */
struct gpustat_node_grant {
    const struct gpustat_gpu_node *node;
    int64_t cpus, mem_mib, gpus;
    int64_t mem_needed_mib; /* what must be free for it to start */
    int64_t node_gpus;      /* those that it could be given */
    bool fits;              /* the node is large enough */
};

struct gpustat_node_grant gpustat_grant_on(const struct gpustat_sched *sched,
                                           const struct gpustat_candidate *candidate,
                                           const struct gpustat_gpu_node *node);

/* What the job asks for beside GPUs, CPUs and memory, and the node does not have; or NULL. */
const char *gpustat_hardware_lacked(const struct gpustat_request *request,
                                    const struct gpustat_node *node);

/* On the smallest of its nodes that is large enough, or else on any. It must have one. */
struct gpustat_node_grant gpustat_least_grant(const struct gpustat_sched *sched,
                                              const struct gpustat_candidate *candidate);

/* The memory per node that the partition's limit is held against. */
int64_t gpustat_memory_asked(const struct gpustat_sched *sched,
                             const struct gpustat_candidate *candidate);

static inline bool gpustat_takes_whole_nodes(const struct gpustat_candidate *candidate)
{
    return (candidate->partition->flags & GPUSTAT_PARTITION_WHOLE_NODES) ||
           candidate->request.exclusive;
}

/* Whether a job that asks for no memory takes all of a node's, though it could share the node. */
static inline bool gpustat_gives_all_memory(const struct gpustat_partition *partition)
{
    return !partition->default_mem_per_node && !partition->default_mem_per_cpu &&
           !partition->default_mem_per_gpu &&
           !(partition->flags & (GPUSTAT_PARTITION_IGNORES_MEMORY | GPUSTAT_PARTITION_WHOLE_NODES));
}

/* A row of `fit` or `free` is of one partition and type. */
struct gpustat_place {
    const struct gpustat_gpu_nodes *gpu_nodes; /* whose filters chose the nodes */
    const struct gpustat_partition *partition;
    const struct gpustat_type *type;
    struct gpustat_ids nodes;
    bool mixes_types; /* its type is only a name: "any", or "none" */
};

struct gpustat_places {
    size_t count;
    struct gpustat_place *at;
};

/* One for each selected partition and type. */
struct gpustat_places gpustat_find_places(struct gpustat_pool *pool,
                                          const struct gpustat_gpu_nodes *gpu_nodes);

/* One for each selected partition, for a job that leaves the type to Slurm or has no GPUs. */
struct gpustat_places gpustat_find_mixed_places(struct gpustat_pool *pool,
                                                const struct gpustat_gpu_nodes *gpu_nodes,
                                                bool has_gpus);

/* A new job there, submitted. */
struct gpustat_candidate gpustat_candidate_in(const struct gpustat_sched *sched,
                                              const struct gpustat_place *place,
                                              const struct gpustat_request *request);

/* The memory of the smallest of its GPUs, or 0 if that of any is unknown. */
int64_t gpustat_gpu_mem_in(const struct gpustat_place *place);

#endif
