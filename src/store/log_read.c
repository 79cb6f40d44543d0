/* Reads history logs twice, a line at a time: once for the times, once for the counts. */
#include "log_file.h"

#include "base/json_size.h"
#include "gpustat/files.h"
#include "gpustat/history.h"
#include "gpustat/json.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK 65536
#define MAX_GPUS 1000000000
/* Toward the limit on bytes between samples, so that endless short lines reach it soon too. */
#define LEAST_LINE_COST 1024

struct log {
    struct gpustat_log_file file;
    int64_t samples, damaged, first_damaged;
    bool newer, cut;
    const char *packer; /* of a compression that zlib does not read */
};

struct reading {
    struct gpustat_history *history;
    struct log *log;
    bool counting; /* the second round */
    int64_t line;
    struct gpustat_buffer cluster;
    size_t barren; /* bytes since the last sample */
};

/* Reads the time and cluster off a line that starts exactly as `record` writes it. */
static bool read_head_quickly(struct reading *r, struct gpustat_span line, int64_t *time_ms)
{
    struct gpustat_span time, cluster;
    int64_t ms = 0;
    char text[32] = {0};
    if (line.length < 2 || memcmp(line.at + line.length - 2, "]}", 2) != 0 ||
        !gpustat_span_skip(&line, "{\"" GPUSTAT_HISTORY_MARK "\":1,\"time\":\"") ||
        !gpustat_span_next(&line, '"', &time) || time.length >= sizeof text ||
        !gpustat_span_skip(&line, ",\"ms\":") || !gpustat_span_digits(&line, &ms) || ms > 999 ||
        !gpustat_span_skip(&line, ",\"cluster\":\"") || !gpustat_span_next(&line, '"', &cluster) ||
        memchr(cluster.at, '\\', cluster.length) ||
        !gpustat_read_utc(memcpy(text, time.at, time.length), time_ms))
        return false;
    *time_ms = *time_ms * 1000 + ms;
    gpustat_put_bytes(&r->cluster, cluster.at, cluster.length);
    return true;
}

static bool read_head(struct reading *r, const json_t *sample, int64_t *time_ms)
{
    json_int_t version = json_integer_value(json_object_get(sample, GPUSTAT_HISTORY_MARK));
    json_int_t ms = json_integer_value(json_object_get(sample, "ms"));
    const char *cluster = json_string_value(json_object_get(sample, "cluster"));
    r->log->newer |= version > GPUSTAT_HISTORY_VERSION;
    if (version != GPUSTAT_HISTORY_VERSION || !cluster || ms < 0 || ms > 999 ||
        !gpustat_read_utc(json_string_value(json_object_get(sample, "time")), time_ms))
        return false;
    *time_ms = *time_ms * 1000 + ms;
    gpustat_put(&r->cluster, cluster);
    return true;
}

/* A row is [name, type, inferred, counts...]; a total has no name. Without a history, only checks.
 */
static bool read_rows(struct gpustat_history *history, const json_t *rows, bool named,
                      size_t counts)
{
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const json_t *row = json_array_get(rows, r), *inferred = json_array_get(row, named + 1U);
        const char *name = named ? json_string_value(json_array_get(row, 0)) : NULL;
        const char *type = json_string_value(json_array_get(row, named));
        int64_t values[3] = {0};
        if ((named && (!name || !*name)) || !type || !json_is_boolean(inferred))
            return false;
        for (size_t i = 0; i < counts; i++) {
            const json_t *value = json_array_get(row, named + 2U + i);
            values[i] = json_integer_value(value);
            if (!json_is_integer(value) || values[i] < 0 || values[i] > MAX_GPUS)
                return false;
        }
        if (history)
            gpustat_history_add(history, name, type, json_is_true(inferred), values);
    }
    return json_is_array(rows);
}

static bool read_counts(struct gpustat_history *history, const json_t *sample, bool by_user)
{
    if (by_user)
        return read_rows(history, json_object_get(sample, "users"), true, 1);
    return read_rows(history, json_object_get(sample, "partitions"), true, 3) &&
           read_rows(history, json_object_get(sample, "totals"), false, 3);
}

static json_t *parse(struct gpustat_span line)
{
    return gpustat_json_is_modest(line) ? json_loadb(line.at, line.length, 0, NULL) : NULL;
}

static bool read_sample(struct reading *r, struct gpustat_span line)
{
    struct gpustat_history *history = r->history;
    bool by_user = history->query->by == GPUSTAT_BY_USER;
    json_t *sample = NULL;
    int64_t time_ms = 0;
    gpustat_buffer_truncate(&r->cluster, 0);
    bool good =
        read_head_quickly(r, line, &time_ms) || read_head(r, sample = parse(line), &time_ms);
    const char *cluster = gpustat_buffer_text(&r->cluster);
    if (good || r->log->newer)
        r->barren = 0;

    if (good && !r->counting) {
        r->log->samples++;
        gpustat_history_note_time(history, cluster, time_ms);
    } else if (good && gpustat_history_wants(history, cluster, time_ms)) {
        if (!sample)
            sample = parse(line);
        if ((good = read_counts(NULL, sample, by_user))) {
            gpustat_history_begin(history, cluster, time_ms);
            read_counts(history, sample, by_user);
            history->is_private |= json_is_true(json_object_get(sample, "private"));
        }
    }
    json_decref(sample);
    return good;
}

