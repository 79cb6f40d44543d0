/* Entering an export's rows into a ledger, and accounting for those that are left out. */
#ifndef GPUSTAT_SACCT_TALLY_H
#define GPUSTAT_SACCT_TALLY_H

#include "calendar.h"
#include "columns.h"

/* The command that messages recommend. */
#define GPUSTAT_SACCT_COMMAND                                                                      \
    "sacct -a -X -P -o jobid,user,account,elapsedraw,alloctres,admincomment"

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
};

/* Whether the row is of a step, such as 102.batch, whose GPUs its job's row has already. */
bool gpustat_sacct_is_step(const struct gpustat_sacct_tally *tally,
                           const struct gpustat_sacct_row *row);

/* Enters the row that starts on `line`, or leaves it out with a warning. A step is skipped. */
void gpustat_sacct_tally_row(struct gpustat_sacct_tally *tally,
                             const struct gpustat_sacct_columns *columns,
                             const struct gpustat_fields *fields, char delimiter, int64_t line);

/* Counts a row that cannot be read. */
void gpustat_sacct_tally_bad_row(struct gpustat_sacct_tally *tally, int64_t line,
                                 const char *problem);

/* Whether so many rows have been bad, and none good, that reading on is of no use. */
bool gpustat_sacct_tally_is_hopeless(const struct gpustat_sacct_tally *tally);

/* At the file's end: enters the runs that still wait, and warns of what the totals lack. */
int gpustat_sacct_tally_finish(struct gpustat_sacct_tally *tally, struct gpustat_error *error);

void gpustat_sacct_tally_release(struct gpustat_sacct_tally *tally);

#endif
