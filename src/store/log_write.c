/* A line of the history log. Rows are arrays rather than objects: a year is 100,000 lines. */
#include "log.h"
#include "util/json.h"

#include <inttypes.h>

static void put_row(struct gpustat_buffer *out, const struct gpustat_sample_row *row,
                    bool only_used)
{
    gpustat_put(out, "[");
    if (row->name) {
        gpustat_put_json(out, gpustat_json_text(row->name), 0);
        gpustat_put(out, ",");
    }

    gpustat_put_json(out, gpustat_json_text(row->type), 0);
    gpustat_putf(out, ",%s,%" PRId64, row->inferred ? "true" : "false", row->used);

    if (!only_used)
        gpustat_putf(out, ",%" PRId64 ",%" PRId64, row->available, row->total);
    gpustat_put(out, "]");
}

static void put_rows(struct gpustat_buffer *out, const char *key,
                     const struct gpustat_sample_rows *rows, bool only_used)
{
    gpustat_putf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < rows->count; i++) {
        if (i > 0)
            gpustat_put(out, ",");
        put_row(out, &rows->at[i], only_used);
    }
    gpustat_put(out, "]");
}

void gpustat_put_sample(struct gpustat_buffer *out, const struct gpustat_sample *sample)
{
    /* The reader has a quick way through a line that starts exactly like this, and ends in rows. */
    gpustat_putf(out, "{\"" GPUSTAT_HISTORY_MARK "\":%d,\"time\":", GPUSTAT_HISTORY_VERSION);
    gpustat_put_json(out, gpustat_json_time(sample->time_ms / 1000), 0);
    gpustat_putf(out, ",\"ms\":%d,\"cluster\":", (int)(sample->time_ms % 1000));
    gpustat_put_json(out, gpustat_json_text(sample->cluster), 0);

    put_rows(out, "partitions", &sample->partitions, false);
    put_rows(out, "totals", &sample->totals, false);
    if (sample->is_private) {
        gpustat_put(out, ",\"private\":true");
        put_rows(out, "visible", &sample->visible, false);
    }
    put_rows(out, "users", &sample->users, true);
    gpustat_put(out, "}\n");
}
