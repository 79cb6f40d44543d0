/* The JSON envelope, written a row to a line so that memory stays small and grep is of use. */
#include "page.h"

#include "gpustat/json.h"

#include <inttypes.h>
#include <math.h>

#define SCHEMA 1

static json_t *series_value(const struct gpustat_series *series)
{
    json_t *array = json_array();
    for (size_t i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
        double value = series->values[i];
        if (json_array_append_new(array, isnan(value) ? json_null() : json_real(value)) < 0) {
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

static void put_rows(struct gpustat_page *page, const char *key, const struct gpustat_rows *rows,
                     unsigned left_out)
{
    gpustat_putf(page->out, ",\n \"%s\": [", key);
    for (size_t r = 0; r < rows->count; r++) {
        json_t *object = json_object();
        for (size_t i = 0; i < page->count; i++) {
            const struct gpustat_column *column = &page->columns[page->chosen[i]];
            if (!(column->flags & left_out) &&
                json_object_set_new_nocheck(
                    object, column->key, cell_value(column->kind, &rows->at[r][page->chosen[i]])))
                page->out->failed = true;
        }
        gpustat_put(page->out, r ? ",\n  " : "\n  ");
        gpustat_put_json(page->out, object, 0);
    }
    gpustat_put(page->out, rows->count ? "\n ]" : "]");
}

static void put_member(struct gpustat_buffer *out, const char *key, json_t *value)
{
    gpustat_putf(out, ", \"%s\": ", key);
    gpustat_put_json(out, value, 0);
}

void gpustat_write_json(struct gpustat_page *page)
{
    const struct gpustat_report *report = page->report;
    struct gpustat_buffer *out = page->out;
    gpustat_putf(out, "{\"schema\": %d", SCHEMA);
    put_member(out, "view", gpustat_json_text(report->view->name));
    put_member(out, "time", gpustat_json_time(report->time));
    if (report->from_snapshot)
        put_member(out, "age_seconds",
                   json_integer(gpustat_max(0, page->style->now - report->time)));
    if (report->since)
        put_member(out, "since", gpustat_json_time(report->since));
    if (report->until)
        put_member(out, "until", gpustat_json_time(report->until));
    put_rows(page, "rows", &report->rows, 0);
    put_rows(page, "totals", &report->totals, GPUSTAT_ROWS_ONLY);
    gpustat_put(out, ",\n \"warnings\": ");
    gpustat_put_json(out, gpustat_json_list(&report->warnings), 0);
    gpustat_put(out, "}\n");
}
