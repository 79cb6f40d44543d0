/* What the scheduler means to do with the waiting jobs, as claims on nodes. A claim names no user,
 * so a snapshot can hold it where it may not hold the jobs. */
#ifndef GPUSTAT_MODEL_SCHEDULE_H
#define GPUSTAT_MODEL_SCHEDULE_H

#include "model/cluster/cluster.h"

/* A claim has one of the first five. */
enum gpustat_claim_flag {
    /* Backfill keeps these nodes for a job from `start` to `end`. */
    GPUSTAT_CLAIM_PLANNED = 1 << 0,
    /* `amount` jobs wait in the partition that has these nodes. */
    GPUSTAT_CLAIM_LINE = 1 << 1,
    /* Jobs may be given `amount` of these nodes from `start` on. Slurm does not say which. */
    GPUSTAT_CLAIM_FLOATING = 1 << 2,
    /* Backfill's last pass has not come to some of the jobs that wait for these nodes. */
    GPUSTAT_CLAIM_UNREACHED = 1 << 3,
    /* A job has left these nodes since that pass. */
    GPUSTAT_CLAIM_VACATED = 1 << 4,

    GPUSTAT_CLAIM_IN_RESERVATION = 1 << 5,
};

struct gpustat_claim {
    struct gpustat_ids nodes;
    int64_t flags, start, end, amount;
    int64_t tier;
    const char *qos;          /* may be NULL */
    int64_t job_id, priority; /* 0 where the jobs are not held */
};

enum gpustat_schedule_flag {
    GPUSTAT_BACKFILLS = 1 << 0,
    GPUSTAT_PLAN_HIDDEN = 1 << 1, /* by PrivateData=jobs */
    GPUSTAT_TIERS_PREEMPT = 1 << 2,
    GPUSTAT_QOS_PREEMPT = 1 << 3,
    GPUSTAT_LINEAR_STAGES = 1 << 4, /* bf_window_linear */
};

/* A job that Slurm still lists for a while. */
struct gpustat_ended_job {
    int64_t id, array_id, array_task, end_time;
    const char *state, *nodes;
};

struct gpustat_schedule {
    int64_t flags;
    int64_t last_pass;            /* when backfill last began one */
    int64_t interval, resolution; /* bf_interval and bf_resolution */
    int64_t most_tested;          /* the jobs that one pass comes to, or 0 if that is not fixed */
    int64_t overrun; /* how long a job may outlast its limit: KillWait, OverTimeLimit */

    size_t claim_count;
    struct gpustat_claim *claims;

    /* A snapshot does not keep these. */
    size_t ended_count;
    struct gpustat_ended_job *ended;
};

/* Whether the plan could bear on a count: only the jobs tell it, and they are costly to fetch. */
bool gpustat_plan_matters(const struct gpustat_cluster *cluster);

/* Fills the claims of the cluster's schedule from its jobs. Failure shows in pool->failed. */
void gpustat_note_claims(struct gpustat_pool *pool, struct gpustat_cluster *cluster);

/* Sets each node's `planned_from` from the claims. */
void gpustat_mark_planned_nodes(struct gpustat_cluster *cluster);

/* Replaces a plan that PrivateData hides with that of `lender`, a snapshot of the same cluster. */
void gpustat_borrow_plan(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                         const struct gpustat_cluster *lender);

#endif
