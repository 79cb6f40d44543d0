/* Prometheus's text format, for node_exporter's textfile collector. */
#include "page.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

#define PREFIX "slurm_gpustat_"
#define TIME_METRIC PREFIX "sample_timestamp_seconds"
#define WARNINGS_METRIC PREFIX "warnings"

/* The {key="value",...} of one series, while it is written. */
struct labels {
    struct gpustat_buffer *out;
    bool opened;
};

/* Two names must never make one label, or their series would collide. */
static void put_label_value(struct gpustat_buffer *out, const char *value)
{
    struct gpustat_buffer safe = {0};
    gpustat_put_distinct(&safe, value);

    for (size_t i = 0; i < safe.length; i++) {
        if (safe.data[i] == '"' || safe.data[i] == '\\')
            gpustat_put(out, "\\");
        gpustat_put_bytes(out, &safe.data[i], 1);
    }

    gpustat_buffer_release(&safe);
}

static void add_label(struct labels *labels, const char *key, const char *value)
{
    gpustat_put(labels->out, labels->opened ? "," : "{");
    labels->opened = true;

    gpustat_putf(labels->out, "%s=\"", key);
    put_label_value(labels->out, value);
    gpustat_put(labels->out, "\"");
}

/* The series' value comes next. */
static void end_labels(const struct labels *labels)
{
    if (labels->opened)
        gpustat_put(labels->out, "}");
    gpustat_put(labels->out, " ");
}

static bool is_label(const struct gpustat_column *column, unsigned mode)
{
    return (column->flags & GPUSTAT_LABEL) && gpustat_column_exists(column, mode);
}

static const char *label_key(const struct gpustat_column *column)
{
    /* Prometheus keeps "job" for the name of the scrape. */
    if (strcmp(column->key, "job") == 0)
        return "job_id";
    return column->key;
}

/* The label that this form of the view has and its default form lacks, or NULL. */
static const char *extra_label(const struct gpustat_report *report)
{
    if (report->by_list)
        return report->by_list;

    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &report->view->columns[i];
        if (is_label(column, report->mode) && !is_label(column, GPUSTAT_MODE_PLAIN))
            return column->key;
    }
    return NULL;
}

/* Sets these series apart from those of the same view in its default form, since both may be in one
 * folder of textfiles. */
static void add_by_label(struct gpustat_page *page, struct labels *labels)
{
    struct gpustat_buffer *value = gpustat_empty_scratch(page);

    const char *key = extra_label(page->report);
    if (key)
        gpustat_put(value, key);

    if (page->report->by_model) {
        if (key)
            gpustat_put(value, ",");
        gpustat_put(value, "model");
    }

    if (value->length)
        add_label(labels, "by", gpustat_buffer_text(value));
}

/* Labels do not follow --columns: without all of them, series would collide. */
static void put_row_labels(struct gpustat_page *page, const struct gpustat_cell *row)
{
    const struct gpustat_report *report = page->report;
    struct labels labels = {.out = page->out};

    for (size_t i = 0; i < report->view->column_count; i++) {
        const struct gpustat_column *column = &page->columns[i];
        if (!is_label(column, report->mode) || !row[i].known)
            continue;

        struct gpustat_buffer *value = gpustat_empty_scratch(page);
        gpustat_put_exact(value, column->kind, &row[i]);
        add_label(&labels, label_key(column), gpustat_buffer_text(value));
    }

    add_by_label(page, &labels);
    end_labels(&labels);
}

static void put_heading(struct gpustat_buffer *out, const char *name, const char *help)
{
    gpustat_putf(out, "# HELP %s %s\n", name, help);
    gpustat_putf(out, "# TYPE %s gauge\n", name);
}

/* Prometheus wants seconds, bytes and ratios where a report has hours, MiB and percent. */
static double in_base_unit(const struct gpustat_column *column, const struct gpustat_cell *cell)
{
    double value = column->kind == GPUSTAT_REAL ? cell->real : (double)cell->integer;

    if (column->scale > 0)
        value *= column->scale;
    return value;
}

static bool is_known_in_any(const struct gpustat_rows *rows, size_t index)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->at[i][index].known)
            return true;
    return false;
}

/* A series for each row in which the column is known. */
static void put_metric(struct gpustat_page *page, const char *group,
                       const struct gpustat_rows *rows, size_t index)
{
    const struct gpustat_column *column = &page->columns[index];
    if (!column->metric || !is_known_in_any(rows, index))
        return;

    const char *name = gpustat_print(page->report->pool, PREFIX "%s_%s", group, column->metric);
    put_heading(page->out, name, column->help);

    for (size_t i = 0; i < rows->count; i++) {
        const struct gpustat_cell *row = rows->at[i];
        if (!row[index].known)
            continue;

        gpustat_put(page->out, name);
        put_row_labels(page, row);
        gpustat_put_real(page->out, in_base_unit(column, &row[index]));
        gpustat_put(page->out, "\n");
    }
}

/* `group` is the middle of the metrics' names, or NULL if these rows have no metrics. */
static void put_metrics(struct gpustat_page *page, const char *group,
                        const struct gpustat_rows *rows)
{
    if (!group)
        return;

    for (size_t i = 0; i < page->count; i++)
        put_metric(page, group, rows, page->chosen[i]);
}

/* `cluster` may be NULL. */
static void put_report_series(struct gpustat_page *page, const char *name, const char *cluster,
                              int64_t value)
{
    struct labels labels = {.out = page->out};

    gpustat_put(page->out, name);
    if (cluster)
        add_label(&labels, "cluster", cluster);
    add_label(&labels, "view", page->report->view->name);
    add_by_label(page, &labels);
    end_labels(&labels);

    gpustat_putf(page->out, "%" PRId64 "\n", value);
}

/* A metric of the report as a whole, once for each of its clusters. */
static void put_report_metric(struct gpustat_page *page, const char *name, int64_t value)
{
    const struct gpustat_list *clusters = &page->report->clusters;

    if (clusters->count == 0)
        put_report_series(page, name, NULL, value);
    for (size_t i = 0; i < clusters->count; i++)
        put_report_series(page, name, clusters->items[i], value);
}

static void put_rows_and_totals(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;

    put_metrics(page, report->view->row_metrics, &report->rows);
    put_metrics(page, report->view->total_metrics, &report->totals);
}

static void put_time(struct gpustat_page *page)
{
    put_report_metric(page, TIME_METRIC, page->report->time);
}

static void count_warnings(struct gpustat_page *page)
{
    put_report_metric(page, WARNINGS_METRIC, (int64_t)page->report->warnings.count);
}

/* A metric's series must stand together, under one heading. */
static void put_for_each_section(struct gpustat_page *page, void (*put)(struct gpustat_page *page))
{
    if (page->report->section_count == 0)
        put(page);
    for (size_t i = 0; i < page->report->section_count; i++)
        gpustat_write_part(page, &page->report->sections[i], put);
}

void gpustat_write_prometheus(struct gpustat_page *page)
{
    put_for_each_section(page, put_rows_and_totals);

    put_heading(page->out, TIME_METRIC, "when the data was read");
    put_for_each_section(page, put_time);
    put_heading(page->out, WARNINGS_METRIC, "how many warnings the report has");
    put_for_each_section(page, count_warnings);

    /* For whoever opens the file. */
    const struct gpustat_list *warnings = &page->report->warnings;
    for (size_t i = 0; i < warnings->count; i++) {
        gpustat_put(page->out, "# warning: ");
        gpustat_put_safe(page->out, warnings->items[i], GPUSTAT_SHOW_CONTROLS);
        gpustat_put(page->out, "\n");
    }
}
