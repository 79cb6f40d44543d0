/* Writes a report in one of the formats. */
#ifndef GPUSTAT_FORMAT_H
#define GPUSTAT_FORMAT_H

#include "gpustat/report.h"

enum gpustat_format {
    GPUSTAT_TABLE,
    GPUSTAT_JSON,
    GPUSTAT_CSV,
    GPUSTAT_PROMETHEUS,
    GPUSTAT_HTML,
    GPUSTAT_FORMAT_COUNT,
};

/* A zeroed style is a plain table with the default columns. */
struct gpustat_style {
    enum gpustat_format format;
    const char *columns; /* a comma list, or NULL */
    bool no_header, color;
    bool in_file; /* a table then carries its time, cluster and warnings */
    size_t width; /* of the terminal, or 0 */
    int64_t now;  /* for the age of a snapshot */
};

/* Whether it is a table for people, with the columns that the view chooses. */
static inline bool gpustat_is_plain_table(const struct gpustat_style *style)
{
    return style->format == GPUSTAT_TABLE && !style->columns && !style->no_header;
}

/* Sets the width and colour to suit `fd`, if it is a terminal, and otherwise the width from
 * COLUMNS. NO_COLOR is honoured. */
void gpustat_fit_terminal(struct gpustat_style *style, int fd);

bool gpustat_format_by_name(const char *name, enum gpustat_format *format);
/* By the file name's extension; a table if it has none that is known. */
enum gpustat_format gpustat_format_by_path(const char *path);
const char *gpustat_format_name(enum gpustat_format format);

/* Appends the report to `out`. A table is in UTF-8 if the environment's locale is. */
int gpustat_render(const struct gpustat_report *report, const struct gpustat_style *style,
                   struct gpustat_buffer *out, struct gpustat_error *error);

/* Appends one line: "slurm-gpustat: " and the text, made safe for a terminal. */
void gpustat_put_message(struct gpustat_buffer *out, const char *text);

#endif
