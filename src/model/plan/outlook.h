/* The one judgement behind `free`, `fit` and `why`: whether a job that is submitted normally starts
 * at the scheduler's next pass, and with which time limits it would. */
#ifndef GPUSTAT_MODEL_OUTLOOK_H
#define GPUSTAT_MODEL_OUTLOOK_H

#include "base/time_units.h"
#include "model/fit/allowance.h"
#include "openings.h"

/* Best first. */
enum gpustat_start {
    GPUSTAT_STARTS,
    GPUSTAT_MAY_START, /* nothing that is known stops it, but not all is known */
    GPUSTAT_WAITS,
};

/* The warning for GPUSTAT_MAY_START, with its `why`. */
#define GPUSTAT_CANNOT_TELL "cannot tell for sure what starts now: %s"

/* Nobody wants a job cut to less. */
enum {
    GPUSTAT_SHORTEST_USEFUL = 10 * GPUSTAT_MINUTE_SECONDS
};

/* The longest time limit with which a job starts, and what sets it. */
struct gpustat_window {
    int64_t seconds;   /* 0 if there is none; GPUSTAT_UNLIMITED if any will do */
    int64_t closes_in; /* the same by the clock alone, which goes on while people read */
    const char *cause; /* in words; NULL for the two extremes */
};

struct gpustat_outlook {
    enum gpustat_start start;
    const char *why;              /* it waits or may wait; NULL if it simply has no room */
    struct gpustat_window window; /* what is certain of it */
    bool is_barred;               /* no waiting and no time limit would help */
    bool has_room;                /* for a short enough job, limits aside */
    bool preempts, is_preemptible;
    bool doubt_lasts;                  /* asking again will not make it sure */
    bool exceeds_limit;                /* it is too large for `limit`, whatever else runs */
    const struct gpustat_limit *limit; /* the one that stops it, or NULL */
    struct gpustat_list nodes;         /* those on which it starts, or may */
};

/* The choice's `seconds` is the job's time limit. Failure shows in the board's pool. */
struct gpustat_outlook gpustat_judge_start(const struct gpustat_board *board,
                                           const struct gpustat_choice *choice,
                                           const struct gpustat_limits *limits,
                                           const struct gpustat_rank *rank);

/* A time limit to print: the window's, less what a reader may take to paste it. It may be 0. */
int64_t gpustat_safe_seconds(const struct gpustat_window *window);

/* The rest are its steps, which `free` takes for many jobs at once. */

/* Why the partition, the account, the QOS or the reservation is not open to the job; or NULL. */
const char *gpustat_why_barred(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                               const struct gpustat_limits *limits);

/* Why the job may not start even where it has a sure window; or NULL. */
const char *gpustat_doubt_of(const struct gpustat_choice *choice,
                             const struct gpustat_limits *limits);

/* What the limits leave the job if it runs on the first of these. */
struct gpustat_allowance gpustat_allowance_on(struct gpustat_pool *pool,
                                              const struct gpustat_choice *choice,
                                              const struct gpustat_limits *limits,
                                              const struct gpustat_openings *openings);

/* `seconds` of the opening, cut to what the partition, the limits and the reservation allow. */
struct gpustat_window gpustat_window_of(const struct gpustat_board *board,
                                        const struct gpustat_choice *choice,
                                        const struct gpustat_allowance *allowance,
                                        const struct gpustat_opening *opening, int64_t seconds);

#endif
