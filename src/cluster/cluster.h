/* A cluster's records as plain data, the same whether they came from Slurm or from a snapshot.
 * Text is borrowed from the source and may be NULL, except for names. Times are Unix seconds, with
 * 0 for none. */
#ifndef GPUSTAT_CLUSTER_CLUSTER_H
#define GPUSTAT_CLUSTER_CLUSTER_H

#include "util/units.h"

/* Positions in the cluster's node array. */
struct gpustat_ids {
    size_t count;
    uint32_t *at;
};

enum gpustat_node_flag {
    GPUSTAT_NODE_DOWN = 1 << 0,
    GPUSTAT_NODE_UNREGISTERED = 1 << 1,
    GPUSTAT_NODE_DRAIN = 1 << 2,
    GPUSTAT_NODE_FAILING = 1 << 3,
    GPUSTAT_NODE_NOT_RESPONDING = 1 << 4,
    GPUSTAT_NODE_INVALID = 1 << 5,
    GPUSTAT_NODE_MAINTENANCE = 1 << 6,
    GPUSTAT_NODE_POWERING_DOWN = 1 << 7,
    GPUSTAT_NODE_REBOOTING = 1 << 8,
    GPUSTAT_NODE_EXTERNAL = 1 << 9,
    GPUSTAT_NODE_RESERVED = 1 << 10,
    GPUSTAT_NODE_COMPLETING = 1 << 11,
    GPUSTAT_NODE_OWNED = 1 << 12, /* kept for one user or MCS label */
    GPUSTAT_NODE_BLOCKED = 1 << 13,
    GPUSTAT_NODE_PLANNED = 1 << 14,
    GPUSTAT_NODE_POWERED_DOWN = 1 << 15,
    GPUSTAT_NODE_POWERING_UP = 1 << 16,
    GPUSTAT_NODE_JOBS_UNSEEN = 1 << 17,    /* it is closed as a precaution: its jobs are private */
    GPUSTAT_NODE_BLOCK_UNKNOWN = 1 << 18,  /* the same, as a job may be in its topology block */
    GPUSTAT_NODE_NOT_UNDERSTOOD = 1 << 19, /* a later release's snapshot says more of it */
};

struct gpustat_node {
    const char *name, *arch, *features, *reason;
    const char *gres, *gres_used;
    /* These two are set by gpustat_note_neighbours and gpustat_note_blocks. */
    const char *closed_to;    /* comma list of the partitions that its jobs keep off it */
    const char *foreign_cpus; /* "gpu=4": CPUs known not to count against gpu's MaxCPUsPerNode */
    int64_t flags;
    int64_t cpus, cpus_used, cpus_per_core;
    int64_t mem_mib, mem_used_mib;
    int64_t weight;
    int64_t sockets, threads, tmp_disk_mib; /* all 0 from a snapshot that lacks them */

    /* These three are 0 unless the cluster has its `schedule`. */
    int64_t changed_time; /* when a job last came to it, left it or gave up its plan for it */
    int64_t planned_from; /* when backfill's plan first takes it, or 0 */
    int64_t top_tier;     /* the highest PriorityTier among its partitions, hidden ones included */

    int64_t reason_time; /* when `reason` was set, or 0 */
};

enum gpustat_partition_flag {
    GPUSTAT_PARTITION_DEFAULT = 1 << 0,
    GPUSTAT_PARTITION_HIDDEN = 1 << 1,
    GPUSTAT_PARTITION_NO_SUBMIT = 1 << 2,   /* DRAIN or INACTIVE */
    GPUSTAT_PARTITION_NO_SCHEDULE = 1 << 3, /* DOWN or INACTIVE */
    GPUSTAT_PARTITION_ROOT_ONLY = 1 << 4,
    GPUSTAT_PARTITION_NEEDS_RESERVATION = 1 << 5,
    GPUSTAT_PARTITION_WHOLE_NODES = 1 << 6, /* OverSubscribe=EXCLUSIVE, or select/linear */
    GPUSTAT_PARTITION_ONE_USER = 1 << 7,    /* ExclusiveUser */
    GPUSTAT_PARTITION_FORCED_SHARING = 1 << 8,
    GPUSTAT_PARTITION_IGNORES_MEMORY = 1 << 9, /* the scheduler does not count memory */
    GPUSTAT_PARTITION_WHOLE_CORES = 1 << 10,
    GPUSTAT_PARTITION_WHOLE_BLOCKS = 1 << 11,   /* ExclusiveTopo */
    GPUSTAT_PARTITION_NOT_UNDERSTOOD = 1 << 12, /* as for a node */
};

/* What happens to a job that is preempted. */
enum gpustat_preemption {
    GPUSTAT_NOT_PREEMPTED,
    GPUSTAT_PREEMPTION_ENDS,     /* it is cancelled or requeued */
    GPUSTAT_PREEMPTION_SUSPENDS, /* and keeps its GPUs */
};

