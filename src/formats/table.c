/* A table for people. The columns are lined up here rather than by libsmartcols, which takes as
 * long for 10,000 rows as Slurm takes to send them, and allows a cell only one colour. */
#include "page.h"

#include "gpustat/units.h"
#include "layout.h"
#include "wrap.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

#define NARROWEST_SPARKLINE 6
#define UNDER_ROW_INDENT 2

struct table {
    struct gpustat_page *page;
    bool utf8;
    size_t picture; /* the column of a bar or a sparkline, which is drawn last; or SIZE_MAX */
    size_t picture_width;
    struct gpustat_grid grid; /* the other columns */
};

static void put_safe(const struct table *table, struct gpustat_buffer *out, const char *text)
{
    gpustat_put_safe(out, text, table->utf8 ? GPUSTAT_SHOW_CONTROLS : GPUSTAT_ASCII_ONLY);
}

/* NULL for the header. */
static const struct gpustat_cell *row_on(const struct gpustat_report *report, size_t line)
{
    if (line == 0)
        return NULL;
    return line <= report->rows.count ? report->rows.at[line - 1]
                                      : report->totals.at[line - 1 - report->rows.count];
}

static void put_cell_text(struct table *table, size_t line, size_t index)
{
    struct gpustat_page *page = table->page;
    struct gpustat_buffer *text = &table->grid.text;
    const struct gpustat_column *column = &page->columns[index];

    if (line == 0) {
        gpustat_put(text, page->style->no_header ? "" : column->title);
    } else if (line > page->report->rows.count && (column->flags & GPUSTAT_ROWS_ONLY)) {
        gpustat_put(text, index == page->chosen[gpustat_total_position(page)] ? "TOTAL" : "");
    } else {
        gpustat_buffer_truncate(&page->scratch, 0);
        gpustat_put_readable(&page->scratch, page, row_on(page->report, line), index);
        put_safe(table, text, gpustat_buffer_text(&page->scratch));
    }
}

static bool add_cell(struct table *table, size_t line, struct gpustat_grid_column *column)
{
    struct gpustat_buffer *text = &table->grid.text;
    size_t start = text->length;
    put_cell_text(table, line, column->index);
    gpustat_put_bytes(text, "", 1);
    if (text->failed)
        return false;

    size_t width =
        gpustat_width_of((struct gpustat_span){text->data + start, text->length - start - 1});
    column->cells[line] = (struct gpustat_grid_cell){start, width};
    if (width > column->width)
        column->width = width;
    return true;
}

static bool fill_grid(struct table *table)
{
    const struct gpustat_page *page = table->page;
    struct gpustat_pool *pool = page->report->pool;
    struct gpustat_grid *grid = &table->grid;
    grid->columns = gpustat_alloc(pool, page->count, sizeof *grid->columns);

    for (size_t i = 0; grid->columns && i < page->count; i++) {
        size_t index = page->chosen[i];
        if (gpustat_is_picture(page->columns[index].kind))
            table->picture = index;
        else
            grid->columns[grid->column_count++] = (struct gpustat_grid_column){
                .column = &page->columns[index],
                .index = index,
                .cells = gpustat_alloc(pool, grid->line_count, sizeof(struct gpustat_grid_cell))};
    }
    if (pool->failed)
        return false;

    for (size_t line = 0; line < grid->line_count; line++)
        for (size_t i = 0; i < grid->column_count; i++)
            if (!add_cell(table, line, &grid->columns[i]))
                return false;
    return true;
}

/* The widest form of the picture that fits beside the other columns, or 0. */
static size_t fit_picture(const struct table *table)
{
    size_t terminal = table->page->style->width, taken = gpustat_row_width(&table->grid);
    if (table->picture == SIZE_MAX || (terminal && taken >= terminal))
        return 0;

    size_t room = terminal ? terminal - taken : SIZE_MAX;
    if (table->page->columns[table->picture].kind == GPUSTAT_BAR)
        return room < GPUSTAT_BAR_WIDTH ? 0 : GPUSTAT_BAR_WIDTH;
    for (size_t width = GPUSTAT_SERIES_LENGTH; width >= NARROWEST_SPARKLINE; width--)
        if (width <= room && GPUSTAT_SERIES_LENGTH % width == 0)
            return width;
    return 0;
}

