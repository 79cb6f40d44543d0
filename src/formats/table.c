/* A table for people. The columns are lined up here rather than by libsmartcols, which takes as
 * long for 10,000 rows as Slurm takes to send them, and allows a cell only one colour. */
#include "page.h"

#include "gpustat/units.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

#define GAP 2
#define NARROWEST_SPARKLINE 6

struct table {
    struct gpustat_page *page;
    bool utf8;
    size_t picture; /* the column of a bar or a sparkline, which is drawn last; or SIZE_MAX */
    size_t total_position;
    size_t line_count;           /* the header, the rows and the totals */
    struct gpustat_buffer cells; /* their text, each terminated */
    size_t *widths;              /* of each chosen column */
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

static void add_cell(struct table *table, size_t line, size_t position)
{
    struct gpustat_page *page = table->page;
    const struct gpustat_cell *row = row_on(page->report, line);
    size_t column = page->chosen[position];
    if (!row) {
        gpustat_put(&table->cells, page->columns[column].title);
    } else if (line > page->report->rows.count &&
               (page->columns[column].flags & GPUSTAT_ROWS_ONLY)) {
        gpustat_put(&table->cells, position == table->total_position ? "TOTAL" : "");
    } else {
        gpustat_buffer_truncate(&page->scratch, 0);
        gpustat_put_readable(&page->scratch, page, row, column);
        put_safe(table, &table->cells, gpustat_buffer_text(&page->scratch));
    }
    gpustat_put_bytes(&table->cells, "", 1);
}

/* The terminal cells that a text takes. Steps over it and its terminator. */
static size_t measure(const char **text)
{
    size_t width = 0;
    const char *at = *text;
    while (*at) {
        wchar_t character = 0;
        size_t taken = *at & 0x80 ? mbrtowc(&character, at, strnlen(at, 4), &(mbstate_t){0}) : 1;
        int cells = character ? wcwidth(character) : 1;
        width += cells < 0 ? 1 : (size_t)cells;
        at += taken <= 4 ? taken : 1;
    }
    *text = at + 1;
    return width;
}

/* Returns the width of all columns but the picture, each with the gap after it. */
static size_t lay_out(struct table *table)
{
    const struct gpustat_page *page = table->page;
    size_t total = 0;
    for (size_t line = page->style->no_header; line < table->line_count; line++)
        for (size_t i = 0; i < page->count; i++) {
            size_t start = table->cells.length;
            if (page->chosen[i] == table->picture)
                continue;
            add_cell(table, line, i);
            if (table->cells.failed)
                return 0;
            size_t width = measure(&(const char *){table->cells.data + start});
            table->widths[i] = width > table->widths[i] ? width : table->widths[i];
        }
    for (size_t i = 0; i < page->count; i++)
        total += page->chosen[i] == table->picture ? 0 : table->widths[i] + GAP;
    return total;
}

static void put_line(const struct table *table, size_t line, const char **text,
                     size_t picture_width)
{
    const struct gpustat_page *page = table->page;
    const struct gpustat_cell *row = row_on(page->report, line);
    struct gpustat_buffer *out = page->out;
    size_t spaces = 0; /* owed, and paid only if something follows */
    for (size_t i = 0; i < page->count; i++) {
        if (page->chosen[i] == table->picture)
            continue;
        const char *cell = *text;
        size_t padding = table->widths[i] - measure(text);
        size_t before = gpustat_is_number(page->columns[page->chosen[i]].kind) ? padding : 0;
        spaces += before;
        if (*cell) {
            gpustat_put_spaces(out, spaces);
            gpustat_put_bytes(out, cell, (size_t)(*text - cell) - 1);
            spaces = 0;
        }
        spaces += padding - before + GAP;
    }
    if (!picture_width || (row && !row[table->picture].known))
        return;
    gpustat_put_spaces(out, spaces);
    const struct gpustat_column *column = &page->columns[table->picture];
    if (!row)
        gpustat_put(out, column->title);
    else if (column->kind == GPUSTAT_BAR)
        gpustat_put_bar(out, row[table->picture].bar, table->utf8, page->style->color);
    else
        gpustat_put_sparkline(out, row[table->picture].series, picture_width, table->utf8);
}

/* The widest form of the picture that fits beside the other columns, or 0. */
static size_t fit_picture(const struct table *table, size_t taken)
{
    size_t terminal = table->page->style->width;
    size_t room = terminal == 0 ? SIZE_MAX : terminal - (taken < terminal ? taken : terminal);
    if (table->picture == SIZE_MAX)
        return 0;
    if (table->page->columns[table->picture].kind == GPUSTAT_BAR)
        return room < GPUSTAT_BAR_WIDTH ? 0 : GPUSTAT_BAR_WIDTH;
    for (size_t width = GPUSTAT_SERIES_LENGTH; width >= NARROWEST_SPARKLINE; width--)
        if (width <= room && GPUSTAT_SERIES_LENGTH % width == 0)
            return width;
    return 0;
}

/* Returns whether a bar is there. */
static bool put_lines(struct table *table)
{
    const struct gpustat_style *style = table->page->style;
    struct gpustat_buffer *out = table->page->out;
    size_t picture_width = fit_picture(table, lay_out(table));
    const char *text = gpustat_buffer_text(&table->cells);
    for (size_t line = style->no_header; !table->cells.failed && line < table->line_count; line++) {
        bool bold = line == 0 && style->color;
        if (line > 1 && line == table->page->report->rows.count + 1)
            gpustat_put(out, "\n");
        gpustat_put(out, bold ? "\033[1m" : "");
        put_line(table, line, &text, picture_width);
        gpustat_put(out, bold ? "\033[0m\n" : "\n");
    }
    return picture_width && table->page->columns[table->picture].kind == GPUSTAT_BAR;
}

static void put_paragraph(const struct table *table, const char *prefix,
                          const struct gpustat_list *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        gpustat_put(table->page->out, prefix);
        put_safe(table, table->page->out, lines->items[i]);
        gpustat_put(table->page->out, "\n");
    }
}