/* The defaults and limits are the cluster's where the partition sets none. */
struct gpustat_partition {
    const char *name;
    const char *allow_groups, *allow_accounts, *deny_accounts, *allow_qos, *deny_qos, *qos;
    struct gpustat_ids nodes;
    int64_t flags;
    int64_t jobs_per_core; /* OverSubscribe's number */
    int64_t priority_tier;
    int64_t max_cpus_per_node, min_nodes, max_nodes;
    int64_t default_seconds, max_seconds;
    /* 0 where not set. */
    int64_t default_mem_per_node, default_mem_per_cpu, default_mem_per_gpu, default_cpus_per_gpu;
    int64_t max_mem_per_node, max_mem_per_cpu;
    const char *billing_weights; /* TRESBillingWeights */
    int64_t no_default_time;     /* 1 if `default_seconds` is only its MaxTime */
    int64_t preemption, grace_seconds;
    int64_t priority_part; /* what it adds to a job's priority */
    const char *tres;      /* of all its nodes */
};

enum gpustat_reservation_flag {
    GPUSTAT_RESERVATION_MAINTENANCE = 1 << 0,
    GPUSTAT_RESERVATION_GRES = 1 << 1,
};

struct gpustat_reservation {
    const char *name, *tres;
    struct gpustat_ids nodes;
    struct gpustat_ids cores; /* cores kept on each of `nodes`, 0 for all; or empty */
    int64_t flags, start, end;

    /* Who may use it. A snapshot keeps these only with the jobs. */
    const char *users, *accounts, *groups, *qos, *partitions;
    int64_t is_magnetic; /* it draws in the jobs that may, though they do not name it */
};

enum gpustat_job_flag {
    GPUSTAT_JOB_PENDING = 1 << 0,
    GPUSTAT_JOB_SUSPENDED = 1 << 1,
    GPUSTAT_JOB_CONFIGURING = 1 << 2,
    GPUSTAT_JOB_BLOCKED = 1 << 3, /* held, dependent, deferred, throttled or over a limit */
    GPUSTAT_JOB_SHARING = 1 << 4, /* asked to oversubscribe */
    GPUSTAT_JOB_IN_RESERVATION = 1 << 5,
    GPUSTAT_JOB_HOLDS_BLOCK = 1 << 6, /* --exclusive=topo */
    GPUSTAT_JOB_LACKS_NODES = 1 << 7, /* those that it needs are down or reserved */
};

/* A pending, running or suspended job. */
struct gpustat_job {
    const char *user, *account;
    const char *partition; /* a comma list while pending */
    int64_t flags, id, uid;
    int64_t array_id, array_task; /* 0 outside an array; task is -1 for the tasks still waiting */
    int64_t array_tasks, array_limit;
    int64_t het_id, het_offset;
    int64_t end_time; /* when its time limit runs out */
    int64_t cpus, node_count, tasks, sockets_per_node, tasks_per_gpu;
    /* What it holds: one GRES text for each node. */
    struct gpustat_ids nodes;
    struct gpustat_list gres;
    /* What it asks for, while pending. */
    const char *tres, *per_job, *per_node, *per_socket, *per_task;
    const char *features, *required_nodes, *excluded_nodes; /* its -C, -w and -x */
    /* Whose limits it counts against. */
    const char *qos;
    int64_t association;
    int64_t mem_mib;          /* on each node, on average; while pending, 0 if not set per node */
    int64_t preemptable_time; /* 0 if it cannot be preempted */
    int64_t seconds;          /* its time limit; 0 for the partition's */
    int64_t start_time;       /* while pending, as Slurm expects it */
    int64_t submit_time, eligible_time;
    /* The rest is for a pending job. */
    int64_t mem_per_cpu_mib, mem_per_gpu_mib, cpus_per_gpu, cpus_per_node;
    int64_t exclusive; /* 1 if it wants whole nodes */
    const char *reservation, *dependency;
    const char *first_task;   /* the number of the first of an array's waiting tasks */
    const char *task_list;    /* all of them, as "1-9:2,20", if Slurm has sent that whole */
    const char *other_demand; /* such as "licences": what else bears on where it starts */
    const char *reason, *reason_detail; /* Slurm's code, as squeue prints it, and its own words */
    int64_t priority;
    int64_t nice;              /* 0 also for less, which only an admin can give */
    const char *planned_nodes; /* those that backfill keeps for it from its start_time on */

    /* A snapshot does not keep these. */
    uint64_t sluid; /* names its cgroup from 26.05 on, or 0 */
    const char *name;
    int64_t resize_time;
};