static void put_picture(const struct table *table, const struct gpustat_cell *row)
{
    const struct gpustat_page *page = table->page;
    const struct gpustat_column *column = &page->columns[table->picture];
    if (!row)
        gpustat_put(page->out, column->title);
    else if (column->kind == GPUSTAT_BAR)
        gpustat_put_bar(page->out, row[table->picture].bar, table->utf8, page->style->color);
    else
        gpustat_put_sparkline(page->out, row[table->picture].series, table->picture_width,
                              table->utf8);
}

/* Leaves out the end of the line. */
static void put_row(const struct table *table, size_t line)
{
    const struct gpustat_grid *grid = &table->grid;
    struct gpustat_buffer *out = table->page->out;
    size_t cursor = 0, left = 0; /* where the text so far ends, and where the column starts */

    for (size_t i = 0; i < grid->column_count; i++) {
        const struct gpustat_grid_column *column = &grid->columns[i];
        if (column->place != GPUSTAT_IN_ROW)
            continue;
        const char *text = gpustat_grid_text(grid, column, line);
        size_t width = column->cells[line].width;
        size_t start =
            gpustat_is_number(column->column->kind) ? left + column->width - width : left;
        left += column->width + GPUSTAT_COLUMN_GAP;
        if (!*text || gpustat_is_under_row(column, line))
            continue;

        /* After a name that is wider than its column, the row goes on in the next line. */
        if (cursor && cursor >= start) {
            gpustat_put(out, "\n");
            cursor = 0;
        }
        gpustat_put_spaces(out, start - cursor);
        gpustat_put(out, text);
        cursor = start + width;
    }

    const struct gpustat_cell *row = row_on(table->page->report, line);
    if (table->picture_width && (!row || row[table->picture].known)) {
        gpustat_put_spaces(out, left - cursor);
        put_picture(table, row);
    }
}

static void add_titled(const struct table *table, const struct gpustat_grid_column *column,
                       size_t line)
{
    struct gpustat_buffer *text = &table->page->scratch;
    gpustat_putf(text, "%s%s %s", text->length ? "; " : "", column->column->title,
                 gpustat_grid_text(&table->grid, column, line));
}

/* "TITLE value; TITLE value" for what goes under a row, prose and commands aside. */
static const char *values_under(const struct table *table, size_t line)
{
    const struct gpustat_grid *grid = &table->grid;
    gpustat_buffer_truncate(&table->page->scratch, 0);
    for (size_t i = 0; i < grid->column_count; i++) {
        const struct gpustat_grid_column *column = &grid->columns[i];
        if (gpustat_is_under_row(column, line) && gpustat_has_value(grid, column, line) &&
            !gpustat_is_long_text(column))
            add_titled(table, column, line);
    }
    return gpustat_buffer_text(&table->page->scratch);
}

static const char *constant_values(const struct table *table)
{
    gpustat_buffer_truncate(&table->page->scratch, 0);
    for (size_t i = 0; i < table->grid.column_count; i++) {
        const struct gpustat_grid_column *column = &table->grid.columns[i];
        if (column->place == GPUSTAT_IN_FOOTER) {
            add_titled(table, column, column->first_known);
            gpustat_put(&table->page->scratch, column->is_partly_unknown ? " (where known)" : "");
        }
    }
    return gpustat_buffer_text(&table->page->scratch);
}

static void put_under_row(const struct table *table, size_t line)
{
    const struct gpustat_grid *grid = &table->grid;
    struct gpustat_buffer *out = table->page->out;
    size_t width = table->page->style->width;
    gpustat_put_wrapped(out, values_under(table, line), UNDER_ROW_INDENT, width);

    for (size_t i = 0; i < grid->column_count; i++) {
        const struct gpustat_grid_column *column = &grid->columns[i];
        if (!gpustat_is_under_row(column, line))
            continue;
        const char *text = gpustat_grid_text(grid, column, line);
        if (column->column->flags & GPUSTAT_COMMAND)
            gpustat_put_command(out, text, UNDER_ROW_INDENT, width);
        else if (column->column->flags & GPUSTAT_PROSE)
            gpustat_put_wrapped(out, text, UNDER_ROW_INDENT, width);
    }
}

