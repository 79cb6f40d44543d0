/* Gives a run its times, as one order of day and month reads them. */
#ifndef GPUSTAT_ACCT_SACCT_PLACING_H
#define GPUSTAT_ACCT_SACCT_PLACING_H

#include "acct/usage.h"
#include "times.h"

struct gpustat_row_times {
    struct gpustat_cell_time submit, eligible, start, end;
    bool may_follow_resize, follows_resize, lacks_elapsed, lacks_suspension;
    int64_t uncounted_seconds;
};

/* Returns whether the result is a guess that matters. */
bool gpustat_place_run(const struct gpustat_query *query, const struct gpustat_row_times *times,
                       size_t order, struct gpustat_run *run);

#endif
