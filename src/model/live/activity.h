/* What probed GPUs are doing, and which of those that Slurm has allocated do nothing. */
#ifndef GPUSTAT_MODEL_ACTIVITY_H
#define GPUSTAT_MODEL_ACTIVITY_H

#include "join.h"

#define GPUSTAT_NOT_KNOWN (-1)

/* Unknown readings stay out. */
struct gpustat_mean {
    double sum;
    int64_t count;
};

struct gpustat_job_names {
    bool known;
    struct gpustat_list jobs, users;
};

/* Of a device, a host, or all hosts. A count may be GPUSTAT_NOT_KNOWN. */
struct gpustat_activity {
    int64_t gpus, processes;
    struct gpustat_mean power_w, util_pct, mem_used_mib, mem_total_mib;
    const char *failure, *trouble; /* as for a host */

    /* From Slurm's records. */
    const char *cluster;
    int64_t allocated;
    int64_t idle_allocated;           /* a lower bound */
    struct gpustat_job_names holders; /* of GPUs on the host */
    struct gpustat_job_names idlers;  /* those of them that certainly leave a GPU idle */
};

/* With nothing known. */
struct gpustat_activity gpustat_no_activity(void);

/* `joined` may be NULL. */
struct gpustat_activity gpustat_host_activity(struct gpustat_pool *pool,
                                              const struct gpustat_host *host,
                                              const struct gpustat_joined_node *joined,
                                              struct gpustat_list *warnings);
struct gpustat_activity gpustat_device_activity(const struct gpustat_device *device,
                                                const struct gpustat_activity *of_host,
                                                const struct gpustat_joined_node *joined);

/* Adds what is known of the counts and readings. */
void gpustat_add_activity(struct gpustat_activity *total, const struct gpustat_activity *part);

/* NAN without a reading. */
double gpustat_mean_value(struct gpustat_mean mean);

#endif
