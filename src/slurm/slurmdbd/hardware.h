/* The types of past GPUs. Where accounting does not name them, they are inferred from the nodes of
 * today, unless the events show that those have changed. Only that asks the controller. */
#ifndef GPUSTAT_SLURM_SLURMDBD_HARDWARE_H
#define GPUSTAT_SLURM_SLURMDBD_HARDWARE_H

#include "events.h"

/* The GPUs of a job, or of a node's event. `nodes` is NULL for some of any of the cluster's. */
struct gpustat_recorded_gpus {
    struct gpustat_recorded_cluster *cluster;
    const char *nodes, *tres;
    int64_t time;
};

/* Those that `mix` leaves out are untyped. */
int gpustat_find_types(struct gpustat_database *database, struct gpustat_pool *scratch,
                       struct gpustat_recorded_gpus gpus, struct gpustat_gpu_mix *mix,
                       struct gpustat_error *error);

/* The same for an event of the cluster. Sets *surplus to the GPUs that it has beyond `mix`, if a
 * node that cannot be told has lost some since; or below 0, gained some. */
int gpustat_find_cluster_types(struct gpustat_database *database,
                               struct gpustat_recorded_cluster *cluster,
                               struct gpustat_event *event, struct gpustat_gpu_mix *mix,
                               int64_t *surplus, struct gpustat_error *error);

#endif
