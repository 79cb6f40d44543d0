/* A report as flat text, which is how it travels from the worker to the screen. */
#ifndef GPUSTAT_TOP_SHEET_H
#define GPUSTAT_TOP_SHEET_H

#include "output/report.h"

/* In place of the partition, in a total. */
#define TOP_ALL "(all)"

struct top_column {
    const char *key, *title; /* set by top_unpack */
    size_t width;            /* of its widest cell */
    bool is_number, is_label, is_command;
    bool is_empty; /* a table would leave it out */
};

/* Every text is safe to show. Start it zeroed. */
struct top_sheet {
    struct gpustat_buffer bytes; /* empty until there is a report */
    int64_t time;
    bool from_snapshot;
    size_t row_count, column_count, warning_count, note_count;

    struct top_column *columns;
    const double *values; /* to sort by; NAN for a text, and for what is unknown */
    const char **texts;   /* the array that the next four point into */
    const char *clusters;
    const char **warnings, **notes, **cells;
};

void top_pack(struct gpustat_buffer *out, const struct gpustat_report *report, bool with_totals,
              enum gpustat_escape escape);

/* Steals `bytes`, and releases what the sheet held. False when memory runs out. */
bool top_unpack(struct top_sheet *sheet, struct gpustat_buffer bytes);
void top_release_sheet(struct top_sheet *sheet);

/* -1 if there is none. */
int top_find_column(const struct top_sheet *sheet, struct gpustat_span key);

static inline const char *top_cell(const struct top_sheet *sheet, size_t row, size_t column)
{
    return sheet->cells[row * sheet->column_count + column];
}

static inline double top_value(const struct top_sheet *sheet, size_t row, size_t column)
{
    return sheet->values[row * sheet->column_count + column];
}

/* "" if there is no such column. `key` may be NULL. */
const char *top_text_of(const struct top_sheet *sheet, size_t row, const char *key);

#endif
