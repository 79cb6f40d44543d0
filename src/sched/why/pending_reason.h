/* Why jobs wait, and what would help. */
#ifndef GPUSTAT_SCHED_WHY_PENDING_REASON_H
#define GPUSTAT_SCHED_WHY_PENDING_REASON_H

#include "ahead.h"
#include "reasons.h"

/* Only so many jobs are judged in full. The others get Slurm's word, and a look at their limits. */
#define GPUSTAT_MOST_JUDGED 10

struct gpustat_pending_reason {
    const struct gpustat_ahead *place;
    bool knows_place, starts_now;
    enum gpustat_wait_cause cause;
    const struct gpustat_limit *limit;       /* the one that stops it, if that is in sight */
    int64_t start;                           /* 0 if it is not known */
    struct gpustat_list blockers;            /* the names of jobs */
    struct gpustat_list sentences;           /* the explanation */
    const char *advice;                      /* may be NULL */
    const char *fix_effect, *fix;            /* both NULL, or a sentence and its command */
    const struct gpustat_forecast *forecast; /* gpustat_forecast_pending sets it */
};

struct gpustat_pending_reasons {
    size_t count;
    struct gpustat_pending_reason *at; /* in the scheduler's order */
    bool some_unjudged;
};

/* `jobs` are positions of pending ones. The survey must select everything, and its request gives
 * the groups of one user. `reader` is the uid that "you" stands for. */
struct gpustat_pending_reasons gpustat_explain_pending(const struct gpustat_sched *sched,
                                                       const struct gpustat_ids *jobs,
                                                       int64_t reader);

#endif
