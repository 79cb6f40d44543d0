/* Writes a report in one of the formats. */
#ifndef GPUSTAT_OUTPUT_FORMAT_H
#define GPUSTAT_OUTPUT_FORMAT_H

#include "report.h"
#include "util/text.h"

/* Whether it is a table for people, with the columns that the view chooses. */
static inline bool gpustat_is_plain_table(const struct gpustat_style *style)
{
    return style->format == GPUSTAT_TABLE && !style->columns && !style->no_header;
}

/* How many of the report's first warnings the output leaves out, as it is for other readers. */
static inline size_t gpustat_warnings_withheld(const struct gpustat_report *report,
                                               const struct gpustat_style *style)
{
    bool is_published =
        style->format == GPUSTAT_HTML || (style->format == GPUSTAT_TABLE && style->in_file);
    return is_published ? report->admin_warnings : 0;
}

/* Sets the width and colour to suit `fd`, if it is a terminal, and otherwise the width from
 * COLUMNS. NO_COLOR is honoured. */
void gpustat_fit_terminal(struct gpustat_style *style, int fd);

bool gpustat_format_by_name(const char *name, enum gpustat_format *format);
/* By the file name's extension; a table if it has none that is known. */
enum gpustat_format gpustat_format_by_path(const char *path);
const char *gpustat_format_name(enum gpustat_format format);

/* Appends one line: "slurm-gpustat: " and the text, made safe for a terminal. */
void gpustat_put_message(struct gpustat_buffer *out, const char *text);

/* Cells as text, not yet escaped: exactly, for programs, or rounded and local, for people. */

void gpustat_put_exact(struct gpustat_buffer *out, enum gpustat_kind kind,
                       const struct gpustat_cell *cell);
/* Without an exponent or trailing zeros, whatever the locale. */
void gpustat_put_real(struct gpustat_buffer *out, double value);

void gpustat_put_unmarked_cell(struct gpustat_buffer *out, const struct gpustat_column *column,
                               const struct gpustat_cell *cell);
/* As a table has it, with its mark. */
void gpustat_put_cell(struct gpustat_buffer *out, const struct gpustat_report *report,
                      const struct gpustat_cell *row, size_t column);

/* Whether the cell is known, and is neither a count or an estimate of 0 nor an empty list. */
bool gpustat_says_something(const struct gpustat_column *column, const struct gpustat_cell *cell);

static inline bool gpustat_is_number(enum gpustat_kind kind)
{
    return kind == GPUSTAT_INTEGER || kind == GPUSTAT_REAL || kind == GPUSTAT_SECONDS ||
           kind == GPUSTAT_MIB;
}

/* Text measured and wrapped in a terminal's cells, under the thread's locale. */

size_t gpustat_width_of(struct gpustat_span text);

/* Both append `text`, which is safe to show, as lines of at most `width` cells; 0 for any width.
 * The first line is indented by `indent`, and the others by two more. */

/* Breaks at spaces, and a longer word at commas or wherever it must. */
void gpustat_put_wrapped(struct gpustat_buffer *out, const char *text, size_t indent, size_t width);
/* Breaks with a backslash, so that the lines can be pasted. */
void gpustat_put_command(struct gpustat_buffer *out, const char *text, size_t indent, size_t width);

#endif
