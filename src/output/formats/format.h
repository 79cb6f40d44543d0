/* Writes a report in one of the formats. */
#ifndef GPUSTAT_OUTPUT_FORMATS_FORMAT_H
#define GPUSTAT_OUTPUT_FORMATS_FORMAT_H

#include "output/report.h"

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

/* Appends one line: "slurm-gpustat: " and the text, made safe for a terminal. */
void gpustat_put_message(struct gpustat_buffer *out, const char *text);

#endif
