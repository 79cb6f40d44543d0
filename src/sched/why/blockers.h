/* The jobs that are in a waiting job's way, by name. */
#ifndef GPUSTAT_SCHED_WHY_BLOCKERS_H
#define GPUSTAT_SCHED_WHY_BLOCKERS_H

#include "sched/sched.h"

/* Those that run on these nodes and end by `start`, and those that are planned there before it. */
struct gpustat_list gpustat_blockers_on(const struct gpustat_sched *sched,
                                        const struct gpustat_job *job,
                                        const struct gpustat_ids *nodes, int64_t start);

/* Those that use up the limit. */
struct gpustat_list gpustat_blockers_under(const struct gpustat_sched *sched,
                                           const struct gpustat_limit *limit);

#endif
