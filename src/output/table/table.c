/* A table for people. The columns are lined up here rather than by libsmartcols, which takes as
 * long for 10,000 rows as Slurm takes to send them, and allows a cell only one colour. */
#include "table.h"

#include "output/format.h"
#include "output/page.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

#define NARROWEST_SPARKLINE 6
#define UNDER_ROW_INDENT 2
#define NO_PICTURE SIZE_MAX
#define BOLD "\033[1m"

struct table {
    struct gpustat_page *page;
    size_t picture;           /* the column of a bar or a sparkline, which is drawn last */
    size_t picture_width;     /* 0 if none is drawn */
    struct gpustat_grid grid; /* the other columns */
};

static size_t find_picture(const struct gpustat_page *page)
{
    size_t picture = NO_PICTURE;

    for (size_t i = 0; i < page->count; i++)
        if (gpustat_is_picture(gpustat_chosen_column(page, i)->kind))
            picture = page->chosen[i];
    return picture;
}

static bool picture_is_bar(const struct table *table)
{
    return table->page->columns[table->picture].kind == GPUSTAT_BAR;
}

static size_t room_beside_rows(const struct table *table)
{
    size_t terminal = table->page->style->width;
    if (terminal == 0)
        return SIZE_MAX;

    size_t taken = gpustat_row_width(&table->grid);
    if (taken >= terminal)
        return 0;
    return terminal - taken;
}

/* The widest form of the picture that fits beside the other columns, or 0. */
static size_t fit_picture(const struct table *table)
{
    if (table->picture == NO_PICTURE)
        return 0;

    size_t room = room_beside_rows(table);
    if (picture_is_bar(table))
        return room < GPUSTAT_BAR_WIDTH ? 0 : GPUSTAT_BAR_WIDTH;

    /* Each cell of a sparkline stands for the same number of steps. */
    for (size_t width = GPUSTAT_SERIES_LENGTH; width >= NARROWEST_SPARKLINE; width--)
        if (width <= room && GPUSTAT_SERIES_LENGTH % width == 0)
            return width;
    return 0;
}

/* Leaves out the padding too if there is nothing to draw, so that no line ends in spaces. */
static void put_picture(const struct table *table, size_t line, size_t padding)
{
    const struct gpustat_page *page = table->page;

    if (line == GPUSTAT_HEADER_LINE) {
        gpustat_put_spaces(page->out, padding);
        gpustat_put(page->out, page->columns[table->picture].title);
        return;
    }

    const struct gpustat_cell *row = gpustat_row_on_line(page->report, line);
    const struct gpustat_cell *cell = &row[table->picture];
    if (!cell->known)
        return;

    gpustat_put_spaces(page->out, padding);
    if (picture_is_bar(table))
        gpustat_put_bar(page->out, cell->bar, table->grid.utf8, page->style->color);
    else
        gpustat_put_sparkline(page->out, cell->series, table->picture_width, table->grid.utf8);
}

/* Writes a cell in the column that starts at `left`. `cursor` is where the line's text ends so far,
 * and the result is where it ends now. */
static size_t put_cell(const struct table *table, const struct gpustat_grid_column *column,
                       size_t line, size_t left, size_t cursor)
{
    struct gpustat_buffer *out = table->page->out;

    const char *text = gpustat_grid_text(&table->grid, column, line);
    if (!*text || gpustat_is_under_row(column, line))
        return cursor;

    size_t width = column->cells[line].width;
    size_t start = left;
    if (gpustat_is_number(column->column->kind))
        start += column->width - width;

    /* After a name that is wider than its column, the row goes on in the next line. */
    if (cursor > 0 && cursor >= start) {
        gpustat_put(out, "\n");
        cursor = 0;
    }

    gpustat_put_spaces(out, start - cursor);
    gpustat_put(out, text);
    return start + width;
}

/* Leaves out the end of the line. */
static void put_row(const struct table *table, size_t line)
{
    const struct gpustat_grid *grid = &table->grid;
    size_t cursor = 0;
    size_t left = 0;

    for (size_t i = 0; i < grid->column_count; i++) {
        const struct gpustat_grid_column *column = &grid->columns[i];
        if (column->place != GPUSTAT_IN_ROW)
            continue;

        cursor = put_cell(table, column, line, left, cursor);
        left += column->width + GPUSTAT_COLUMN_GAP;
    }

    if (table->picture_width)
        put_picture(table, line, left - cursor);
}

static void put_header(const struct table *table)
{
    struct gpustat_buffer *out = table->page->out;
    bool color = table->page->style->color;

    if (color)
        gpustat_put(out, BOLD);
    put_row(table, GPUSTAT_HEADER_LINE);
    if (color)
        gpustat_put(out, GPUSTAT_PLAIN_TEXT);

    gpustat_put(out, "\n");
}