enum gpustat_cluster_flag {
    GPUSTAT_PRIVATE_JOBS = 1 << 0,
    GPUSTAT_PRIVATE_NODES = 1 << 1,
    GPUSTAT_PRIVATE_PARTITIONS = 1 << 2,
    GPUSTAT_PRIVATE_RESERVATIONS = 1 << 3,
    GPUSTAT_READ_BY_ADMIN = 1 << 4,   /* PrivateData hid nothing from this reader */
    GPUSTAT_JOBS_WITHHELD = 1 << 5,   /* a snapshot left out the jobs of hidden partitions */
    GPUSTAT_HAS_BLOCKS = 1 << 6,      /* topology/block, in a release with --exclusive=topo */
    GPUSTAT_PRIVATE_LIMITS = 1 << 7,  /* a kind of private data; never among a cluster's flags */
    GPUSTAT_MAY_HAVE_BLOCKS = 1 << 8, /* its topology.yaml is out of reach */
};

struct gpustat_cluster {
    const char *name, *controller, *slurm_version;
    int64_t flags;
    int64_t nameless_nodes; /* in a partition, but blanked by Slurm */
    size_t node_count, partition_count, reservation_count, job_count;
    struct gpustat_node *nodes;
    struct gpustat_partition *partitions;
    struct gpustat_reservation *reservations;
    struct gpustat_job *jobs;
    /* A comma list of the groups whose partitions a snapshot left out, or NULL. */
    const char *withheld_gids;
    /* A comma list of the other clusters in its federation. NULL if none, or if not asked for. */
    const char *siblings;
    /* The columns and flags of a later release that a snapshot held, for a warning; or NULL. */
    const char *not_understood;
    /* Its associations and QOS, or NULL if they were not read. */
    const struct gpustat_policy *policy;
    /* What its scheduler plans, or NULL if that was not read. */
    struct gpustat_schedule *schedule;
    /* NULL if it was not read. */
    struct gpustat_past *past;
    /* By the controller's clock, when it sent the jobs. A snapshot does not keep it. */
    int64_t jobs_time;
};

struct gpustat_state {
    int64_t time; /* when it was read from Slurm */
    bool has_jobs, has_hidden;
    const char *file; /* the snapshot it came from, or NULL */
    size_t cluster_count;
    struct gpustat_cluster *clusters;
};

/* Whether one of the PRIVATE flags kept records from this reader. */
static inline bool gpustat_is_hidden(const struct gpustat_cluster *cluster, int64_t private_flag)
{
    return (cluster->flags & private_flag) && !(cluster->flags & GPUSTAT_READ_BY_ADMIN);
}

#define GPUSTAT_SLURM_VERSION(year, month, micro) ((year) << 16 | (month) << 8 | (micro))

/* The controller's, in that form; 0 if it is not known. */
int64_t gpustat_version_of(const struct gpustat_cluster *cluster);
/* Whether the controller's release is this one, such as (24, 11), or later. */
bool gpustat_runs_at_least(const struct gpustat_cluster *cluster, int year, int month);

void gpustat_sort_ids(struct gpustat_ids *ids);

/* They must be sorted. */
bool gpustat_ids_have(const struct gpustat_ids *ids, uint32_t id);

/* As the key of a map. */
static inline struct gpustat_span gpustat_ids_key(const struct gpustat_ids *ids)
{
    return (struct gpustat_span){(const char *)ids->at, ids->count * sizeof *ids->at};
}

void gpustat_ids_add(struct gpustat_pool *pool, struct gpustat_ids *ids, size_t id);
/* Whether a partition's list, which may be NULL, names nobody in particular. */
bool gpustat_allows_all(const char *allow);
/* Whether a partition's Allow and Deny lists, which may be NULL, let one of the names in. */
bool gpustat_is_admitted(const struct gpustat_list *names, const char *allow, const char *deny);
/* "103", "103_7" or "103+1". */
const char *gpustat_job_name(struct gpustat_pool *pool, const struct gpustat_job *job);
/* One word for the node's state, close to sinfo's. */
const char *gpustat_node_state(const struct gpustat_node *node);

/* For each node, the positions of the partitions that hold it. */
struct gpustat_ids *gpustat_partitions_by_node(struct gpustat_pool *pool,
                                               const struct gpustat_cluster *cluster);

/* Where partitions with different sharing rules overlap, what a node can still give depends on
 * which partition its jobs came through. The first function says whether any GPU node is in that
 * position; the second records the answer in the nodes, so that counting never needs jobs. */
bool gpustat_needs_neighbours(struct gpustat_pool *pool, const struct gpustat_cluster *cluster);
void gpustat_note_neighbours(struct gpustat_pool *pool, struct gpustat_cluster *cluster);
/* The same pair for jobs that keep a topology block to themselves. It comes second. */
bool gpustat_blocks_matter(const struct gpustat_cluster *cluster);
void gpustat_note_blocks(struct gpustat_pool *pool, struct gpustat_cluster *cluster);

#endif
