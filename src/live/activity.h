/* What probed GPUs are doing, and which of those that Slurm has allocated do nothing. */
#ifndef GPUSTAT_LIVE_ACTIVITY_H
#define GPUSTAT_LIVE_ACTIVITY_H

#include "job_gpus.h"
#include "live.h"

struct gpustat_job_names {
    bool known;
    struct gpustat_list jobs, users;
};

/* Of a device, a host, a job, or all of them. A count may be GPUSTAT_NOT_KNOWN. */
struct gpustat_activity {
    int64_t gpus, processes;
    struct gpustat_means means;
    const char *failure, *trouble; /* as for a host */

    /* From Slurm's records. */
    const char *cluster;
    int64_t allocated;
    int64_t idle_allocated;           /* a lower bound */
    int64_t unallocated_busy;         /* the same */
    struct gpustat_job_names holders; /* of GPUs on the host; those that may hold the device */
    struct gpustat_job_names idlers;  /* those of them that certainly leave a GPU idle */
};

/* With nothing known. */
struct gpustat_activity gpustat_no_activity(void);

struct gpustat_activity gpustat_host_activity(struct gpustat_pool *pool,
                                              const struct gpustat_probed *probed,
                                              struct gpustat_list *warnings);
struct gpustat_activity gpustat_device_activity(struct gpustat_pool *pool,
                                                const struct gpustat_probed *probed,
                                                size_t position,
                                                const struct gpustat_activity *of_host);

/* Adds what is known of the counts and readings. */
void gpustat_add_activity(struct gpustat_activity *total, const struct gpustat_activity *part);

/* What each job's GPUs are doing, over all its nodes. */

struct gpustat_job_activity {
    const struct gpustat_job *job;
    struct gpustat_list nodes;
    struct gpustat_activity activity; /* `gpus` are those that it holds, read or not */
    bool is_untied;                   /* so it has no readings */

    size_t nodes_read;
    const char *problem, *problem_node; /* the first */
};

/* Of struct gpustat_job_activity. */
struct gpustat_groups gpustat_job_activities(struct gpustat_pool *pool,
                                             const struct gpustat_probed_nodes *nodes,
                                             const struct gpustat_wanted_jobs *wanted);

/* Of a node's GPUs that are in use with no allocation. */
struct gpustat_activity gpustat_unallocated_activity(struct gpustat_pool *pool,
                                                     const struct gpustat_probed *probed);

#endif
