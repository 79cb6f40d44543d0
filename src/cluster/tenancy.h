/* The jobs on each node, and what each holds there. */
#ifndef GPUSTAT_CLUSTER_TENANCY_H
#define GPUSTAT_CLUSTER_TENANCY_H

#include "count.h"

struct gpustat_tenancy {
    const struct gpustat_job *job;
    const char *gres; /* its GRES text for this node, or NULL */
    const struct gpustat_tenancy *next;
};

/* For each of the cluster's nodes, the first of its jobs. NULL when memory runs out. */
const struct gpustat_tenancy **gpustat_find_tenancies(struct gpustat_pool *pool,
                                                      const struct gpustat_cluster *cluster);

/* Slurm does not say how a job's CPUs are spread, so this takes them to be spread evenly. */
int64_t gpustat_cpus_held(const struct gpustat_tenancy *tenancy);
/* Whole GPUs of one of the node's stocks, or of all for NULL. */
int64_t gpustat_gpus_held(const struct gpustat_tenancy *tenancy,
                          const struct gpustat_gpu_node *node, const struct gpustat_stock *stock);

/* Whether the job has a part in stranding the node's idle GPUs. Where they lack CPUs or memory,
 * that is a job with a larger share of those than of the node's GPUs. */
bool gpustat_strands(const struct gpustat_tenancy *tenancy, const struct gpustat_gpu_node *node,
                     enum gpustat_cause cause);

#endif
