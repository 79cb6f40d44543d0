#include "layout.h"

#include "page.h"

#include <string.h>

/* Numbers are compared down their column, so moving one costs as much as this many lines of text.
 */
#define NUMBER_COST 20

/* One way to make the rows narrower. */
struct move {
    struct gpustat_grid_column *column;
    size_t width; /* the column's new width, or 0 to put it under the rows */
    double worth; /* the cells saved for each line that it adds */
};

bool gpustat_has_value(const struct gpustat_grid *grid, const struct gpustat_grid_column *column,
                       size_t line)
{
    const char *text = gpustat_grid_text(grid, column, line);
    return *text && strcmp(text, "-") != 0;
}

size_t gpustat_row_width(const struct gpustat_grid *grid)
{
    size_t width = 0;
    for (size_t i = 0; i < grid->column_count; i++)
        if (grid->columns[i].place == GPUSTAT_IN_ROW)
            width += grid->columns[i].width + GPUSTAT_COLUMN_GAP;
    return width;
}

static size_t excess_over(const struct gpustat_grid *grid, size_t width)
{
    size_t taken = gpustat_row_width(grid), allowed = width + GPUSTAT_COLUMN_GAP;
    return taken > allowed ? taken - allowed : 0;
}

static bool may_move(const struct gpustat_grid_column *column)
{
    return column->place == GPUSTAT_IN_ROW &&
           !(column->column->flags & (GPUSTAT_LABEL | GPUSTAT_KEPT));
}

bool gpustat_is_long_text(const struct gpustat_grid_column *column)
{
    return column->column->flags & (GPUSTAT_PROSE | GPUSTAT_COMMAND);
}

static size_t count_values(const struct gpustat_grid *grid,
                           const struct gpustat_grid_column *column)
{
    size_t count = 0;
    for (size_t line = 1; line < grid->line_count; line++)
        count += gpustat_has_value(grid, column, line);
    return count;
}

/* A text that is unknown in some rows, as a failed host's, may still be. An empty list is known. */
static bool is_constant(const struct gpustat_grid *grid, struct gpustat_grid_column *column)
{
    size_t count = 0;
    for (size_t line = 1; line <= grid->row_count; line++) {
        if (column->column->kind == GPUSTAT_TEXT && !gpustat_has_value(grid, column, line))
            continue;
        if (count++ == 0)
            column->first_known = line;
        if (strcmp(gpustat_grid_text(grid, column, line),
                   gpustat_grid_text(grid, column, column->first_known)) != 0)
            return false;
    }

    column->is_partly_unknown = count < grid->row_count;
    return count > 1;
}

static void leave_out_empty(struct gpustat_grid *grid)
{
    for (size_t i = 0; i < grid->column_count; i++)
        if (may_move(&grid->columns[i]) && count_values(grid, &grid->columns[i]) == 0)
            grid->columns[i].place = GPUSTAT_LEFT_OUT;
}

static void move_constants(struct gpustat_grid *grid)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        struct gpustat_grid_column *column = &grid->columns[i];
        enum gpustat_kind kind = column->column->kind;
        if (may_move(column) && (kind == GPUSTAT_TEXT || kind == GPUSTAT_LIST) &&
            !gpustat_is_long_text(column) && is_constant(grid, column))
            column->place = GPUSTAT_IN_FOOTER;
    }
}

static double worth_of(size_t saved, size_t excess, size_t added_lines)
{
    return (double)(saved < excess ? saved : excess) / (double)(added_lines ? added_lines : 1);
}

/* Takes the column's widest cells out of it, and all that are wider than the terminal. */
static struct move narrow(const struct gpustat_grid *grid, struct gpustat_grid_column *column,
                          size_t terminal, size_t excess)
{
    size_t next = column->cells[0].width, displaced = 0;
    for (size_t line = 1; line < grid->line_count; line++) {
        size_t width = column->cells[line].width;
        if (width < column->width && width < terminal && width > next)
            next = width;
    }
    for (size_t line = 1; line < grid->line_count; line++)
        displaced += column->cells[line].width > next && column->cells[line].width <= column->width;

    return (struct move){column, next, worth_of(column->width - next, excess, displaced)};
}

static struct move put_under(const struct gpustat_grid *grid, struct gpustat_grid_column *column,
                             size_t excess)
{
    size_t cost = count_values(grid, column);
    if (gpustat_is_number(column->column->kind))
        cost = grid->line_count * NUMBER_COST;
    return (struct move){column, 0, worth_of(column->width + GPUSTAT_COLUMN_GAP, excess, cost)};
}

static struct move better(struct move a, struct move b)
{
    return b.worth > a.worth ? b : a;
}

static struct move best_move(struct gpustat_grid *grid, size_t terminal, size_t excess)
{
    struct move best = {0};
    /* From the right, where the lesser columns are. */
    for (size_t i = grid->column_count; i-- > 0;) {
        struct gpustat_grid_column *column = &grid->columns[i];
        if (may_move(column))
            best = better(best, put_under(grid, column, excess));
        if (column->place == GPUSTAT_IN_ROW && !gpustat_is_number(column->column->kind))
            best = better(best, narrow(grid, column, terminal, excess));
    }
    return best;
}

/* A later move may have freed the room that an earlier one was made for. */
static void widen_again(struct gpustat_grid *grid, size_t terminal)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        struct gpustat_grid_column *column = &grid->columns[i];
        size_t spare = terminal + GPUSTAT_COLUMN_GAP - gpustat_row_width(grid);
        size_t most = column->width + spare;
        for (size_t line = 1; line < grid->line_count; line++)
            if (column->cells[line].width > column->width && column->cells[line].width <= most)
                column->width = column->cells[line].width;
    }
}

bool gpustat_is_under_row(const struct gpustat_grid_column *column, size_t line)
{
    return column->place == GPUSTAT_UNDER_ROW ||
           (may_move(column) && column->cells[line].width > column->width);
}

void gpustat_fit_grid(struct gpustat_grid *grid, size_t width, bool keep_all)
{
    if (!keep_all && excess_over(grid, width))
        leave_out_empty(grid);
    if (!keep_all && excess_over(grid, width))
        move_constants(grid);

    for (size_t i = grid->column_count; i-- > 0 && excess_over(grid, width);)
        if (may_move(&grid->columns[i]) && gpustat_is_long_text(&grid->columns[i]))
            grid->columns[i].place = GPUSTAT_UNDER_ROW;

    for (size_t excess; (excess = excess_over(grid, width));) {
        struct move move = best_move(grid, width, excess);
        if (!move.column)
            return;
        if (move.width)
            move.column->width = move.width;
        else
            move.column->place = GPUSTAT_UNDER_ROW;
    }
    widen_again(grid, width);
}
