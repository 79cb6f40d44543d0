/* Slurm's reason codes in plain words. */
#ifndef GPUSTAT_SCHED_WHY_REASONS_H
#define GPUSTAT_SCHED_WHY_REASONS_H

#include "util/text.h"

enum gpustat_wait_cause {
    GPUSTAT_FOR_RESOURCES,
    GPUSTAT_FOR_PRIORITY,
    GPUSTAT_FOR_LIMIT,
    GPUSTAT_FOR_HOLD,
    GPUSTAT_FOR_DEPENDENCY,
    GPUSTAT_FOR_BEGIN_TIME,
    GPUSTAT_FOR_RESERVATION,
    GPUSTAT_FOR_NODES_DOWN,
    GPUSTAT_FOR_EVER,
    GPUSTAT_FOR_OTHER,
};

struct gpustat_reason {
    enum gpustat_wait_cause cause;
    const char *sentence;
    const char *advice; /* may be NULL */
};

/* `code` is as squeue prints it. `detail` is the job's state_desc, or NULL. */
struct gpustat_reason gpustat_read_reason(struct gpustat_pool *pool, const char *code,
                                          const char *detail);

/* For the `cause` column. */
const char *gpustat_cause_word(enum gpustat_wait_cause cause);

#endif