static void put_lines(struct table *table)
{
    const struct gpustat_style *style = table->page->style;
    struct gpustat_buffer *out = table->page->out;
    struct gpustat_grid *grid = &table->grid;

    /* The picture is the first to go. Without a header a script is reading, and rows stay whole. */
    table->picture_width = fit_picture(table);
    bool fitted = style->width && !style->no_header;
    if (fitted)
        gpustat_fit_grid(grid, style->width, style->columns != NULL);

    for (size_t line = style->no_header; line < grid->line_count; line++) {
        bool bold = line == 0 && style->color;
        if (line > 1 && line == grid->row_count + 1)
            gpustat_put(out, "\n");
        gpustat_put(out, bold ? "\033[1m" : "");
        put_row(table, line);
        gpustat_put(out, bold ? "\033[0m\n" : "\n");
        if (fitted && line > 0)
            put_under_row(table, line);
    }
}

static void put_sentence(const struct table *table, const char *prefix, const char *text)
{
    struct gpustat_buffer line = {0};
    gpustat_put(&line, prefix);
    put_safe(table, &line, text);
    gpustat_put_wrapped(table->page->out, gpustat_buffer_text(&line), 0, table->page->style->width);
    table->page->out->failed |= line.failed;
    gpustat_buffer_release(&line);
}

/* Where and when the data is from. */
static const char *describe_origin(const struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer text = {0};
    if (report->clusters.count)
        gpustat_putf(&text, "Cluster %s as of ",
                     gpustat_list_join(report->pool, &report->clusters, ", "));
    else
        gpustat_put(&text, "As of ");
    gpustat_put_time(&text, report->time, GPUSTAT_LOCAL_ZONED);

    if (report->from_snapshot && !page->style->in_file) {
        gpustat_put(&text, " (a snapshot, ");
        gpustat_put_age(&text, page->style->now - report->time);
        gpustat_put(&text, " old)");
    }
    return gpustat_buffer_keep(&text, report->pool);
}

static void put_footer(const struct table *table)
{
    const struct gpustat_page *page = table->page;
    const struct gpustat_report *report = page->report;
    const struct gpustat_style *style = page->style;

    const char *constants = constant_values(table);
    if (*constants)
        put_sentence(table, "In every row: ", constants);

    if (table->picture_width && page->columns[table->picture].kind == GPUSTAT_BAR)
        gpustat_put_legend(page->out, report->unavailable, table->utf8, style->color);
    else if (report->unavailable)
        put_sentence(table, "Unavailable: ", report->unavailable);

    for (size_t i = 0; i < report->notes.count; i++)
        put_sentence(table, "", report->notes.items[i]);
    for (size_t i = 0; style->in_file && i < report->warnings.count; i++)
        put_sentence(table, "Warning: ", report->warnings.items[i]);
    if (style->in_file || report->from_snapshot)
        put_sentence(table, "", describe_origin(page));
}

static void write_in_locale(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    size_t totals = gpustat_shows_totals(page) ? report->totals.count : 0;
    struct table table = {
        .page = page,
        .utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
        .picture = SIZE_MAX,
        .grid = {.row_count = report->rows.count, .line_count = 1 + report->rows.count + totals},
    };

    if (table.grid.line_count > 1 && fill_grid(&table))
        put_lines(&table);
    if (!page->style->no_header)
        put_footer(&table);

    page->out->failed |= table.grid.text.failed;
    gpustat_buffer_release(&table.grid.text);
}

void gpustat_write_table(struct gpustat_page *page)
{
    /* For this thread only: srun, which hosts the plugin, must keep its own locale. */
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    locale_t previous = uselocale(locale);
    write_in_locale(page);
    uselocale(previous);
    if (locale)
        freelocale(locale);
}
