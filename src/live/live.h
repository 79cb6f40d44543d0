/* What the GPUs are doing now, from a probe on their nodes. */
#ifndef GPUSTAT_LIVE_LIVE_H
#define GPUSTAT_LIVE_LIVE_H

#include "cluster/cluster.h"
#include "cluster/query.h"
#include "util/error.h"

#define GPUSTAT_MAX_HOSTFILE_BYTES ((size_t)16 << 20)
#define GPUSTAT_MAX_HOST_OUTPUT ((size_t)1 << 20)

/* An unknown reading is NAN, and an unknown count -1. */
struct gpustat_device {
    int64_t index, processes;
    const char *uuid, *name;
    double power_w, util_pct, mem_used_mib, mem_total_mib;
    bool mig;     /* it is cut into slices, which Slurm counts in its place */
    int64_t card; /* 0, or a number that it has in common with the other die of its card */
};

struct gpustat_host {
    const char *name, *user; /* `user` may be NULL */
    const char *cluster;     /* NULL unless Slurm chose the host */
    const char *failure;     /* why it gave no readings, or NULL */
    const char *trouble;     /* why its readings are not whole, or NULL */
    int64_t processes;
    size_t device_count;
    struct gpustat_device *devices;
    int64_t port;                      /* if not 0, `name` ends in it, as "gpu1:2201" */
    bool logged_in;                    /* the query ran there, whatever came of it */
    struct gpustat_evidence *evidence; /* the library's own; may be NULL */
};

struct gpustat_hosts {
    size_t count;
    struct gpustat_host *at;
};

/* Adds a host, which fails at once if its name or user could be taken for anything else. */
struct gpustat_host *gpustat_add_host(struct gpustat_pool *pool, struct gpustat_hosts *hosts,
                                      const char *name, const char *user);
/* `name` is the file's, for messages. */
int gpustat_parse_hostfile(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_hosts *hosts, struct gpustat_error *error);

/* What a probe learns beside the readings: the facts that tell whose devices they are. */

#define GPUSTAT_NOT_KNOWN (-1)
#define GPUSTAT_UNLISTED_DEVICE SIZE_MAX

/* The job that a cgroup's path names. Both numbers are 0 for a cgroup outside any job. */
struct gpustat_cgroup {
    bool is_known;
    int64_t job_id;
    uint64_t sluid;
};

/* One process on one device. */
struct gpustat_process {
    size_t device;    /* its position among the host's, or GPUSTAT_UNLISTED_DEVICE */
    int64_t pid, uid; /* either may be GPUSTAT_NOT_KNOWN */
    struct gpustat_cgroup cgroup;
};

struct gpustat_processes {
    size_t count;
    struct gpustat_process *at;
};

struct gpustat_evidence {
    /* Set beforehand, for a probe that runs as a step of this job. */
    const struct gpustat_job *job;
    int64_t gpus;                             /* the whole ones that it holds on the host */
    const struct gpustat_node *cluster_nodes; /* those that the job's `nodes` count */

    /* From that step's environment. The lists are NULL without one. */
    int64_t step_id;
    const char *slurm_indices;   /* SLURM_STEP_GPUS */
    const char *visible_devices; /* those that the job's programs are told to use */

    struct gpustat_cgroup login; /* the probe's own */
    struct gpustat_processes processes;

    bool has_new_job; /* one may have started since Slurm was read */
};

/* The job that the host is probed in, or NULL. */
static inline const struct gpustat_job *gpustat_probed_job(const struct gpustat_host *host)
{
    return host->evidence ? host->evidence->job : NULL;
}

static inline bool gpustat_is_in_some_job(struct gpustat_cgroup cgroup)
{
    return cgroup.job_id || cgroup.sluid;
}

static inline bool gpustat_is_in_job(struct gpustat_cgroup cgroup, const struct gpustat_job *job)
{
    return cgroup.sluid ? cgroup.sluid == job->sluid : cgroup.job_id == job->id;
}

/* Root's, outside any job: a monitor, or a container that any job may have started. */
static inline bool gpustat_is_service(const struct gpustat_process *process)
{
    return process->uid == 0 && !gpustat_is_in_some_job(process->cgroup);
}

bool gpustat_may_belong_to(const struct gpustat_process *process, const struct gpustat_job *job);

void gpustat_add_process(struct gpustat_pool *pool, struct gpustat_processes *processes,
                         struct gpustat_process process);

/* One process may use several GPUs. One whose number is withheld counts each time. */
int64_t gpustat_count_processes(struct gpustat_pool *pool, struct gpustat_processes processes);

/* Means of readings, over devices or over time. Unknown readings stay out. */

struct gpustat_mean {
    double sum;
    int64_t count;
};

struct gpustat_means {
    struct gpustat_mean power_w, util_pct, mem_used_mib, mem_total_mib;
};

void gpustat_add_readings(struct gpustat_means *means, const struct gpustat_device *device);
void gpustat_add_means(struct gpustat_means *total, const struct gpustat_means *part);

/* NAN without a reading. */
double gpustat_mean_value(struct gpustat_mean mean);

#endif
