/* slurmdbd's events: which nodes and GPUs a cluster had, and when a node was out. */
#ifndef GPUSTAT_SLURM_SLURMDBD_EVENTS_H
#define GPUSTAT_SLURM_SLURMDBD_EVENTS_H

#include "database.h"

struct gpustat_event {
    const char *nodes, *tres;
    int64_t start, end;
    bool is_outage;                      /* of a node */
    struct gpustat_inference *inference; /* of a cluster's, for hardware.c */
};

/* In the order of time. */
struct gpustat_event_list {
    size_t count;
    struct gpustat_event *at;
};

struct gpustat_events {
    struct gpustat_event_list of_cluster;
    struct gpustat_groups of_nodes; /* of struct gpustat_event_list */
    struct gpustat_map by_node;     /* the same, by the node's name */
    bool are_private;
};

/* Gives each cluster its `events`, from database->events_since up to now, unless they have them. */
int gpustat_read_events(struct gpustat_database *database, struct gpustat_error *error);

/* The first that ends after the time, or NULL. `list` may be NULL. */
struct gpustat_event *gpustat_event_from(const struct gpustat_event_list *list, int64_t time);

/* The types of past GPUs. Where accounting does not name them, they are inferred from the nodes of
 * today, unless the events show that those have changed. Only that asks the controller. */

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
