/* Fits a table to a terminal without cutting anything, by the steps in docs/formats.md. */
#include "output/format.h"
#include "table.h"

#include <string.h>

/* Turns each cell of a table into text once, and measures it. */

const struct gpustat_cell *gpustat_row_on_line(const struct gpustat_report *report, size_t line)
{
    size_t position = line - GPUSTAT_FIRST_ROW_LINE;

    if (position < report->rows.count)
        return report->rows.at[position];
    return report->totals.at[position - report->rows.count];
}

static void put_cell_text(struct gpustat_grid *grid, struct gpustat_page *page,
                          const struct gpustat_grid_column *column, size_t line)
{
    /* A title that is not shown must not widen its column. */
    if (line == GPUSTAT_HEADER_LINE) {
        if (!page->style->no_header)
            gpustat_put(&grid->text, column->column->title);
        return;
    }

    bool is_total = line > grid->row_count;
    if (is_total && (column->column->flags & GPUSTAT_ROWS_ONLY)) {
        if (column->index == page->chosen[gpustat_total_position(page)])
            gpustat_put(&grid->text, "TOTAL");
        return;
    }

    const struct gpustat_cell *row = gpustat_row_on_line(page->report, line);
    struct gpustat_buffer *readable = gpustat_empty_scratch(page);

    gpustat_put_readable(readable, page, row, column->index);
    gpustat_put_safe(&grid->text, gpustat_buffer_text(readable), gpustat_grid_escape(grid));
}

static void add_cell(struct gpustat_grid *grid, struct gpustat_page *page,
                     struct gpustat_grid_column *column, size_t line)
{
    size_t start = grid->text.length;
    put_cell_text(grid, page, column, line);
    size_t length = grid->text.length - start;

    gpustat_put_bytes(&grid->text, "\0", 1);

    struct gpustat_span text = {.at = grid->text.data + start, .length = length};
    size_t width = gpustat_width_of(text);

    column->cells[line] = (struct gpustat_grid_cell){.start = start, .width = width};
    if (width > column->width)
        column->width = width;
}

static void add_columns(struct gpustat_grid *grid, const struct gpustat_page *page)
{
    struct gpustat_pool *pool = page->report->pool;

    grid->columns = gpustat_alloc(pool, page->count, sizeof *grid->columns);

    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = gpustat_chosen_column(page, i);
        if (gpustat_is_picture(column->kind))
            continue;

        grid->columns[grid->column_count++] = (struct gpustat_grid_column){
            .column = column,
            .index = page->chosen[i],
            .cells = gpustat_alloc(pool, grid->line_count, sizeof(struct gpustat_grid_cell)),
        };
    }
}

bool gpustat_fill_grid(struct gpustat_grid *grid, struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;

    grid->row_count = report->rows.count;
    grid->line_count = GPUSTAT_FIRST_ROW_LINE + report->rows.count;
    if (gpustat_shows_totals(page))
        grid->line_count += report->totals.count;

    if (grid->line_count == GPUSTAT_FIRST_ROW_LINE)
        return false;
    add_columns(grid, page);

    for (size_t line = 0; line < grid->line_count; line++)
        for (size_t i = 0; i < grid->column_count; i++)
            add_cell(grid, page, &grid->columns[i], line);
    return true;
}

void gpustat_add_titled(struct gpustat_buffer *list, const struct gpustat_grid *grid,
                        const struct gpustat_grid_column *column, size_t line)
{
    if (list->length)
        gpustat_put(list, "; ");

    gpustat_putf(list, "%s %s", column->column->title, gpustat_grid_text(grid, column, line));
}

/* Numbers are compared down their column, so moving one costs as much as 20 lines of text. */
#define NUMBER_COST 20

/* One way to make the rows narrower. */
struct move {
    struct gpustat_grid_column *column;
    size_t width; /* the column's new width, or 0 to put it under the rows */
    double worth; /* the cells saved for each line that it adds */
};

