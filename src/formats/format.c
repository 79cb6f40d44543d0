/* Chooses the format and the columns, and hands the report to that format's writer. */
#include "page.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>

static const struct {
    const char *name;
    const char *extension;
    void (*write)(struct gpustat_page *page);
    bool for_people; /* they get a choice of columns, and pictures; programs get all the data */
} formats[GPUSTAT_FORMAT_COUNT] = {
    [GPUSTAT_TABLE] = {.name = "table",
                       .extension = ".txt",
                       .write = gpustat_write_table,
                       .for_people = true},
    [GPUSTAT_JSON] = {.name = "json", .extension = ".json", .write = gpustat_write_json},
    [GPUSTAT_CSV] = {.name = "csv", .extension = ".csv", .write = gpustat_write_csv},
    [GPUSTAT_PROMETHEUS] = {.name = "prometheus",
                            .extension = ".prom",
                            .write = gpustat_write_prometheus},
    [GPUSTAT_HTML] = {.name = "html",
                      .extension = ".html",
                      .write = gpustat_write_html,
                      .for_people = true},
};

static bool environment_allows_color(void)
{
    /* By its convention, an empty NO_COLOR counts as not set. */
    const char *no_color = getenv("NO_COLOR");
    if (no_color && *no_color)
        return false;

    const char *terminal = getenv("TERM");
    return !terminal || strcmp(terminal, "dumb") != 0;
}

/* 0 if COLUMNS is not a number. */
static size_t width_in_environment(void)
{
    int64_t width = 0;

    gpustat_span_number(gpustat_span_of(getenv("COLUMNS")), &width);
    return (size_t)width;
}

void gpustat_fit_terminal(struct gpustat_style *style, int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
        style->width = size.ws_col;
        style->color = environment_allows_color();
    }

    /* A terminal whose size was never set also says 0. */
    if (style->width == 0)
        style->width = width_in_environment();
}

bool gpustat_format_by_name(const char *name, enum gpustat_format *format)
{
    for (size_t i = 0; i < GPUSTAT_FORMAT_COUNT; i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            *format = (enum gpustat_format)i;
            return true;
        }
    }
    return false;
}

enum gpustat_format gpustat_format_by_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    if (!extension)
        return GPUSTAT_TABLE;

    for (size_t i = 0; i < GPUSTAT_FORMAT_COUNT; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return (enum gpustat_format)i;
    return GPUSTAT_TABLE;
}

const char *gpustat_format_name(enum gpustat_format format)
{
    return formats[format].name;
}

static bool is_for_people(const struct gpustat_page *page)
{
    return formats[page->style->format].for_people;
}

/* Whether the cell is known, and is neither a count of 0 nor an empty list. */
static bool says_something(enum gpustat_kind kind, const struct gpustat_cell *cell)
{
    if (!cell->known)
        return false;
    if (kind == GPUSTAT_INTEGER)
        return cell->integer != 0;
    if (kind == GPUSTAT_BOOLEAN)
        return cell->integer;
    if (kind == GPUSTAT_LIST)
        return cell->list->count > 0;
    return true;
}

static bool any_says_something(const struct gpustat_page *page, const struct gpustat_rows *rows,
                               size_t column)
{
    for (size_t i = 0; i < rows->count; i++)
        if (says_something(page->columns[column].kind, &rows->at[i][column]))
            return true;
    return false;
}

static bool is_shown_by_default(const struct gpustat_page *page, size_t index)
{
    const struct gpustat_report *report = page->report;
    const struct gpustat_column *column = &page->columns[index];

    if (!gpustat_column_exists(column, report->mode))
        return false;
    if (!is_for_people(page))
        return column->kind != GPUSTAT_BAR;

    uint64_t spare =
        page->style->format == GPUSTAT_HTML ? report->spare_in_page : report->spare_columns;
    if (index < sizeof spare * CHAR_BIT && (spare >> index & 1))
        return false;

    if (column->flags & GPUSTAT_SHOWN)
        return true;
    if ((column->flags & GPUSTAT_IF_SEVERAL) && report->clusters.count > 1)
        return true;
    if (!(column->flags & GPUSTAT_IF_ANY))
        return false;

    return any_says_something(page, &report->rows, index) ||
           any_says_something(page, &report->totals, index);
}

/* For people, sentences come after the short values. */
static void choose_default_columns(struct gpustat_page *page)
{
    unsigned late = is_for_people(page) ? GPUSTAT_PROSE : 0;

    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < page->report->view->column_count; i++)
            if (((page->columns[i].flags & late) != 0) == round && is_shown_by_default(page, i))
                page->chosen[page->count++] = i;
}

static bool is_chosen(const struct gpustat_page *page, size_t index)
{
    for (size_t i = 0; i < page->count; i++)
        if (page->chosen[i] == index)
            return true;
    return false;
}

static int choose_by_name(struct gpustat_page *page, struct gpustat_span name,
                          struct gpustat_error *error)
{
    int index = gpustat_find_column(page->report->view, page->report->mode, name, error);
    if (index < 0)
        return -1;

    const struct gpustat_column *column = &page->columns[index];
    if (column->kind == GPUSTAT_BAR && !is_for_people(page))
        return gpustat_misuse(error, "column '%s' is a picture; use --format table or html",
                              column->key);

    /* This also keeps `chosen` within its size. */
    if (is_chosen(page, (size_t)index))
        return gpustat_misuse(error, "column '%s' is named twice; name it once", column->key);

    page->chosen[page->count++] = (size_t)index;
    return 0;
}

static int choose_columns(struct gpustat_page *page, struct gpustat_error *error)
{
    const struct gpustat_report *report = page->report;

    page->chosen = gpustat_alloc(report->pool, report->view->column_count, sizeof *page->chosen);
    if (!page->chosen)
        return gpustat_no_memory(error);

    if (!page->style->columns) {
        choose_default_columns(page);
        return 0;
    }

    struct gpustat_span rest = gpustat_span_of(page->style->columns);
    struct gpustat_span name;
    while (gpustat_span_next(&rest, ',', &name))
        if (choose_by_name(page, gpustat_span_trim(name), error) < 0)
            return -1;
    return 0;
}

/* Whoever names columns, or drops the header, wants all rows and no talk. */
static struct gpustat_report part_to_show(const struct gpustat_report *report,
                                          const struct gpustat_style *style)
{
    struct gpustat_report shown = *report;

    if (gpustat_is_plain_table(style)) {
        shown.rows.count -= report->spare_rows;
        return shown;
    }

    shown.spare_note = NULL;
    if (style->format == GPUSTAT_TABLE && (style->no_header || report->rows.count)) {
        shown.lead.count = 0;
        shown.close.count = 0;
    }
    return shown;
}

int gpustat_render(const struct gpustat_report *report, const struct gpustat_style *style,
                   struct gpustat_buffer *out, struct gpustat_error *error)
{
    struct gpustat_report shown = part_to_show(report, style);
    struct gpustat_page page = {
        .report = &shown,
        .style = style,
        .columns = report->view->columns,
        .out = out,
    };
    if (choose_columns(&page, error) < 0)
        return -1;

    formats[style->format].write(&page);

    bool failed = out->failed || page.scratch.failed || report->pool->failed;
    gpustat_buffer_release(&page.scratch);
    if (failed)
        return gpustat_no_memory(error);
    return 0;
}

void gpustat_put_message(struct gpustat_buffer *out, const char *text)
{
    gpustat_put(out, "slurm-gpustat: ");
    gpustat_put_safe(out, text, GPUSTAT_SHOW_CONTROLS);
    gpustat_put(out, "\n");
}
