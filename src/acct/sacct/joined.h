/* Counts a run once, however many of the exports that were joined in one file have it. */
#ifndef GPUSTAT_ACCT_SACCT_JOINED_H
#define GPUSTAT_ACCT_SACCT_JOINED_H

#include "acct/usage.h"
#include "util/buffer.h"
#include "util/map.h"

/* Start it zeroed. */
struct gpustat_joined {
    /* The runs of the export that is being read, which are only looked up once another begins. */
    struct gpustat_buffer current;

    struct gpustat_pool pool;
    struct gpustat_map earlier; /* a run's key -> the seconds that have been counted */

    /* These wait for the file's end, as a later export may have how they ended. */
    size_t running_count;
    struct gpustat_run *running;

    bool is_joined, matched_without_start;
};

/* Enters what no earlier export had of the run. */
void gpustat_enter_once(struct gpustat_joined *joined, struct gpustat_ledger *ledger,
                        const struct gpustat_run *run);

/* At the header of a further export. False if there is no memory. */
bool gpustat_begin_next_export(struct gpustat_joined *joined);

/* At the file's end. False if there is no memory. */
bool gpustat_enter_running(struct gpustat_joined *joined, struct gpustat_ledger *ledger);

void gpustat_joined_release(struct gpustat_joined *joined);

#endif
