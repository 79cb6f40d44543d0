/* Placing an export's runs in the period. */
#ifndef GPUSTAT_SACCT_CALENDAR_H
#define GPUSTAT_SACCT_CALENDAR_H

#include "times.h"

#include "gpustat/waste.h"

/* A file's dates are all in one order, which any row may give away, so a run for which the order
 * matters waits until one does. Start it zeroed, with `ledger` set. */
struct gpustat_calendar {
    struct gpustat_ledger *ledger;
    bool shown[GPUSTAT_DATE_ORDERS]; /* some row can be read in this order only */
    const char *example;             /* the first date for which the order mattered */
    bool approximate;                /* a run at the period's edge had no time of day */

    /* The runs that wait, with copies of their texts. */
    struct gpustat_pool pool;
    size_t waiting_count;
    struct gpustat_placed_run *waiting;
};

/* Learns the order from any date of the file, be it of a job without GPUs. */
void gpustat_calendar_see(struct gpustat_calendar *calendar, struct gpustat_span date);

/* Adds the run to the ledger, now or later. A resized job's second record starts at its `submit`,
 * which is otherwise NULL. Returns what is wrong with the times, or NULL. */
const char *gpustat_calendar_add(struct gpustat_calendar *calendar, const struct gpustat_run *run,
                                 struct gpustat_span start, struct gpustat_span end,
                                 const struct gpustat_span *submit);

/* At an export's end. Fails if the order is still in doubt. `name` is the file's. */
int gpustat_calendar_settle(struct gpustat_calendar *calendar, const char *name,
                            struct gpustat_error *error);

#endif
