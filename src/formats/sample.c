/* A line of the history log. Rows are arrays rather than objects: a year is 100,000 lines. */
#include "gpustat/history.h"
#include "gpustat/json.h"

#include <string.h>

static const struct gpustat_cell *cell_of(const struct gpustat_report *report,
                                          const struct gpustat_cell *row, struct gpustat_span key,
                                          enum gpustat_kind *kind)
{
    size_t i = 0;
    while (!gpustat_span_is(key, report->view->columns[i].key))
        i++;
    *kind = report->view->columns[i].kind;
    return &row[i];
}

/* NULL if a value is unknown: such a row is left out, as it is from all sums. */
static json_t *row_array(const struct gpustat_report *report, const struct gpustat_cell *row,
                         const char *keys)
{
    json_t *array = json_array();
    for (struct gpustat_span rest = gpustat_span_of(keys), key;
         gpustat_span_next(&rest, ',', &key);) {
        enum gpustat_kind kind;
        const struct gpustat_cell *cell = cell_of(report, row, key, &kind);
        if (!cell->known) {
            json_decref(array);
            return NULL;
        }
        json_t *value = kind == GPUSTAT_TEXT      ? gpustat_json_text(cell->text)
                        : kind == GPUSTAT_BOOLEAN ? json_boolean(cell->integer)
                                                  : json_integer(cell->integer);
        report->pool->failed |= json_array_append_new(array, value) < 0;
    }
    return array;
}

static void put_rows(struct gpustat_buffer *out, const char *name, const char *cluster,
                     const struct gpustat_report *report, const struct gpustat_rows *rows,
                     const char *keys)
{
    json_t *array = json_array();
    for (size_t r = 0; r < rows->count; r++) {
        enum gpustat_kind kind;
        if (strcmp(cell_of(report, rows->at[r], gpustat_span_of("cluster"), &kind)->text,
                   cluster) != 0)
            continue;
        json_t *row = row_array(report, rows->at[r], keys);
        out->failed |= row && json_array_append_new(array, row) < 0;
    }
    gpustat_putf(out, ",\"%s\":", name);
    gpustat_put_json(out, array, JSON_COMPACT);
}

void gpustat_write_samples(const struct gpustat_report *summary, const struct gpustat_report *users,
                           int64_t time_ms, struct gpustat_buffer *out)
{
    for (size_t i = 0; i < summary->clusters.count; i++) {
        const char *cluster = summary->clusters.items[i];
        gpustat_putf(out, "{\"" GPUSTAT_HISTORY_MARK "\":%d,\"time\":", GPUSTAT_HISTORY_VERSION);
        gpustat_put_json(out, gpustat_json_time(time_ms / 1000), 0);
        gpustat_putf(out, ",\"ms\":%d,\"cluster\":", (int)(time_ms % 1000));
        gpustat_put_json(out, gpustat_json_text(cluster), 0);
        put_rows(out, "partitions", cluster, summary, &summary->rows,
                 "partition,type,type_inferred,used,available,total");
        put_rows(out, "totals", cluster, summary, &summary->totals,
                 "type,type_inferred,used,available,total");
        put_rows(out, "users", cluster, users, &users->rows, "user,type,type_inferred,gpus");
        gpustat_put(out, summary->is_private ? ",\"private\":true}\n" : "}\n");
    }
    out->failed |= summary->pool->failed;
}
