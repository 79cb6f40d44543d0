/* Reads history logs twice, a line at a time: once for the times, once for the counts. */
#include "log_file.h"
#include "util/files.h"

#include <zlib.h>

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define CHUNK_BYTES 65536
/* Toward the limit on bytes between samples, so that endless short lines reach it soon too. */
#define LEAST_LINE_COST 1024

enum round {
    TIMES,
    COUNTS,
};

/* A file, and what its readings found. */
struct log {
    struct gpustat_log_file file;
    int64_t samples;
    int64_t damaged_lines;
    int64_t first_damaged_line;
    bool has_newer_format;
    bool is_cut_short;
    const char *packer; /* of a compression that zlib does not read */
};

/* One round over one log. */
struct reading {
    struct gpustat_history *history;
    struct log *log;
    enum round round;
    int64_t line_number;
    size_t bytes_since_sample;
    struct gpustat_buffer line; /* as far as it has come */
    struct gpustat_log_line sample;
};

static bool has_given_up(const struct reading *reading)
{
    return reading->bytes_since_sample > GPUSTAT_MAX_BYTES_BETWEEN_SAMPLES;
}

/* Does this round's work on a line whose head was read. False if the rest of it is damaged. */
static bool use_sample(struct reading *reading, struct gpustat_log_line *line)
{
    struct gpustat_history *history = reading->history;
    const char *cluster = gpustat_buffer_text(&line->cluster);

    if (reading->round == TIMES) {
        reading->log->samples++;
        gpustat_history_note_time(history, cluster, line->time_ms);
        return true;
    }

    if (!gpustat_history_wants(history, cluster, line->time_ms))
        return true;
    return gpustat_count_line(line, history);
}

/* False if the line is damaged. */
static bool read_sample(struct reading *reading, struct gpustat_span text)
{
    struct gpustat_log_line *line = &reading->sample;
    line->text = text;
    bool has_head = gpustat_read_line_head(line);

    /* A log in a newer format is still a log, and gets a message of its own. */
    if (line->is_newer)
        reading->log->has_newer_format = true;
    if (has_head || reading->log->has_newer_format)
        reading->bytes_since_sample = 0;

    return has_head && use_sample(reading, line);
}

static void note_damage(struct reading *reading)
{
    /* Only the second round looks at the rows, so it alone sees all the damage. */
    if (reading->round != COUNTS)
        return;

    struct log *log = reading->log;
    if (log->damaged_lines == 0)
        log->first_damaged_line = reading->line_number;
    log->damaged_lines++;
}

static void take_line(struct reading *reading)
{
    struct gpustat_span text = {gpustat_buffer_text(&reading->line), reading->line.length};
    bool is_too_long = text.length > GPUSTAT_MAX_SAMPLE_BYTES;

    reading->bytes_since_sample += LEAST_LINE_COST;
    reading->line_number++;
    if (reading->line_number == 1)
        reading->log->packer = gpustat_packer_of(text);

    /* On any line, since logs may have been joined. */
    gpustat_span_skip(&text, GPUSTAT_LOG_BOM);
    text = gpustat_span_trim(text);
    if (text.length == 0)
        return;

    if (is_too_long || !read_sample(reading, text))
        note_damage(reading);
}

static void take_chunk(struct reading *reading, struct gpustat_span chunk)
{
    struct gpustat_span piece;

    while (gpustat_span_next(&chunk, '\n', &piece)) {
        reading->bytes_since_sample += piece.length;
        if (reading->line.length <= GPUSTAT_MAX_SAMPLE_BYTES)
            gpustat_put_bytes(&reading->line, piece.at, piece.length);

        bool goes_on_in_next_chunk = piece.at + piece.length == chunk.at;
        if (goes_on_in_next_chunk)
            return;

        take_line(reading);
        gpustat_buffer_truncate(&reading->line, 0);
        if (has_given_up(reading))
            return;
    }
}

/* False if it gave up before the end. */
static bool take_chunks(struct reading *reading, gzFile file)
{
    char chunk[CHUNK_BYTES];
    int got;

    while ((got = gzread(file, chunk, sizeof chunk)) > 0) {
        take_chunk(reading, (struct gpustat_span){chunk, (size_t)got});
        if (has_given_up(reading))
            return false;
    }
    return true;
}

