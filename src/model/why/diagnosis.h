/* Why jobs wait, and what would help. */
#ifndef GPUSTAT_MODEL_DIAGNOSIS_H
#define GPUSTAT_MODEL_DIAGNOSIS_H

#include "place_in_line.h"
#include "reasons.h"

/* Without named jobs, changes are tried for only so many kinds of request. */
#define GPUSTAT_MOST_REMEDIES 8

struct gpustat_diagnosis {
    struct gpustat_place_in_line place;
    bool knows_place;
    enum gpustat_wait_cause cause;
    int64_t start;                 /* 0 if it is not known */
    struct gpustat_list blockers;  /* the names of jobs */
    struct gpustat_list sentences; /* the explanation */
    const char *advice;            /* may be NULL */
    const char *fix_effect, *fix;  /* both NULL, or a sentence and its command */
};

struct gpustat_diagnoses {
    size_t count;
    struct gpustat_diagnosis *at; /* in the scheduler's order */
    bool some_untried;            /* for the limit above */
};

/* `jobs` are positions of pending ones. The survey must select everything, and its request gives
 * the groups of one user. Failure shows in pool->failed. */
struct gpustat_diagnoses gpustat_diagnose(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey,
                                          const struct gpustat_ids *jobs, bool tries_all);

#endif
