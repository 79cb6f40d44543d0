/* Gives a run its times, as one order of day and month reads them. */
#ifndef GPUSTAT_SACCT_PLACING_H
#define GPUSTAT_SACCT_PLACING_H

#include "times.h"

#include "model/usage/usage.h"

struct gpustat_row_times {
    struct gpustat_cell_time submit, eligible, start, end;
    bool may_follow_resize, follows_resize, lacks_elapsed, lacks_suspension;
    int64_t uncounted_seconds;
};

/* Returns whether the result is a guess that matters. */
bool gpustat_place_run(const struct gpustat_query *query, const struct gpustat_row_times *times,
                       size_t order, struct gpustat_run *run);

#endif
