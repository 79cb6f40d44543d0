/* Reads a sample's head and rows off a line of a history log. docs/files.md has the format. */
#include "log_file.h"
#include "util/json.h"

#include <string.h>

#define MS_PER_SECOND 1000
#define MAX_TIME_BYTES 31

/* A row is [name, type, inferred, counts...]. */
struct row_shape {
    const char *key;
    bool has_name;
    size_t counts;
    bool is_demand;
};

static const struct row_shape user_rows = {.key = "users", .has_name = true, .counts = 1};
static const struct row_shape partition_rows = {.key = "partitions", .has_name = true, .counts = 3};
static const struct row_shape total_rows = {.key = "totals", .has_name = false, .counts = 3};
static const struct row_shape visible_rows = {.key = "visible", .has_name = false, .counts = 3};
static const struct row_shape demand_rows = {"demand", true, 2, true};
static const struct row_shape total_demand_rows = {"total_demand", false, 2, true};

static bool set_time(struct gpustat_log_line *line, const char *time, int64_t ms)
{
    int64_t seconds = 0;
    if (ms < 0 || ms >= MS_PER_SECOND || !gpustat_read_utc(time, &seconds))
        return false;

    line->time_ms = seconds * MS_PER_SECOND + ms;
    return true;
}

/* Takes `prefix` off `rest`, and then the text up to the next quote. */
static bool take_string(struct gpustat_span *rest, const char *prefix, struct gpustat_span *string)
{
    return gpustat_span_skip(rest, prefix) && gpustat_span_next(rest, '"', string);
}

static bool ends_like_sample(struct gpustat_span text)
{
    return text.length >= 2 && memcmp(text.at + text.length - 2, "]}", 2) == 0;
}

/* Reads the head off a line that is exactly as `record` writes it, which spares the first round,
 * and every sample outside the period, the parsing of JSON. */
static bool read_head_quickly(struct gpustat_log_line *line)
{
    struct gpustat_span rest = line->text;
    if (!ends_like_sample(rest))
        return false;

    struct gpustat_span time;
    if (!take_string(&rest, "{\"" GPUSTAT_HISTORY_MARK "\":1,\"time\":\"", &time))
        return false;

    int64_t ms = 0;
    if (!gpustat_span_skip(&rest, ",\"ms\":") || !gpustat_span_digits(&rest, &ms))
        return false;

    struct gpustat_span cluster;
    if (!take_string(&rest, ",\"cluster\":\"", &cluster))
        return false;

    bool has_escapes = memchr(cluster.at, '\\', cluster.length) != NULL;
    if (has_escapes || time.length > MAX_TIME_BYTES)
        return false;

    char time_text[MAX_TIME_BYTES + 1] = {0};
    memcpy(time_text, time.at, time.length);
    if (!set_time(line, time_text, ms))
        return false;

    gpustat_put_bytes(line->cluster, cluster.at, cluster.length);
    return true;
}

/* Borrowed. NULL if the line is not JSON, which jansson's getters take as an empty value. */
static const json_t *json_of(struct gpustat_log_line *line)
{
    if (!line->json && gpustat_json_is_within_limits(line->text))
        line->json = json_loadb(line->text.at, line->text.length, 0, NULL);
    return line->json;
}

static bool read_head_from_json(struct gpustat_log_line *line)
{
    const json_t *sample = json_of(line);
    json_int_t version = json_integer_value(json_object_get(sample, GPUSTAT_HISTORY_MARK));
    line->is_newer = version > GPUSTAT_HISTORY_VERSION;
    if (version != GPUSTAT_HISTORY_VERSION)
        return false;

    const char *cluster = json_string_value(json_object_get(sample, "cluster"));
    const char *time = json_string_value(json_object_get(sample, "time"));
    json_int_t ms = json_integer_value(json_object_get(sample, "ms"));
    if (!cluster || !set_time(line, time, ms))
        return false;

    gpustat_put(line->cluster, cluster);
    return true;
}

bool gpustat_read_line_head(struct gpustat_log_line *line)
{
    gpustat_buffer_truncate(line->cluster, 0);
    return read_head_quickly(line) || read_head_from_json(line);
}

static bool read_count(const json_t *json, int64_t *count)
{
    *count = json_integer_value(json);
    return json_is_integer(json) && *count >= 0 && *count <= GPUSTAT_MAX_LOGGED_GPUS;
}

static bool read_row(const json_t *array, const struct row_shape *shape,
                     struct gpustat_sample_row *row)
{
    size_t next = 0;

    if (shape->has_name) {
        row->name = json_string_value(json_array_get(array, next++));
        if (!row->name || !*row->name)
            return false;
    }

    row->type = json_string_value(json_array_get(array, next++));
    const json_t *inferred = json_array_get(array, next++);
    if (!row->type || !json_is_boolean(inferred))
        return false;
    row->inferred = json_is_true(inferred);

    for (size_t i = 0; i < shape->counts; i++)
        if (!read_count(json_array_get(array, next++), &row->counts[i]))
            return false;
    return true;
}

/* Without a history to add them to, only checks the rows. */
static bool read_rows(const json_t *sample, const struct row_shape *shape,
                      struct gpustat_history *history)
{
    const json_t *rows = json_object_get(sample, shape->key);
    if (!json_is_array(rows))
        return false;

    size_t count = json_array_size(rows);
    for (size_t i = 0; i < count; i++) {
        struct gpustat_sample_row row = {0};
        if (!read_row(json_array_get(rows, i), shape, &row))
            return false;
        if (history && shape->is_demand)
            gpustat_history_add_demand(history, row.name, row.type, row.inferred, row.counts);
        else if (history)
            gpustat_history_add(history, row.name, row.type, row.inferred, row.counts);
    }
    return true;
}

static bool read_wanted_rows(const json_t *sample, enum gpustat_by by, bool wants_demand,
                             const struct row_shape *totals, struct gpustat_history *history)
{
    if (by == GPUSTAT_BY_USER)
        return read_rows(sample, &user_rows, history);

    if (!read_rows(sample, &partition_rows, history) || !read_rows(sample, totals, history))
        return false;
    if (!wants_demand || !json_object_get(sample, demand_rows.key))
        return true;

    if (history) {
        gpustat_history_begin_demand(history);
        history->is_private |= json_is_true(json_object_get(sample, "private_demand"));
    }
    return read_rows(sample, &demand_rows, history) &&
           read_rows(sample, &total_demand_rows, history);
}

bool gpustat_count_line(struct gpustat_log_line *line, struct gpustat_history *history)
{
    const json_t *sample = json_of(line);
    enum gpustat_by by = history->query->by;
    bool is_private = json_is_true(json_object_get(sample, "private"));

    /* 0.1.0 wrote no visible totals, so there its private samples are a gap. */
    const struct row_shape *totals =
        is_private && history->only_visible ? &visible_rows : &total_rows;
    if (totals == &visible_rows && !json_object_get(sample, totals->key))
        return true;

    /* A row cannot be taken back, so all are checked before the first is added. */
    if (!read_wanted_rows(sample, by, history->wants_demand, totals, NULL))
        return false;

    gpustat_history_begin(history, gpustat_buffer_text(line->cluster), line->time_ms);
    read_wanted_rows(sample, by, history->wants_demand, totals, history);
    history->is_private |= is_private;
    return true;
}
