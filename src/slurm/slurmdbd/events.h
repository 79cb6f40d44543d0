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

#endif
