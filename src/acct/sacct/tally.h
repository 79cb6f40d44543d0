/* Entering an export's rows into a usage table, and accounting for those that are left out. */
#ifndef GPUSTAT_ACCT_SACCT_TALLY_H
#define GPUSTAT_ACCT_SACCT_TALLY_H

#include "acct/run.h"
#include "acct/usage.h"
#include "columns.h"
#include "times.h"
#include "util/map.h"
#include "util/text.h"

/* Counts a run once, however many of the exports that were joined in one file have it. */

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
void gpustat_enter_once(struct gpustat_joined *joined, struct gpustat_usage_table *table,
                        const struct gpustat_run *run);

/* At the header of a further export. */
void gpustat_begin_next_export(struct gpustat_joined *joined);

/* At the file's end. */
void gpustat_enter_running(struct gpustat_joined *joined, struct gpustat_usage_table *table);

void gpustat_joined_release(struct gpustat_joined *joined);

/* Gives a run its times, as one order of day and month reads them. */

/* Placing an export's runs in the period. */

/* A file's dates are all in one order, which any row may give away, so a run for which the order
 * matters waits until one does. Start it zeroed, with `table` set. */
struct gpustat_calendar {
    struct gpustat_usage_table *table;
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

/* Adds the run to the usage table, now or later. Returns what is wrong with the times, or NULL. */
const char *gpustat_calendar_add(struct gpustat_calendar *calendar, const struct gpustat_run *run,
                                 const struct gpustat_time_cells *cells);

/* At an export's end. Fails if the order is still in doubt. `name` is the file's. */
int gpustat_calendar_settle(struct gpustat_calendar *calendar, const char *name,
                            struct gpustat_error *error);

/* A job's row, read. */
struct gpustat_sacct_job {
    struct gpustat_run run;
    struct gpustat_run_details details;
    struct gpustat_time_cells times;
    int64_t line;
};

/* Start it zeroed, with `name`, `table`, `warnings` and the calendar's usage table set. */
struct gpustat_sacct_tally {
    const char *name; /* the file's */
    struct gpustat_usage_table *table;
    struct gpustat_list *warnings;
    struct gpustat_calendar calendar;

    struct gpustat_buffer last_job; /* the JobID of the last good row */
    int64_t rows;                   /* good and bad, without steps */
    int64_t bad_rows;
    int64_t gpu_rows;
    const char *first_problem;

    struct gpustat_map
        resized;              /* a job's id -> when it was resized, while its next record is due */
    bool has_open_suspension; /* a running job lacks its suspended time */

    /* For the details of the last few jobs, and how long their rows were. */
    struct gpustat_pool recent;
    size_t recent_bytes;

    /* A job that waits for the rows of its steps, with its texts in `recent`. */
    bool is_holding;
    struct gpustat_sacct_job held;
    bool has_held, has_steps; /* in the whole file */
};

/* Whether the row is of a step, such as 102.batch, whose GPUs its job's row has already. */
bool gpustat_sacct_is_step(const struct gpustat_sacct_tally *tally,
                           const struct gpustat_sacct_columns *columns,
                           const struct gpustat_sacct_row *row);

/* Enters the row that starts on `line`, or leaves it out with a warning. A step adds its peaks to
 * its job. */
void gpustat_sacct_tally_row(struct gpustat_sacct_tally *tally,
                             const struct gpustat_sacct_columns *columns,
                             const struct gpustat_fields *fields, char delimiter, int64_t line);

/* Enters the job that is held, if any. */
void gpustat_sacct_tally_flush(struct gpustat_sacct_tally *tally);

/* Counts a row that cannot be read. */
void gpustat_sacct_tally_bad_row(struct gpustat_sacct_tally *tally, int64_t line,
                                 const char *problem);

/* Whether so many rows have been bad, and none good, that reading on is of no use. */
bool gpustat_sacct_tally_is_hopeless(const struct gpustat_sacct_tally *tally);

/* At the file's end: enters the runs that still wait, and warns of what the totals lack. */
int gpustat_sacct_tally_finish(struct gpustat_sacct_tally *tally, struct gpustat_error *error);

void gpustat_sacct_tally_release(struct gpustat_sacct_tally *tally);

#endif
