/* A report's cells for a door that lays them out itself. */
#ifndef GPUSTAT_FORMATS_CELL_H
#define GPUSTAT_FORMATS_CELL_H

#include "gpustat/report.h"

/* As a table has it, with its mark, and not yet escaped. */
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
