/* Placing an export's runs in the period. */
#ifndef GPUSTAT_ACCT_SACCT_CALENDAR_H
#define GPUSTAT_ACCT_SACCT_CALENDAR_H

#include "acct/usage.h"
#include "joined.h"
#include "times.h"

/* A file's dates are all in one order, which any row may give away, so a run for which the order
 * matters waits until one does. Start it zeroed, with `ledger` set. */
struct gpustat_calendar {
    struct gpustat_ledger *ledger;
    bool shown[GPUSTAT_DATE_ORDERS]; /* some row can be read in this order only */
    const char *example;             /* the first date for which the order mattered */
    bool approximate;                /* a run at the period's edge had no time of day */

    struct gpustat_known_days days;
    struct gpustat_joined joined;

    /* The runs that wait, with copies of their texts. */
    struct gpustat_pool pool;
    size_t waiting_count;
    struct gpustat_placed_run *waiting;
};

/* A row's times, each terminated, and what the rows around it tell of them. */
struct gpustat_time_cells {
    struct gpustat_span submit, eligible, start, end;
    bool repeats_job;    /* that of the row before, so it may have been resized */
    bool follows_resize; /* surely */
    bool lacks_elapsed;
    bool lacks_suspension; /* in its seconds, where it counts */
    int64_t
        uncounted_seconds; /* between its start and its end: suspended, where that does not count */
};

/* Adds the run to the ledger, now or later. Returns what is wrong with the times, or NULL. */
const char *gpustat_calendar_add(struct gpustat_calendar *calendar, const struct gpustat_run *run,
                                 const struct gpustat_time_cells *cells);

/* At an export's end. Fails if the order is still in doubt. `name` is the file's. */
int gpustat_calendar_settle(struct gpustat_calendar *calendar, const char *name,
                            struct gpustat_error *error);

#endif
