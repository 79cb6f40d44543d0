/* The times of an export, as sacct writes them or as a spreadsheet rewrites them. */
#ifndef GPUSTAT_SACCT_TIMES_H
#define GPUSTAT_SACCT_TIMES_H

#include "gpustat/text.h"

#define GPUSTAT_SACCT_DAY_SECONDS 86400

/* The two ways to read "03/04/2026". */
enum gpustat_date_order {
    GPUSTAT_MONTH_FIRST,
    GPUSTAT_DAY_FIRST,
    GPUSTAT_DATE_ORDERS,
};

struct gpustat_cell_time {
    int64_t at[GPUSTAT_DATE_ORDERS]; /* 0 for a time that has not come, -1 for no such day */
    bool has_clock;
};

/* `text` is terminated. False if it is no time in either order. */
bool gpustat_read_cell_time(struct gpustat_span text, struct gpustat_cell_time *time);

/* Whether the text starts as sacct's own "2026-12-25T08:00:00" does. */
static inline bool gpustat_looks_like_iso_date(struct gpustat_span text)
{
    return text.length >= sizeof "YYYY-MM-DD" - 1 && text.at[sizeof "YYYY" - 1] == '-';
}

#endif
