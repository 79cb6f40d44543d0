/* Ordering, choosing and recognising a sheet's rows. */
#ifndef GPUSTAT_TOP_ROWS_H
#define GPUSTAT_TOP_ROWS_H

#include "sheet.h"
#include "tabs.h"

/* Fills `rows` with all of the sheet's. Numbers go from the largest down, and unknown values last.
 * A column of -1 keeps the sheet's own order. */
void top_order_rows(const struct top_sheet *sheet, int column, bool is_reversed, size_t *rows);

struct top_match {
    const char *filter; /* each of its words must be somewhere in the row, in any letter case */
    const char *wanted[TOP_MOST_LINKS]; /* each must be empty, or an item of its column */
    int columns[TOP_MOST_LINKS];
};

bool top_row_matches(const struct top_sheet *sheet, size_t row, const struct top_match *match);

/* Replaces `identity`. */
void top_identify_row(struct gpustat_buffer *identity, const struct top_sheet *sheet, size_t row);
bool top_row_is(const struct top_sheet *sheet, size_t row, const struct gpustat_buffer *identity);

#endif
