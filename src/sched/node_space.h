/* Backfill's timeline: which nodes it keeps for whom, and where one more job finds a place. */
#ifndef GPUSTAT_SCHED_NODE_SPACE_H
#define GPUSTAT_SCHED_NODE_SPACE_H

#include "sched.h"

/* With preemption, backfill takes a job of a NoReserve QOS to run for a minute. */
bool gpustat_ignores_plans(const struct gpustat_sched *sched,
                           const struct gpustat_candidate *candidate);

/* How long backfill takes the job to run. */
int64_t gpustat_planned_seconds(const struct gpustat_sched *sched,
                                const struct gpustat_candidate *candidate);

/* Backfill plans nothing that starts after this. */
int64_t gpustat_window_end(const struct gpustat_sched *sched, const struct gpustat_pass *pass);

/* For a job that starts then, and runs so long. */
struct gpustat_planned_job gpustat_slot_for(const struct gpustat_sched *sched, int64_t start_time,
                                            int64_t seconds);

void gpustat_add_plan(struct gpustat_sched *sched, struct gpustat_pass *pass,
                      const struct gpustat_planned_job *planned);

/* A job's look at the node space. */
struct gpustat_plan_test {
    const struct gpustat_sched *sched;
    const struct gpustat_pass *pass;
    const struct gpustat_candidate *candidate;
    int64_t moment;
    bool is_asked; /* about, so its own plans are not in its way, and no start is too late */
    bool now_only;
};

/* The plan that first takes the node after `time`, or NULL. */
const struct gpustat_planned_job *gpustat_next_plan(const struct gpustat_plan_test *test,
                                                    uint32_t id, int64_t time);

/* When and where the job would start. Its `start_time` is 0 if backfill finds no place. */
struct gpustat_planned_job gpustat_find_slot(const struct gpustat_plan_test *test);

#endif