static int read_lines(struct reading *reading, gzFile file, struct gpustat_error *error)
{
    struct log *log = reading->log;
    bool reached_end = take_chunks(reading, file);
    int cause = errno;

    /* The last line may lack its newline. */
    take_line(reading);

    int problem = Z_OK;
    gzerror(file, &problem);
    log->is_cut_short = problem != Z_OK;
    if (problem == Z_ERRNO) {
        errno = cause;
        return gpustat_fail_to_read_log(&log->file, error);
    }

    if (!reached_end && !log->packer)
        return gpustat_fail(error,
                            "%s is not a history log: it passes the limit of 64 MiB or 65,000 "
                            "lines without a sample; check the name",
                            log->file.name);
    return 0;
}

static int read_log(struct gpustat_history *history, struct log *log, enum round round,
                    struct gpustat_error *error)
{
    int fd = gpustat_rewind_log_file(&log->file, error);
    if (fd < 0)
        return -1;

    /* zlib passes a file that is not gzipped through as it is. */
    GPUSTAT_ON_UNWIND(gpustat_close_fd, &fd);
    gzFile file = gpustat_checked(gzdopen(fd, "rb"));

    struct reading reading = {.history = history, .log = log, .round = round};
    int result = read_lines(&reading, file, error);

    gzclose(file);
    gpustat_buffer_release(&reading.line);
    gpustat_release_line(&reading.sample);
    return result;
}

static int refuse_foreign(const struct log *log, struct gpustat_error *error)
{
    return gpustat_fail(error, "%s is not a history log; write one with 'slurm-gpustat record'",
                        log->file.name);
}

/* After both rounds: fails if the file cannot stand as a log. */
static int check_log(const struct log *log, struct gpustat_error *error)
{
    if (log->packer)
        return gpustat_fail(error,
                            "the log %s is compressed with %s; give it as --log <(%s -dc FILE)",
                            log->file.name, log->packer, log->packer);

    if (log->has_newer_format)
        return gpustat_fail(error,
                            "the log %s has samples in a newer format; upgrade slurm-gpustat",
                            log->file.name);

    /* One bad line alone may be the torn first sample of a log that was just rotated. */
    if (log->damaged_lines > 1 && log->samples == 0)
        return refuse_foreign(log, error);
    return 0;
}

static void warn_of_damage(struct gpustat_pool *pool, const struct log *log,
                           struct gpustat_list *warnings)
{
    if (log->damaged_lines)
        gpustat_warn(pool, warnings,
                     "%s: skipped %" PRId64 " damaged line%s, the first at line %" PRId64,
                     log->file.name, log->damaged_lines, log->damaged_lines == 1 ? "" : "s",
                     log->first_damaged_line);

    if (log->is_cut_short)
        gpustat_warn(pool, warnings,
                     "%s: the gzip data is cut short or damaged; read what came before",
                     log->file.name);
}

static int read_both_rounds(struct log *logs, size_t count, int64_t now,
                            struct gpustat_history *history, struct gpustat_list *warnings,
                            struct gpustat_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (read_log(history, &logs[i], TIMES, error) < 0)
            return -1;

    gpustat_history_settle(history, now);

    for (size_t i = 0; i < count; i++) {
        if (read_log(history, &logs[i], COUNTS, error) < 0)
            return -1;
        if (check_log(&logs[i], error) < 0)
            return -1;
        warn_of_damage(history->pool, &logs[i], warnings);
    }

    /* With no sample in any log, even one bad line means some other kind of file. */
    if (history->timelines.count == 0 && logs[0].damaged_lines)
        return refuse_foreign(&logs[0], error);
    return 0;
}

struct open_logs {
    struct log *at;
    size_t count;
};

static void close_logs(void *context)
{
    const struct open_logs *logs = context;

    for (size_t i = 0; i < logs->count; i++)
        if (logs->at[i].file.fd >= 0)
            close(logs->at[i].file.fd);
}

int gpustat_read_logs(const struct gpustat_list *paths, int64_t now,
                      struct gpustat_history *history, struct gpustat_list *warnings,
                      struct gpustat_error *error)
{
    struct open_logs logs = {.at = gpustat_alloc(history->pool, paths->count, sizeof *logs.at)};
    GPUSTAT_ON_UNWIND(close_logs, &logs);

    int result = 0;
    while (result == 0 && logs.count < paths->count) {
        size_t i = logs.count++;
        result = gpustat_open_log_file(paths->items[i], &logs.at[i].file, error);
    }

    if (result == 0)
        result = read_both_rounds(logs.at, logs.count, now, history, warnings, error);
    close_logs(&logs);
    return result;
}
