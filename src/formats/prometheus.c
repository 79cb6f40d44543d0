/* Prometheus's text format, for node_exporter's textfile collector. */
#include "page.h"

#include "base/utf8.h"
#include "gpustat/views.h"

#include <inttypes.h>

#define PREFIX "slurm_gpustat_"

static void put_label(struct gpustat_page *page, const char *key, const char *value)
{
    struct gpustat_buffer safe = {0};
    gpustat_put_distinct(&safe, value);
    gpustat_putf(page->out, "%s=\"", key);
    for (size_t i = 0; i < safe.length; i++) {
        if (safe.data[i] == '"' || safe.data[i] == '\\')
            gpustat_put(page->out, "\\");
        gpustat_put_bytes(page->out, &safe.data[i], 1);
    }
    gpustat_put(page->out, "\"");
    page->out->failed |= safe.failed;
    gpustat_buffer_release(&safe);
}

/* What sets these series apart from those of the same view in its default form, or NULL. Both may
 * be in one folder of textfiles. */
static const char *split_by(const struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &page->columns[i];
        if ((column->flags & GPUSTAT_LABEL) && gpustat_column_exists(column, report->mode) &&
            !gpustat_column_exists(column, GPUSTAT_MODE_PLAIN))
            return column->key;
    }
    return NULL;
}

/* Returns whether it wrote anything. */
static bool put_by_label(struct gpustat_page *page, const char *before)
{
    const char *key = split_by(page);
    bool by_model = page->report->by_model;
    if (key || by_model)
        gpustat_putf(page->out, "%sby=\"%s%s%s\"", before, key ? key : "",
                     key && by_model ? "," : "", by_model ? "model" : "");
    return key || by_model;
}

/* Labels do not follow --columns: without all of them, series would collide. */
static void put_labels(struct gpustat_page *page, const struct gpustat_cell *row)
{
    bool any = false;
    for (size_t i = 0; i < page->report->view->column_count; i++) {
        const struct gpustat_column *column = &page->columns[i];
        if (!(column->flags & GPUSTAT_LABEL) || !row[i].known ||
            !gpustat_column_exists(column, page->report->mode))
            continue;
        gpustat_buffer_truncate(&page->scratch, 0);
        gpustat_put_exact(&page->scratch, column->kind, &row[i]);
        gpustat_put(page->out, any ? "," : "{");
        /* Prometheus keeps "job" for the name of the scrape. */
        put_label(page,
                  gpustat_span_is(gpustat_span_of(column->key), "job") ? "job_id" : column->key,
                  gpustat_buffer_text(&page->scratch));
        any = true;
    }

    any |= put_by_label(page, any ? "," : "{");
    gpustat_put(page->out, any ? "} " : " ");
}

static void put_heading(struct gpustat_buffer *out, const char *name, const char *help)
{
    gpustat_putf(out, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static void put_metrics(struct gpustat_page *page, const char *group,
                        const struct gpustat_rows *rows)
{
    for (size_t i = 0; group && i < page->count; i++) {
        const struct gpustat_column *column = &page->columns[page->chosen[i]];
        const char *name = NULL;
        for (size_t r = 0; column->metric && r < rows->count; r++) {
            const struct gpustat_cell *cell = &rows->at[r][page->chosen[i]];
            if (!cell->known)
                continue;
            if (!name) {
                name = gpustat_print(page->report->pool, PREFIX "%s_%s", group, column->metric);
                put_heading(page->out, name, column->help);
            }
            double value = column->kind == GPUSTAT_REAL ? cell->real : (double)cell->integer;
            gpustat_put(page->out, name);
            put_labels(page, rows->at[r]);
            gpustat_put_real(page->out, column->scale > 0 ? value * column->scale : value);
            gpustat_put(page->out, "\n");
        }
    }
}

static void put_about(struct gpustat_page *page, const char *name, const char *help, int64_t value)
{
    const struct gpustat_report *report = page->report;
    put_heading(page->out, name, help);
    for (size_t i = 0; i == 0 || i < report->clusters.count; i++) {
        gpustat_putf(page->out, "%s{", name);
        if (report->clusters.count) {
            put_label(page, "cluster", report->clusters.items[i]);
            gpustat_put(page->out, ",");
        }
        put_label(page, "view", report->view->name);
        put_by_label(page, ",");
        gpustat_putf(page->out, "} %" PRId64 "\n", value);
    }
}

void gpustat_write_prometheus(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    put_metrics(page, report->view->row_metrics, &report->rows);
    put_metrics(page, report->view->total_metrics, &report->totals);
    put_about(page, PREFIX "sample_timestamp_seconds", "when the data was read", report->time);
    put_about(page, PREFIX "warnings", "how many warnings the report has",
              (int64_t)report->warnings.count);
    for (size_t i = 0; i < report->warnings.count; i++) {
        gpustat_put(page->out, "# warning: ");
        gpustat_put_safe(page->out, report->warnings.items[i], GPUSTAT_SHOW_CONTROLS);
        gpustat_put(page->out, "\n");
    }
}
