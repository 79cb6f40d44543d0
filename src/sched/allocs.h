/* The jobs on each node, as they start and end. */
#ifndef GPUSTAT_SCHED_ALLOCS_H
#define GPUSTAT_SCHED_ALLOCS_H

#include "sched.h"

/* Fills the model's nodes and running jobs from the records. */
void gpustat_load_nodes(struct gpustat_sched *sched);

static inline const struct gpustat_node_use *gpustat_use_at(const struct gpustat_sched_node *node,
                                                            int64_t moment)
{
    const struct gpustat_node_use *use = node->use;

    while (use->before && use->step >= moment)
        use = use->before;
    return use;
}

/* From now on, Slurm's own plan for the jobs that could run on these is out of date. */
void gpustat_mark_changed(struct gpustat_sched *sched, const struct gpustat_ids *nodes);

/* Puts a job on its nodes. `running` has its job, candidate, nodes and step. */
void gpustat_allocate(struct gpustat_sched *sched, struct gpustat_running running, int64_t time);

/* Takes it off them. */
void gpustat_deallocate(struct gpustat_sched *sched, const struct gpustat_running *running,
                        int64_t step);

#endif