static void take_line(struct reading *r, const struct gpustat_buffer *text)
{
    struct gpustat_span line = {gpustat_buffer_text(text), text->length};
    r->barren += LEAST_LINE_COST;
    if (r->line++ == 0)
        r->log->packer = gpustat_packer_of(line);
    gpustat_span_skip(&line, "\xef\xbb\xbf");
    line = gpustat_span_trim(line);
    if (line.length == 0 || (text->length <= GPUSTAT_MAX_SAMPLE_BYTES && read_sample(r, line)))
        return;
    if (r->counting && r->log->damaged++ == 0)
        r->log->first_damaged = r->line;
}

static void take_chunk(struct reading *r, struct gpustat_buffer *line, struct gpustat_span chunk)
{
    for (struct gpustat_span piece; r->barren <= GPUSTAT_MAX_BYTES_BETWEEN_SAMPLES &&
                                    gpustat_span_next(&chunk, '\n', &piece);) {
        r->barren += piece.length;
        if (line->length <= GPUSTAT_MAX_SAMPLE_BYTES)
            gpustat_put_bytes(line, piece.at, piece.length);

        /* The line goes on in the next chunk. */
        if (piece.at + piece.length == chunk.at)
            break;
        take_line(r, line);
        gpustat_buffer_truncate(line, 0);
    }
}

static int read_round(struct gpustat_history *history, struct log *log, bool counting,
                      struct gpustat_error *error)
{
    int fd = gpustat_rewind_log_file(&log->file, error), got = 0, problem = Z_OK;
    if (fd < 0)
        return -1;
    gzFile file = gzdopen(fd, "rb");
    if (!file) {
        close(fd);
        return gpustat_no_memory(error);
    }

    struct reading r = {.history = history, .log = log, .counting = counting};
    struct gpustat_buffer line = {0};
    char chunk[CHUNK];
    while (r.barren <= GPUSTAT_MAX_BYTES_BETWEEN_SAMPLES &&
           (got = gzread(file, chunk, sizeof chunk)) > 0)
        take_chunk(&r, &line, (struct gpustat_span){chunk, (size_t)got});
    int cause = errno;
    take_line(&r, &line);

    gzerror(file, &problem);
    gzclose(file);
    log->cut = problem != Z_OK;
    history->pool->failed |= line.failed || r.cluster.failed;
    gpustat_buffer_release(&line);
    gpustat_buffer_release(&r.cluster);

    errno = cause;
    if (problem == Z_ERRNO)
        return gpustat_fail_to_read_log(&log->file, error);
    if (got > 0 && !log->packer)
        return gpustat_fail(
            error,
            "%s is not a history log: it passes the limit of 64 MiB or 65,000 lines "
            "without a sample; check the name",
            log->file.name);
    return 0;
}

static int judge_log(struct gpustat_pool *pool, const struct log *log,
                     struct gpustat_list *warnings, struct gpustat_error *error)
{
    if (log->packer)
        return gpustat_fail(error,
                            "the log %s is compressed with %s; give it as --log <(%s -dc FILE)",
                            log->file.name, log->packer, log->packer);
    if (log->newer)
        return gpustat_fail(error,
                            "the log %s has samples in a newer format; upgrade slurm-gpustat",
                            log->file.name);
    /* One bad line alone may be the torn first sample of a log that was just rotated. */
    if (log->damaged > 1 && log->samples == 0)
        return gpustat_fail(error, "%s is not a history log; write one with 'slurm-gpustat record'",
                            log->file.name);
    if (log->damaged)
        gpustat_warn(
            pool, warnings, "%s: skipped %" PRId64 " damaged line%s, the first at line %" PRId64,
            log->file.name, log->damaged, log->damaged == 1 ? "" : "s", log->first_damaged);
    if (log->cut)
        gpustat_warn(pool, warnings,
                     "%s: the gzip data is cut short or damaged; read what came before",
                     log->file.name);
    return 0;
}

static int read_all(struct log *logs, size_t count, int64_t now, struct gpustat_history *history,
                    struct gpustat_list *warnings, struct gpustat_error *error)
{
    for (int counting = 0; counting < 2; counting++) {
        for (struct log *log = logs; log < logs + count; log++) {
            if (read_round(history, log, counting, error) < 0)
                return -1;
            if (counting && judge_log(history->pool, log, warnings, error) < 0)
                return -1;
        }
        if (!counting)
            gpustat_history_settle(history, now);
        if (history->pool->failed)
            return gpustat_no_memory(error);
    }
    if (history->timelines.count == 0 && logs->damaged)
        return gpustat_fail(error, "%s is not a history log; write one with 'slurm-gpustat record'",
                            logs->file.name);
    return 0;
}

int gpustat_read_logs(const struct gpustat_list *paths, int64_t now,
                      struct gpustat_history *history, struct gpustat_list *warnings,
                      struct gpustat_error *error)
{
    struct log *logs = gpustat_alloc(history->pool, paths->count, sizeof *logs);
    if (!logs)
        return gpustat_no_memory(error);

    int result = 0;
    size_t opened = 0;
    for (; result == 0 && opened < paths->count; opened++)
        result = gpustat_open_log_file(paths->items[opened], &logs[opened].file, error);
    if (result == 0)
        result = read_all(logs, opened, now, history, warnings, error);

    for (size_t i = 0; i < opened; i++)
        if (logs[i].file.fd >= 0)
            close(logs[i].file.fd);
    return result;
}
