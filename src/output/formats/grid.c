/* Turns each cell of a table into text once, and measures it. */
#include "output/format.h"
#include "output/table/table.h"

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

static bool add_cell(struct gpustat_grid *grid, struct gpustat_page *page,
                     struct gpustat_grid_column *column, size_t line)
{
    size_t start = grid->text.length;
    put_cell_text(grid, page, column, line);
    size_t length = grid->text.length - start;

    gpustat_put_bytes(&grid->text, "\0", 1);
    if (grid->text.failed)
        return false;

    struct gpustat_span text = {.at = grid->text.data + start, .length = length};
    size_t width = gpustat_width_of(text);

    column->cells[line] = (struct gpustat_grid_cell){.start = start, .width = width};
    if (width > column->width)
        column->width = width;
    return true;
}

static bool add_columns(struct gpustat_grid *grid, const struct gpustat_page *page)
{
    struct gpustat_pool *pool = page->report->pool;

    grid->columns = gpustat_alloc(pool, page->count, sizeof *grid->columns);
    if (!grid->columns)
        return false;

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

    return !pool->failed;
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
    if (!add_columns(grid, page))
        return false;

    for (size_t line = 0; line < grid->line_count; line++)
        for (size_t i = 0; i < grid->column_count; i++)
            if (!add_cell(grid, page, &grid->columns[i], line))
                return false;
    return true;
}

void gpustat_add_titled(struct gpustat_buffer *list, const struct gpustat_grid *grid,
                        const struct gpustat_grid_column *column, size_t line)
{
    if (list->length)
        gpustat_put(list, "; ");

    gpustat_putf(list, "%s %s", column->column->title, gpustat_grid_text(grid, column, line));
}
