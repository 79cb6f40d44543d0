/* What a probe learns beside the readings: the facts that tell whose devices they are. */
#ifndef GPUSTAT_LIVE_EVIDENCE_H
#define GPUSTAT_LIVE_EVIDENCE_H

#include "live.h"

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

#endif
