/* Chooses the format and the columns. */
#include "page.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>

static const struct {
    const char *name, *extension;
    void (*write)(struct gpustat_page *page);
    bool for_people;
} formats[GPUSTAT_FORMAT_COUNT] = {
    [GPUSTAT_TABLE] = {"table", ".txt", gpustat_write_table, true},
    [GPUSTAT_JSON] = {"json", ".json", gpustat_write_json, false},
    [GPUSTAT_CSV] = {"csv", ".csv", gpustat_write_csv, false},
    [GPUSTAT_PROMETHEUS] = {"prometheus", ".prom", gpustat_write_prometheus, false},
    [GPUSTAT_HTML] = {"html", ".html", gpustat_write_html, true},
};

void gpustat_fit_terminal(struct gpustat_style *style, int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
        const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
        style->width = size.ws_col;
        style->color = !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
    }

    int64_t columns = 0;
    if (style->width == 0 && gpustat_span_number(gpustat_span_of(getenv("COLUMNS")), &columns))
        style->width = (size_t)columns;
}

bool gpustat_format_by_name(const char *name, enum gpustat_format *format)
{
    for (size_t i = 0; i < GPUSTAT_FORMAT_COUNT; i++)
        if (strcasecmp(name, formats[i].name) == 0) {
            *format = (enum gpustat_format)i;
            return true;
        }
    return false;
}

enum gpustat_format gpustat_format_by_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < GPUSTAT_FORMAT_COUNT; i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return (enum gpustat_format)i;
    return GPUSTAT_TABLE;
}

const char *gpustat_format_name(enum gpustat_format format)
{
    return formats[format].name;
}

static bool has_any(const struct gpustat_report *report, size_t column)
{
    enum gpustat_kind kind = report->view->columns[column].kind;
    const struct gpustat_rows *parts[] = {&report->rows, &report->totals};
    for (size_t p = 0; p < GPUSTAT_COUNT(parts); p++)
        for (size_t r = 0; r < parts[p]->count; r++) {
            const struct gpustat_cell *cell = &parts[p]->at[r][column];
            if (cell->known && (kind != GPUSTAT_INTEGER || cell->integer) &&
                (kind != GPUSTAT_LIST || cell->list->count))
                return true;
        }
    return false;
}

static bool shown_by_default(const struct gpustat_report *report, size_t column, bool for_people)
{
    const struct gpustat_column *c = &report->view->columns[column];
    if (!gpustat_column_exists(c, report->mode))
        return false;
    if (!for_people)
        return c->kind != GPUSTAT_BAR;
    return (c->flags & GPUSTAT_SHOWN) || ((c->flags & GPUSTAT_IF_ANY) && has_any(report, column)) ||
           ((c->flags & GPUSTAT_IF_SEVERAL) && report->clusters.count > 1);
}

static int choose_columns(struct gpustat_page *page, struct gpustat_error *error)
{
    const struct gpustat_report *report = page->report;
    bool for_people = formats[page->style->format].for_people;
    for (size_t i = 0; !page->style->columns && i < report->view->column_count; i++)
        if (shown_by_default(report, i, for_people))
            page->chosen[page->count++] = i;
    for (struct gpustat_span rest = gpustat_span_of(page->style->columns), name;
         gpustat_span_next(&rest, ',', &name);) {
        int column =
            gpustat_find_column(report->view, report->mode, gpustat_span_trim(name), error);
        if (column < 0)
            return -1;
        if (!for_people && page->columns[column].kind == GPUSTAT_BAR)
            return gpustat_misuse(error, "column '%s' is a picture; use --format table or html",
                                  page->columns[column].key);
        for (size_t i = 0; i < page->count; i++)
            if (page->chosen[i] == (size_t)column)
                return gpustat_misuse(error, "column '%s' is named twice; name it once",
                                      page->columns[column].key);
        page->chosen[page->count++] = (size_t)column;
    }
    return 0;
}

int gpustat_render(const struct gpustat_report *report, const struct gpustat_style *style,
                   struct gpustat_buffer *out, struct gpustat_error *error)
{
    struct gpustat_page page = {report, style, report->view->columns, 0, NULL, out, {0}};
    page.chosen = gpustat_alloc(report->pool, report->view->column_count, sizeof *page.chosen);
    if (!page.chosen)
        return gpustat_no_memory(error);
    if (choose_columns(&page, error) < 0)
        return -1;
    formats[style->format].write(&page);
    bool failed = out->failed || page.scratch.failed || report->pool->failed;
    gpustat_buffer_release(&page.scratch);
    return failed ? gpustat_no_memory(error) : 0;
}

void gpustat_put_message(struct gpustat_buffer *out, const char *text)
{
    gpustat_put(out, "slurm-gpustat: ");
    gpustat_put_safe(out, text, GPUSTAT_SHOW_CONTROLS);
    gpustat_put(out, "\n");
}
