/* How many waiting jobs come before some others. */
#ifndef GPUSTAT_SCHED_WHY_AHEAD_H
#define GPUSTAT_SCHED_WHY_AHEAD_H

#include "sched/sched.h"

/* Those ahead may run on its nodes, and want its type of GPU or any. */
struct gpustat_ahead {
    const struct gpustat_job *job;
    struct gpustat_span type; /* the one that it asks for; empty for any, or for several */
    int64_t gpus;             /* that it asks for */
    int64_t jobs_ahead, gpus_ahead;
    int64_t own_jobs_ahead; /* those of them that have the same user */

    size_t rec_count;
    struct gpustat_queue_rec **recs; /* its own, in order */
};

/* `jobs` are positions of pending ones. Returns as many, in the scheduler's order; or NULL. */
struct gpustat_ahead *gpustat_count_ahead(const struct gpustat_sched *sched,
                                          const struct gpustat_ids *jobs);

#endif
