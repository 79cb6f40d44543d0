/* The one judgement behind `free`, `fit`, `why` and srun's line: what becomes of a job that is
 * submitted as it stands. */
#ifndef GPUSTAT_SCHED_WILL_RUN_H
#define GPUSTAT_SCHED_WILL_RUN_H

#include "avail.h"

/* Best first. */
enum gpustat_start {
    GPUSTAT_STARTS,    /* at one of the next passes */
    GPUSTAT_MAY_START, /* nothing that is known stops it, but not all is known */
    GPUSTAT_WAITS,
    GPUSTAT_NEVER,
};

/* The warning for GPUSTAT_MAY_START, with its `why`. */
#define GPUSTAT_CANNOT_TELL "cannot tell for sure what starts now: %s"

/* Nobody wants a job cut to less. */
enum {
    GPUSTAT_SHORTEST_USEFUL = 10 * GPUSTAT_MINUTE_SECONDS
};

struct gpustat_will_run {
    enum gpustat_start start;
    bool is_barred;   /* whatever its size and its time limit */
    bool has_room;    /* the waiting jobs and its limits aside */
    bool lacks_nodes; /* too many of those that could run it are down */
    bool preempts, is_preemptible;

    const char *why;                          /* it does not start; NULL if it does */
    const struct gpustat_limit *limit;        /* the one that stops it, or NULL */
    struct gpustat_max_time max_time;         /* with which it is sure to start */
    const struct gpustat_reservation *magnet; /* one that draws it in, or NULL */

    /* If every job runs to its limit. 0 if that cannot be told, or was not asked. */
    int64_t start_time;
    struct gpustat_ids nodes; /* that it could have now, or would have then */
};

/* Without a `start_time`. Its `nodes` hold until the next call. */
struct gpustat_will_run gpustat_starts_now(const struct gpustat_sched *sched,
                                           const struct gpustat_candidate *candidate);

/* The same, and when it starts if it must wait. */
struct gpustat_will_run gpustat_will_run(const struct gpustat_sched *sched,
                                         const struct gpustat_candidate *candidate);

#endif
