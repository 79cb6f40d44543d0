/* A table's cells as text, with their widths in a terminal. */
#ifndef GPUSTAT_OUTPUT_TABLE_TABLE_H
#define GPUSTAT_OUTPUT_TABLE_TABLE_H

#include "output/page.h"

#include <string.h>

/* The lines of a grid are the header, the rows and the totals. */
#define GPUSTAT_HEADER_LINE 0
#define GPUSTAT_FIRST_ROW_LINE 1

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
    size_t first_known; /* the line to take its value from */
    bool is_partly_unknown;
};

struct gpustat_grid {
    bool utf8; /* the reader's locale can show it */
    size_t row_count;
    size_t line_count;
    size_t column_count;
    struct gpustat_grid_column *columns;
    struct gpustat_buffer text; /* of all cells, each terminated */
};

/* Fills in the chosen columns, pictures aside, of a grid that has `utf8` set. False if the table
 * would be a header alone. Either way the caller releases grid->text. */
bool gpustat_fill_grid(struct gpustat_grid *grid, struct gpustat_page *page);

/* The row or total on a line after the header. */
const struct gpustat_cell *gpustat_row_on_line(const struct gpustat_report *report, size_t line);

/* Adds "TITLE value" to a list of such, which are separated by semicolons. */
void gpustat_add_titled(struct gpustat_buffer *list, const struct gpustat_grid *grid,
                        const struct gpustat_grid_column *column, size_t line);

static inline enum gpustat_escape gpustat_grid_escape(const struct gpustat_grid *grid)
{
    return grid->utf8 ? GPUSTAT_SHOW_CONTROLS : GPUSTAT_ASCII_ONLY;
}

static inline const char *gpustat_grid_text(const struct gpustat_grid *grid,
                                            const struct gpustat_grid_column *column, size_t line)
{
    return grid->text.data + column->cells[line].start;
}

/* Whether the cell is neither blank nor "-". */
static inline bool gpustat_has_value(const struct gpustat_grid *grid,
                                     const struct gpustat_grid_column *column, size_t line)
{
    const char *text = gpustat_grid_text(grid, column, line);

    return *text && strcmp(text, "-") != 0;
}

/* Where each column of a table goes when the terminal is too narrow for all. */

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

/* The lines around a table. */

/* The grid may have no columns. `has_bars` says that bars were drawn, and need their legend. */
void gpustat_put_footer(struct gpustat_page *page, const struct gpustat_grid *grid, bool has_bars);

void gpustat_put_prose(const struct gpustat_page *page, const struct gpustat_grid *grid,
                       const struct gpustat_prose *prose);

#endif
