/* The scheduler's settings, and its plan for the nodes. A plan entry names no user, so a
 * snapshot can hold it where it may not hold the jobs. */
#ifndef GPUSTAT_CLUSTER_SCHEDULE_H
#define GPUSTAT_CLUSTER_SCHEDULE_H

#include "cluster.h"

/* A plan entry with neither of the first two says only that the plan for its nodes is not known. */
enum gpustat_plan_flag {
    /* Backfill keeps these nodes for a job from `start` to `end`. */
    GPUSTAT_PLAN_BACKFILL = 1 << 0,
    /* `amount` jobs wait in the partition that has these nodes. */
    GPUSTAT_PLAN_PENDING = 1 << 1,
    /* Backfill does not come to the end of the queue for these nodes. */
    GPUSTAT_PLAN_UNREACHED = 1 << 3,
    GPUSTAT_PLAN_IN_RESERVATION = 1 << 5,
};

struct gpustat_plan_entry {
    struct gpustat_ids nodes;
    int64_t flags, start, end, amount;
    int64_t tier;
    const char *qos;  /* may be NULL */
    int64_t job_id;   /* 0 where the jobs are not held */
    int64_t priority; /* 0 if it comes first in its tier */
};

enum gpustat_schedule_flag {
    GPUSTAT_BACKFILLS = 1 << 0,
    GPUSTAT_PLAN_HIDDEN = 1 << 1, /* by PrivateData=jobs */
    GPUSTAT_TIERS_PREEMPT = 1 << 2,
    GPUSTAT_QOS_PREEMPT = 1 << 3,
};

/* A job that Slurm still lists for a while. */
struct gpustat_ended_job {
    int64_t id, array_id, array_task, end_time;
    const char *state;
};

enum gpustat_priority_type {
    GPUSTAT_PRIORITY_UNKNOWN, /* the snapshot does not say */
    GPUSTAT_PRIORITY_BASIC,
    GPUSTAT_PRIORITY_MULTIFACTOR,
};

/* Partitions, QOS and associations each carry their own weighted part of a priority. Such parts and
 * other fractions are kept in millionths. */
#define GPUSTAT_MILLION 1000000

struct gpustat_schedule {
    int64_t flags;
    int64_t last_pass; /* when backfill last began one */
    int64_t overrun;   /* how long a job may outlast its limit: KillWait, OverTimeLimit */
    int64_t has_submit_filter;
    int64_t max_array_size, max_array_tasks; /* 0 if not known, or not set */

    /* SchedulerParameters. 0 is off, or for the window and an array's plans, Slurm's default. */
    int64_t interval, resolution, most_tested; /* bf_interval, bf_resolution, bf_max_job_test */
    int64_t bf_window, bf_window_linear, bf_node_space_size, bf_max_job_array_resv;
    int64_t bf_max_job_user, bf_max_job_part, bf_max_job_assoc, bf_max_job_user_part;
    int64_t bf_min_age_reserve, bf_min_prio_reserve, bf_job_part_count_reserve;
    int64_t bf_one_resv_per_job, assoc_limit_stop;

    /* What the priority plugin needs beside those parts. */
    int64_t priority_type, weight_job_size, favor_small, small_relative_to_time, no_normal_tres;
    const char *weight_tres;
    int64_t cluster_nodes, cluster_cpus;

    /* How priorities move. */
    int64_t weight_age, max_age, weight_fair_share, decay_half_life, is_fair_tree;

    size_t plan_entry_count;
    struct gpustat_plan_entry *plan_entries;

    /* A snapshot does not keep these. */
    bool enforces_all_partitions; /* EnforcePartLimits=ALL */
    const char *plugstack;        /* PlugStackConfig, or NULL */
    size_t ended_count;
    struct gpustat_ended_job *ended;
};

/* Whether the plan could bear on a count: only the jobs tell it, and they are costly to fetch. */
bool gpustat_plan_matters(const struct gpustat_cluster *cluster);

/* Sets each node's `planned_from` from the plan. */
void gpustat_mark_planned_nodes(struct gpustat_cluster *cluster);

/* Replaces a plan that PrivateData hides with that of `lender`, a snapshot of the same cluster. */
void gpustat_borrow_plan(struct gpustat_pool *pool, struct gpustat_cluster *cluster,
                         const struct gpustat_cluster *lender);

/* The jobs that have lately ended in a cluster's GPU partitions, from which the forecast learns. */

#define GPUSTAT_MOST_PAST_JOBS 5000

enum gpustat_past_flag {
    GPUSTAT_PAST_PRIVATE = 1 << 0, /* slurmdbd's own PrivateData covers jobs, or may */
    GPUSTAT_PAST_OWN = 1 << 1,     /* so it holds only the reader's */
    GPUSTAT_PAST_FAILED = 1 << 2,  /* slurmdbd did not answer */
};

struct gpustat_past {
    int64_t flags;
    int64_t since, until; /* when they ended */

    /* Each asks for what it was given, and has the times at which it really started and ended. */
    size_t job_count;
    struct gpustat_job *jobs;
};

#endif
