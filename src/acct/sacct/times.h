/* The times of an export, as sacct writes them or as a spreadsheet rewrites them. */
#ifndef GPUSTAT_ACCT_SACCT_TIMES_H
#define GPUSTAT_ACCT_SACCT_TIMES_H

#include "util/text.h"

#define GPUSTAT_SACCT_DAY_SECONDS 86400
/* Two times that have lost their seconds may be this much further apart than the job ran. */
#define GPUSTAT_SACCT_ROUNDING_SECONDS 120

/* The two ways to read "03/04/2026". */
enum gpustat_date_order {
    GPUSTAT_MONTH_FIRST,
    GPUSTAT_DAY_FIRST,
    GPUSTAT_DATE_ORDERS,
};

struct gpustat_cell_time {
    int64_t at[GPUSTAT_DATE_ORDERS]; /* 0 for a time that has not come, -1 for no such day */
    bool has_clock, has_seconds;
};

#define GPUSTAT_KNOWN_DAYS 1024

/* The days that were met last, as mktime takes longer than all the rest of a row. Start it zeroed.
 */
struct gpustat_known_days {
    struct gpustat_known_day {
        char date[sizeof "YYYY-MM-DD" - 1];
        int64_t midnight; /* -1 for a day on which clocks change, and for no such day */
    } at[GPUSTAT_KNOWN_DAYS];
};

/* `text` is terminated. False if it is no time in either order. */
bool gpustat_read_cell_time(struct gpustat_known_days *days, struct gpustat_span text,
                            struct gpustat_cell_time *time);

/* Whether the text starts as sacct's own "2026-12-25T08:00:00" does. */
static inline bool gpustat_looks_like_iso_date(struct gpustat_span text)
{
    return text.length >= sizeof "YYYY-MM-DD" - 1 && text.at[sizeof "YYYY" - 1] == '-';
}

#endif