size_t gpustat_row_width(const struct gpustat_grid *grid)
{
    size_t width = 0;

    for (size_t i = 0; i < grid->column_count; i++)
        if (grid->columns[i].place == GPUSTAT_IN_ROW)
            width += grid->columns[i].width + GPUSTAT_COLUMN_GAP;
    return width;
}

/* The gap after the last column is not written, so it may stick out. */
static size_t allowed_width(size_t terminal)
{
    return terminal + GPUSTAT_COLUMN_GAP;
}

static bool fits(const struct gpustat_grid *grid, size_t terminal)
{
    return gpustat_row_width(grid) <= allowed_width(terminal);
}

static bool may_move(const struct gpustat_grid_column *column)
{
    bool must_stay = column->column->flags & (GPUSTAT_LABEL | GPUSTAT_KEPT);

    return column->place == GPUSTAT_IN_ROW && !must_stay;
}

bool gpustat_is_long_text(const struct gpustat_grid_column *column)
{
    return column->column->flags & (GPUSTAT_PROSE | GPUSTAT_COMMAND);
}

bool gpustat_is_under_row(const struct gpustat_grid_column *column, size_t line)
{
    if (column->place == GPUSTAT_UNDER_ROW)
        return true;
    return may_move(column) && column->cells[line].width > column->width;
}

static size_t count_values(const struct gpustat_grid *grid,
                           const struct gpustat_grid_column *column)
{
    size_t count = 0;

    for (size_t line = GPUSTAT_FIRST_ROW_LINE; line < grid->line_count; line++)
        if (gpustat_has_value(grid, column, line))
            count++;
    return count;
}

static void leave_out_empty(struct gpustat_grid *grid)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        struct gpustat_grid_column *column = &grid->columns[i];
        if (may_move(column) && count_values(grid, column) == 0)
            column->place = GPUSTAT_LEFT_OUT;
    }
}

static bool may_go_in_footer(const struct gpustat_grid_column *column)
{
    enum gpustat_kind kind = column->column->kind;
    if (kind != GPUSTAT_TEXT && kind != GPUSTAT_LIST)
        return false;

    return may_move(column) && !gpustat_is_long_text(column);
}

/* Moves the column to the footer if two or more rows have a value, and all the same one. */
static void move_if_constant(const struct gpustat_grid *grid, struct gpustat_grid_column *column)
{
    size_t known = 0;
    size_t first_known = 0;

    for (size_t line = GPUSTAT_FIRST_ROW_LINE; line <= grid->row_count; line++) {
        /* A text may be unknown in some rows, as a failed host's is. An empty list is known. */
        if (column->column->kind == GPUSTAT_TEXT && !gpustat_has_value(grid, column, line))
            continue;

        if (known == 0)
            first_known = line;
        known++;

        const char *first = gpustat_grid_text(grid, column, first_known);
        if (strcmp(gpustat_grid_text(grid, column, line), first) != 0)
            return;
    }
    if (known < 2)
        return;

    column->place = GPUSTAT_IN_FOOTER;
    column->first_known = first_known;
    column->is_partly_unknown = known < grid->row_count;
}

static void move_constants(struct gpustat_grid *grid)
{
    for (size_t i = 0; i < grid->column_count; i++)
        if (may_go_in_footer(&grid->columns[i]))
            move_if_constant(grid, &grid->columns[i]);
}

/* From the right, and no more of them than it takes. */
static void move_long_texts(struct gpustat_grid *grid, size_t terminal)
{
    for (size_t i = grid->column_count; i-- > 0;) {
        if (fits(grid, terminal))
            return;

        struct gpustat_grid_column *column = &grid->columns[i];
        if (may_move(column) && gpustat_is_long_text(column))
            column->place = GPUSTAT_UNDER_ROW;
    }
}

static double worth_of(size_t saved, size_t excess, size_t added_lines)
{
    /* To save more than the rows are over by gains nothing. */
    if (saved > excess)
        saved = excess;

    if (added_lines == 0)
        return (double)saved;
    return (double)saved / (double)added_lines;
}

/* The column's width without its widest cells, and without all that would fill the terminal. The
 * title always stays. */
