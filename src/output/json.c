/* The JSON envelope, written a row to a line so that memory stays small and grep is of use. */
#include "util/json.h"
#include "page.h"

#include <math.h>

#define SCHEMA 1

/* JSON has no NAN, so a gap is null. */
static json_t *step_value(double value)
{
    if (isnan(value))
        return json_null();
    return json_real(value);
}

static json_t *series_value(const struct gpustat_series *series)
{
    json_t *array = json_array();

    for (size_t i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
        if (json_array_append_new(array, step_value(series->values[i])) < 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

static json_t *cell_value(enum gpustat_kind kind, const struct gpustat_cell *cell)
{
    if (!cell->known)
        return json_null();

    switch (kind) {
    case GPUSTAT_TEXT:
        return gpustat_json_text(cell->text);
    case GPUSTAT_REAL:
        return json_real(cell->real);
    case GPUSTAT_BOOLEAN:
        return json_boolean(cell->integer);
    case GPUSTAT_TIME:
        return gpustat_json_time(cell->integer);
    case GPUSTAT_LIST:
    case GPUSTAT_HOSTS:
        return gpustat_json_list(cell->list);
    case GPUSTAT_SERIES:
        return series_value(cell->series);
    default:
        return json_integer(cell->integer);
    }
}

/* Columns that have any of the flags in `left_out` are not written. */
static void put_row(struct gpustat_page *page, const struct gpustat_cell *row, unsigned left_out)
{
    json_t *object = json_object();

    for (size_t i = 0; i < page->count; i++) {
        const struct gpustat_column *column = gpustat_chosen_column(page, i);
        if (column->flags & left_out)
            continue;

        /* The keys are the program's own, and need no check for UTF-8. */
        json_t *value = cell_value(column->kind, &row[page->chosen[i]]);
        if (json_object_set_new_nocheck(object, column->key, value) < 0)
            gpustat_out_of_memory();
    }

    gpustat_put_json(page->out, object, 0);
}

static void put_rows(struct gpustat_page *page, const char *key, const struct gpustat_rows *rows,
                     unsigned left_out)
{
    struct gpustat_buffer *out = page->out;

    gpustat_putf(out, ",\n \"%s\": [", key);

    for (size_t i = 0; i < rows->count; i++) {
        if (i > 0)
            gpustat_put(out, ",");
        gpustat_put(out, "\n  ");
        put_row(page, rows->at[i], left_out);
    }

    if (rows->count)
        gpustat_put(out, "\n ");
    gpustat_put(out, "]");
}

/* Steals `value`. */
static void put_member(struct gpustat_buffer *out, const char *key, json_t *value)
{
    gpustat_putf(out, ", \"%s\": ", key);
    gpustat_put_json(out, value, 0);
}

static void put_times(const struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;

    put_member(out, "time", gpustat_json_time(report->time));

    if (report->from_snapshot) {
        /* The clock of the machine that took it may be ahead of this one's. */
        int64_t age = gpustat_max(0, page->style->now - report->time);
        put_member(out, "age_seconds", json_integer(age));
    }

    if (report->since)
        put_member(out, "since", gpustat_json_time(report->since));
    if (report->until)
        put_member(out, "until", gpustat_json_time(report->until));
}

/* Leaves the object open. */
static void put_envelope(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;

    gpustat_putf(out, "{\"schema\": %d", SCHEMA);
    put_member(out, "view", gpustat_json_text(report->view->name));
    put_times(page);

    put_rows(page, "rows", &report->rows, 0);
    put_rows(page, "totals", &report->totals, GPUSTAT_ROWS_ONLY);

    gpustat_put(out, ",\n \"warnings\": ");
    gpustat_put_json(out, gpustat_json_list(&report->warnings), 0);
}

void gpustat_write_json(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;
    put_envelope(page);

    for (size_t i = 0; i < report->section_count; i++) {
        gpustat_put(out, i == 0 ? ",\n \"sections\": {\n" : ",\n");
        gpustat_putf(out, "\"%s\": ", report->sections[i].view->name);
        gpustat_write_part(page, &report->sections[i], put_envelope);
        gpustat_put(out, "}");
    }
    gpustat_put(out, report->section_count ? "}}\n" : "}\n");
}
