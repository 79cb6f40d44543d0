/* Where each column of a table goes when the terminal is too narrow for all. */
#ifndef GPUSTAT_OUTPUT_FORMATS_LAYOUT_H
#define GPUSTAT_OUTPUT_FORMATS_LAYOUT_H

#include "grid.h"

#define GPUSTAT_COLUMN_GAP 2

/* Whether it holds prose or a command, which gets lines of its own under a row. */
bool gpustat_is_long_text(const struct gpustat_grid_column *column);

/* Whether the cell goes under its row: with its whole column, or alone for being too wide. */
bool gpustat_is_under_row(const struct gpustat_grid_column *column, size_t line);

/* Of the columns that are in the row, with the gap after each. */
size_t gpustat_row_width(const struct gpustat_grid *grid);

/* Moves and narrows columns until a row fits, as far as that can be done. With `keep_all`, none
 * leaves the table. */
void gpustat_fit_grid(struct gpustat_grid *grid, size_t width, bool keep_all);

#endif
