/* A table's cells as text, and where each column goes when the terminal is too narrow for all. */
#ifndef GPUSTAT_FORMATS_LAYOUT_H
#define GPUSTAT_FORMATS_LAYOUT_H

#include "gpustat/report.h"

#define GPUSTAT_COLUMN_GAP 2

enum gpustat_column_place {
    GPUSTAT_IN_ROW,
    GPUSTAT_LEFT_OUT,  /* no row has a value */
    GPUSTAT_IN_FOOTER, /* every row has the same */
    GPUSTAT_UNDER_ROW,
};

struct gpustat_grid_cell {
    size_t start; /* in the grid's `text` */
    size_t width;
};

struct gpustat_grid_column {
    const struct gpustat_column *column;
    size_t index;                    /* among the view's columns */
    struct gpustat_grid_cell *cells; /* one for each line */
    size_t width;                    /* a wider name has its line to itself */
    enum gpustat_column_place place;
    /* For a column in the footer. */
    size_t first_known;
    bool is_partly_unknown;
};

struct gpustat_grid {
    size_t row_count, line_count; /* the lines are the header, the rows and the totals */
    size_t column_count;
    struct gpustat_grid_column *columns;
    struct gpustat_buffer text; /* of all cells, each terminated */
};

static inline const char *gpustat_grid_text(const struct gpustat_grid *grid,
                                            const struct gpustat_grid_column *column, size_t line)
{
    return grid->text.data + column->cells[line].start;
}

/* Whether the cell is neither blank nor "-". */
bool gpustat_has_value(const struct gpustat_grid *grid, const struct gpustat_grid_column *column,
                       size_t line);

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
