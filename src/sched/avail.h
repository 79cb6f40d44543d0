/* The nodes on which one of the next passes would start a job, and with which time limits. */
#ifndef GPUSTAT_SCHED_AVAIL_H
#define GPUSTAT_SCHED_AVAIL_H

#include "sched.h"

struct gpustat_avail_node {
    uint32_t id;
    bool has_room;     /* for all of the time limit, the waiting jobs aside */
    int64_t gpus;      /* that the job could have */
    int64_t idle_gpus; /* those of them that need no preemption */
    int64_t moment;    /* at which it would get them */

    /* The longest time limit, and what sets it. */
    int64_t max_time;
    const struct gpustat_planned_job *planned;
    const struct gpustat_reservation *reservation;
};

struct gpustat_avail {
    size_t count, sure_count;
    /* First those whose plan is known, and within each part the longest first. */
    struct gpustat_avail_node *at;

    int64_t nodes_with_room; /* once the jobs ahead have started that can */
    const char *bf_stop;     /* the parameter that keeps backfill from the job, or NULL */
    int64_t bf_limit;        /* its value */
    const struct gpustat_pass *last_pass; /* of backfill that reaches it, or NULL */
    int64_t last_moment;                  /* in that pass, or else in the last of all */
};

/* Any node will do that lasts a minute. The list holds until the next call. */
struct gpustat_avail gpustat_find_avail(const struct gpustat_sched *sched,
                                        const struct gpustat_candidate *candidate);

/* Its `bf_stop`, in words. */
const char *gpustat_why_unreached(struct gpustat_pool *pool, const struct gpustat_avail *avail);

/* The longest time limit with which a job starts, and what sets it. */
struct gpustat_max_time {
    int64_t seconds;   /* 0 if there is none; GPUSTAT_UNLIMITED if any will do */
    int64_t closes_in; /* the same by the clock alone, which goes on while people read */
    const char *cause; /* in words; NULL for the two extremes */
};

/* The node's, cut to what the partition and the limits allow. */
struct gpustat_headroom;
struct gpustat_max_time gpustat_max_time_on(const struct gpustat_sched *sched,
                                            const struct gpustat_candidate *candidate,
                                            const struct gpustat_headroom *headroom,
                                            const struct gpustat_avail_node *node);

/* A time limit to print: less what a reader may take to paste it. It may be 0. */
int64_t gpustat_safe_seconds(const struct gpustat_max_time *max_time);

/* Why the job may not start even on nodes whose plan is known; or NULL. */
const char *gpustat_doubt_of(const struct gpustat_candidate *candidate);

#endif