static size_t next_width(const struct gpustat_grid *grid, const struct gpustat_grid_column *column,
                         size_t terminal)
{
    size_t next = column->cells[GPUSTAT_HEADER_LINE].width;

    for (size_t line = GPUSTAT_FIRST_ROW_LINE; line < grid->line_count; line++) {
        size_t width = column->cells[line].width;
        bool stays = width < column->width && width < terminal;
        if (stays && width > next)
            next = width;
    }
    return next;
}

static struct move narrowing(const struct gpustat_grid *grid, struct gpustat_grid_column *column,
                             size_t terminal, size_t excess)
{
    size_t next = next_width(grid, column, terminal);

    size_t displaced = 0;
    for (size_t line = GPUSTAT_FIRST_ROW_LINE; line < grid->line_count; line++) {
        size_t width = column->cells[line].width;
        if (width > next && width <= column->width)
            displaced++;
    }

    return (struct move){
        .column = column,
        .width = next,
        .worth = worth_of(column->width - next, excess, displaced),
    };
}

static struct move moving_under(const struct gpustat_grid *grid, struct gpustat_grid_column *column,
                                size_t excess)
{
    size_t saved = column->width + GPUSTAT_COLUMN_GAP;

    size_t cost = grid->line_count * NUMBER_COST;
    if (!gpustat_is_number(column->column->kind))
        cost = count_values(grid, column);

    return (struct move){.column = column, .worth = worth_of(saved, excess, cost)};
}

static void keep_better(struct move *best, struct move other)
{
    if (other.worth > best->worth)
        *best = other;
}

/* For a grid that does not fit. The move has no column if nothing would help. */
static struct move best_move(struct gpustat_grid *grid, size_t terminal)
{
    size_t excess = gpustat_row_width(grid) - allowed_width(terminal);
    struct move best = {0};

    /* From the right, where the lesser columns are: of equal moves, the first wins. */
    for (size_t i = grid->column_count; i-- > 0;) {
        struct gpustat_grid_column *column = &grid->columns[i];

        if (may_move(column))
            keep_better(&best, moving_under(grid, column, excess));
        if (column->place == GPUSTAT_IN_ROW && !gpustat_is_number(column->column->kind))
            keep_better(&best, narrowing(grid, column, terminal, excess));
    }
    return best;
}

/* Returns whether the rows fit in the end. */
static bool make_best_moves(struct gpustat_grid *grid, size_t terminal)
{
    while (!fits(grid, terminal)) {
        struct move move = best_move(grid, terminal);
        if (!move.column)
            return false;

        if (move.width)
            move.column->width = move.width;
        else
            move.column->place = GPUSTAT_UNDER_ROW;
    }
    return true;
}

/* A later move may have freed the room that an earlier one was made for. */
static void widen_again(struct gpustat_grid *grid, size_t terminal)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        struct gpustat_grid_column *column = &grid->columns[i];
        size_t spare = allowed_width(terminal) - gpustat_row_width(grid);
        size_t most = column->width + spare;

        for (size_t line = GPUSTAT_FIRST_ROW_LINE; line < grid->line_count; line++) {
            size_t width = column->cells[line].width;
            if (width > column->width && width <= most)
                column->width = width;
        }
    }
}

/* A title over nothing but blanks says nothing. */
static void move_emptied(struct gpustat_grid *grid)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        struct gpustat_grid_column *column = &grid->columns[i];
        size_t displaced = 0;
        for (size_t line = GPUSTAT_FIRST_ROW_LINE; line < grid->line_count; line++)
            displaced += gpustat_is_under_row(column, line);

        if (may_move(column) && displaced > 0 && displaced == count_values(grid, column))
            column->place = GPUSTAT_UNDER_ROW;
    }
}

void gpustat_fit_grid(struct gpustat_grid *grid, size_t width, bool keep_all)
{
    if (!keep_all && !fits(grid, width))
        leave_out_empty(grid);
    if (!keep_all && !fits(grid, width))
        move_constants(grid);

    move_long_texts(grid, width);

    if (make_best_moves(grid, width))
        widen_again(grid, width);
    move_emptied(grid);
}
