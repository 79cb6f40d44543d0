/* What the user asked to see. A zeroed query means everything, with the default thresholds. */
#ifndef GPUSTAT_CLUSTER_QUERY_H
#define GPUSTAT_CLUSTER_QUERY_H

#include "util/text.h"

/* What tells rows apart. Each is the bit of the mode of the same name. */
enum gpustat_by {
    GPUSTAT_BY_DEFAULT = 0,
    GPUSTAT_BY_USER = 1 << 1,
    GPUSTAT_BY_ACCOUNT = 1 << 2,
    GPUSTAT_BY_PARTITION = 1 << 3,
    GPUSTAT_BY_JOB = 1 << 4,
    GPUSTAT_BY_TYPE = 1 << 5,
    GPUSTAT_BY_MONTH = 1 << 6,
    GPUSTAT_BY_SIZE = 1 << 7,
};

struct gpustat_job_desc;

/* The job that `fit` looks for room for. GPUs, CPUs and memory are per node; 0 or NULL leaves a
 * value to Slurm's default. */
struct gpustat_request {
    const char *type, *user, *account, *qos;
    int64_t gpus, cpus, mem_mib, seconds, nodes;
    bool all_memory; /* --mem 0 */
    int64_t uid, gid;
    struct gpustat_list groups;
    int64_t min_cpus;   /* whatever the other options give */
    int64_t spare_gpus; /* of its nodes times `gpus`, those that it does not take */
    int64_t cpus_per_gpu, mem_per_cpu_mib, mem_per_gpu_mib;
    int64_t nice;
    bool exclusive;
    bool for_one_user; /* --exclusive=user */
    const char *reservation;
    const struct gpustat_job_desc *desc; /* the options that it was read from, or NULL */
    const char *not_understood;          /* further options that bear on where it starts */
    int64_t array_tasks;                 /* 0 if it is no array */
    int64_t array_limit;                 /* the number after its %, or 0 */
    bool is_submitted; /* Slurm has accepted it, so its account and QOS need no check */
};

struct gpustat_query {
    struct gpustat_list clusters, partitions, types, nodes, users, accounts;
    struct gpustat_list unknown_users; /* those of `users` not known to be this machine's */
    const char *constraint;
    bool all, by_model, only_available, who, per_gpu;
    bool has_min_mem;
    bool only_me; /* `users` is the reader alone */
    int64_t min_cpus, min_mem_mib;
    unsigned by;         /* of enum gpustat_by; only `usage` can have several */
    const char *by_list; /* several, with commas between and in the order given; or NULL */
    int64_t since, until, top;
    struct gpustat_request request;
    const struct gpustat_site_types *site_types; /* the Type lines of gpustat.conf, or NULL */
    int64_t gpu_mem_mib;
    struct gpustat_list excluded_nodes;
    struct gpustat_list jobs; /* as squeue names them */
    int64_t below_pct;        /* a mean utilisation under this is low; 0 if that is not asked */
};

/* The clusters as a filter on stored records: empty, and so admitting any, for -M all. */
static inline const struct gpustat_list *gpustat_cluster_filter(const struct gpustat_query *query)
{
    static const struct gpustat_list any = {0};
    return gpustat_list_has(&query->clusters, "all") ? &any : &query->clusters;
}

#endif
