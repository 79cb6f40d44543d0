/* The few nodes of a busy cluster that have a GPU to give, for a quick look at whether a pass of
 * backfill can still start a job. */
#ifndef GPUSTAT_SCHED_OPEN_NODES_H
#define GPUSTAT_SCHED_OPEN_NODES_H

#include "sched.h"

struct gpustat_open_node {
    uint32_t id;
    int64_t gpus;    /* idle or preemptible, as the pass began */
    int64_t seconds; /* until a plan takes it */
};

struct gpustat_open_nodes {
    const struct gpustat_sched *sched;
    const struct gpustat_pass *pass;
    size_t plans_seen;
    size_t count;
    struct gpustat_open_node *at;
    struct gpustat_map hopeless; /* candidates, which jobs that ask alike share */
};

struct gpustat_open_nodes gpustat_find_open_nodes(const struct gpustat_sched *sched,
                                                  const struct gpustat_pass *pass);

/* False if the job cannot start past the plans made so far, and for one without GPUs. */
bool gpustat_may_start(struct gpustat_open_nodes *open, struct gpustat_queue_rec *rec);

/* Whether the job could run on one that no plan has taken so far. */
bool gpustat_has_unplanned_node(struct gpustat_open_nodes *open,
                                const struct gpustat_candidate *candidate);

#endif