/* "TITLE value; TITLE value" for what goes under a row, prose and commands aside. */
static const char *values_under(const struct table *table, size_t line)
{
    const struct gpustat_grid *grid = &table->grid;
    struct gpustat_buffer *values = gpustat_empty_scratch(table->page);

    for (size_t i = 0; i < grid->column_count; i++) {
        const struct gpustat_grid_column *column = &grid->columns[i];
        if (!gpustat_is_under_row(column, line) || gpustat_is_long_text(column))
            continue;

        if (gpustat_has_value(grid, column, line))
            gpustat_add_titled(values, grid, column, line);
    }

    return gpustat_buffer_text(values);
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

/* Without a header a script is reading, and rows stay whole. */
static bool must_fit_terminal(const struct gpustat_style *style)
{
    return style->width > 0 && !style->no_header;
}

static void lay_out(struct table *table)
{
    const struct gpustat_style *style = table->page->style;

    /* The picture is the first to go, so it is measured against the columns at full width. */
    table->picture_width = fit_picture(table);

    if (must_fit_terminal(style)) {
        bool columns_were_named = style->columns != NULL;
        gpustat_fit_grid(&table->grid, style->width, columns_were_named);
    }
}

static void put_lines(const struct table *table)
{
    const struct gpustat_style *style = table->page->style;
    const struct gpustat_grid *grid = &table->grid;
    struct gpustat_buffer *out = table->page->out;
    size_t first_total = GPUSTAT_FIRST_ROW_LINE + grid->row_count;

    if (!style->no_header)
        put_header(table);

    for (size_t line = GPUSTAT_FIRST_ROW_LINE; line < grid->line_count; line++) {
        if (line == first_total && grid->row_count > 0)
            gpustat_put(out, "\n");

        put_row(table, line);
        gpustat_put(out, "\n");

        if (must_fit_terminal(style))
            put_under_row(table, line);
    }
}

/* The period's ends under the sparklines, and what these show. */
static void put_time_axis(const struct table *table)
{
    struct gpustat_page *page = table->page;
    const struct gpustat_report *report = page->report;
    struct gpustat_time_mark first = gpustat_mark_end(report->since, report->until - report->since);
    struct gpustat_time_mark last = gpustat_mark_end(report->until, report->until - report->since);
    size_t taken = strlen(first.text) + strlen(last.text);

    if (taken < table->picture_width) {
        gpustat_put_spaces(page->out, gpustat_row_width(&table->grid));
        gpustat_put(page->out, first.text);
        gpustat_put_spaces(page->out, table->picture_width - taken);
        gpustat_putf(page->out, "%s\n", last.text);
    }

    const char *legend =
        report->mode == GPUSTAT_MODE_USER
            ? "TREND runs from 0 to PEAK; blanks are gaps in the log"
            : "TREND runs from 0 to TOTAL; x: most GPUs unavailable; blanks are gaps in the log";
    gpustat_put_wrapped(page->out, legend, 0, page->style->width);
}

static void write_in_locale(struct gpustat_page *page)
{
    struct table table = {
        .page = page,
        .picture = find_picture(page),
        .grid = {.utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0},
    };

    const struct gpustat_prose *lead = &page->report->lead;
    gpustat_put_prose(page, &table.grid, lead);

    if (gpustat_fill_grid(&table.grid, page)) {
        if (lead->count)
            gpustat_put(page->out, "\n");
        lay_out(&table);
        put_lines(&table);
    }

    if (!page->style->no_header) {
        bool has_bars = table.picture_width > 0 && picture_is_bar(&table);
        if (table.picture_width > 0 && !has_bars)
            put_time_axis(&table);
        gpustat_put_footer(page, &table.grid, has_bars);
    }

    gpustat_buffer_release(&table.grid.text);
}

struct locales {
    locale_t own, previous;
};

static void restore_locale(void *context)
{
    const struct locales *locales = context;

    uselocale(locales->previous);
    if (locales->own)
        freelocale(locales->own);
}

void gpustat_write_table(struct gpustat_page *page)
{
    /* For this thread only: srun, which hosts the plugin, must keep its own locale. If the user's
     * is not installed, `own` is 0, and uselocale changes nothing. */
    struct locales locales = {.own = newlocale(LC_CTYPE_MASK, "", (locale_t)0)};
    locales.previous = uselocale(locales.own);
    GPUSTAT_ON_UNWIND(restore_locale, &locales);

    write_in_locale(page);
    restore_locale(&locales);
}
