/* Entering an export's rows into a ledger, and accounting for those that are left out. */
#ifndef GPUSTAT_ACCT_SACCT_TALLY_H
#define GPUSTAT_ACCT_SACCT_TALLY_H

#include "acct/run.h"
#include "calendar.h"
#include "columns.h"

/* A job's row, read. */
struct gpustat_sacct_job {
    struct gpustat_run run;
    struct gpustat_run_details details;
    struct gpustat_time_cells times;
    int64_t line;
};

/* Start it zeroed, with `name`, `ledger`, `warnings` and the calendar's ledger set. */
struct gpustat_sacct_tally {
    const char *name; /* the file's */
    struct gpustat_ledger *ledger;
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