static void put_footer(const struct table *table, bool has_bar)
{
    const struct gpustat_report *report = table->page->report;
    const struct gpustat_style *style = table->page->style;
    struct gpustat_buffer *out = table->page->out;
    if (has_bar)
        gpustat_put_legend(out, report->unavailable, table->utf8, style->color);
    else if (report->unavailable)
        gpustat_putf(out, "Unavailable: %s\n", report->unavailable);
    put_paragraph(table, "", &report->notes);
    if (style->in_file)
        put_paragraph(table, "Warning: ", &report->warnings);
    if (!style->in_file && !report->from_snapshot)
        return;
    gpustat_put(out, report->clusters.count ? "Cluster " : "As");
    put_safe(table, out, gpustat_list_join(report->pool, &report->clusters, ", "));
    gpustat_put(out, report->clusters.count ? " as of " : " of ");
    gpustat_put_time(out, report->time, GPUSTAT_LOCAL_ZONED);
    if (report->from_snapshot && !style->in_file) {
        gpustat_put(out, " (a snapshot, ");
        gpustat_put_age(out, style->now - report->time);
        gpustat_put(out, " old)");
    }
    gpustat_put(out, "\n");
}

static void write_in_locale(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct table table = {.page = page,
                          .utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
                          .picture = SIZE_MAX,
                          .total_position = gpustat_total_position(page),
                          .widths = gpustat_alloc(report->pool, page->count, sizeof(size_t))};
    table.line_count =
        1 + report->rows.count + (table.total_position < page->count ? report->totals.count : 0);
    for (size_t i = 0; i < page->count; i++)
        if (gpustat_is_picture(page->columns[page->chosen[i]].kind))
            table.picture = page->chosen[i];
    bool has_bar = table.widths && table.line_count > 1 && put_lines(&table);
    if (!page->style->no_header)
        put_footer(&table, has_bar);
    page->out->failed |= table.cells.failed;
    gpustat_buffer_release(&table.cells);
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
