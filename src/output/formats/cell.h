/* Cells as text, not yet escaped: exactly, for programs, or rounded and local, for people. */
#ifndef GPUSTAT_OUTPUT_FORMATS_CELL_H
#define GPUSTAT_OUTPUT_FORMATS_CELL_H

#include "output/report.h"

void gpustat_put_exact(struct gpustat_buffer *out, enum gpustat_kind kind,
                       const struct gpustat_cell *cell);
/* Without an exponent or trailing zeros, whatever the locale. */
void gpustat_put_real(struct gpustat_buffer *out, double value);

void gpustat_put_unmarked_cell(struct gpustat_buffer *out, const struct gpustat_column *column,
                               const struct gpustat_cell *cell);
/* As a table has it, with its mark. */
void gpustat_put_cell(struct gpustat_buffer *out, const struct gpustat_report *report,
                      const struct gpustat_cell *row, size_t column);

/* Whether the cell is known, and is neither a count of 0 nor an empty list. */
bool gpustat_says_something(enum gpustat_kind kind, const struct gpustat_cell *cell);

static inline bool gpustat_is_number(enum gpustat_kind kind)
{
    return kind == GPUSTAT_INTEGER || kind == GPUSTAT_REAL || kind == GPUSTAT_SECONDS ||
           kind == GPUSTAT_MIB;
}

#endif
