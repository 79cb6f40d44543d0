/* Walks an export of sacct, and tells its headers and rows from the other lines in it. */
#include "columns.h"
#include "tally.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELIMITERS "|\t;,"
#define MAX_TITLE_LINES 100
#define MAX_HELD_LINES 100
#define LINES_PER_PROGRESS 4096

/* This many known titles make a line a header. In the first, JobID and one other will do. */
#define ENOUGH_TITLES 3
#define ENOUGH_TITLES_WITH_JOB 2

struct export_file {
    const char *name;
    struct gpustat_usage_table *table;
    struct gpustat_delimited reader;
    struct gpustat_sacct_columns columns;
    struct gpustat_sacct_tally tally;

    /* The record that was split last. */
    struct gpustat_fields fields;
    struct gpustat_buffer storage;

    /* The lines so far of a row that a newline cut short, and the number of the first. */
    struct gpustat_buffer held;
    int64_t held_line;
};

static int fail_to_read(const struct export_file *file, struct gpustat_error *error)
{
    if (errno == EMSGSIZE)
        return gpustat_fail(error, "%s has a line over the limit of 64 MiB; check the name",
                            file->name);

    return gpustat_fail(error, "cannot read %s: %s; check the file", file->name,
                        gpustat_why_unread());
}

static void split_record(struct export_file *file, char delimiter)
{
    gpustat_split_record(file->reader.record, delimiter, &file->storage, &file->fields);
}

static int take_header(struct export_file *file, struct gpustat_error *error)
{
    gpustat_read_titles(&file->fields, file->reader.delimiter, &file->columns);
    return gpustat_check_columns(file->table, &file->columns, file->name, file->tally.warnings,
                                 error);
}

/* How many known titles the record has under this delimiter; 0 if too few for a header. */
static size_t count_titles(struct export_file *file, char delimiter)
{
    split_record(file, delimiter);

    struct gpustat_sacct_columns columns;
    size_t known = gpustat_read_titles(&file->fields, delimiter, &columns);

    if (known >= ENOUGH_TITLES)
        return known;
    if (known >= ENOUGH_TITLES_WITH_JOB && gpustat_has_column(&columns, SACCT_JOB))
        return known;

    return 0;
}

/* Whether the record is a header under sacct --delimiter: what follows its first word. Blanks alone
 * are those of sacct without -P, which cuts its values short. */
static bool has_own_delimiter(struct export_file *file)
{
    struct gpustat_delimited *reader = &file->reader;
    const char *at = reader->record.at;
    const char *end = at + reader->record.length;

    while (at < end && isalnum((unsigned char)*at))
        at++;
    struct gpustat_span own = {.at = at};
    while (at + own.length < end && at[own.length] && !isalnum((unsigned char)at[own.length]))
        own.length++;
    if (gpustat_span_trim(own).length == 0)
        return false;

    own.at = gpustat_copy(file->table->pool, own.at, own.length);
    reader->own = gpustat_span_of(own.at);
    if (reader->own.length)
        gpustat_shorten_delimiters(reader);
    if (count_titles(file, GPUSTAT_OWN_DELIMITER))
        return true;

    reader->own.length = 0;
    return false;
}

/* The delimiter under which the record has the most titles, or 0 if it is no header. */
static char detect_delimiter(struct export_file *file)
{
    char best = 0;
    size_t most = 0;

    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        size_t titles = count_titles(file, *delimiter);
        if (titles > most) {
            most = titles;
            best = *delimiter;
        }
    }

    if (!best && has_own_delimiter(file))
        best = GPUSTAT_OWN_DELIMITER;
    return best;
}

static int refuse_compressed(const struct export_file *file, struct gpustat_error *error)
{
    const char *packer = gpustat_packer_of(file->reader.record);
    if (!packer)
        return 0;

    return gpustat_fail(error,
                        "%s is compressed; pipe it in, as in '%s -dc FILE | slurm-gpustat %s "
                        "--from-sacct -'",
                        file->name, packer, file->table->usage_report ? "usage" : "waste");
}

/* Reads up to the first header, past any lines that someone put above it in a spreadsheet. */
static int find_header(struct export_file *file, struct gpustat_error *error)
{
    struct gpustat_delimited *reader = &file->reader;

    while (reader->line < MAX_TITLE_LINES) {
        int found = gpustat_next_record(reader);
        if (found < 0)
            return fail_to_read(file, error);
        if (found == 0)
            break;

        if (reader->line == 1 && refuse_compressed(file, error) < 0)
            return -1;

        reader->delimiter = detect_delimiter(file);
        if (reader->delimiter) {
            split_record(file, reader->delimiter);
            return take_header(file, error);
        }
    }

    return gpustat_fail(
        error, "%s has no header line of delimited columns such as JobID; export it with '%s'",
        file->name, gpustat_sacct_command(file->table));
}

static bool is_later_header(const struct export_file *file)
{
    struct gpustat_sacct_columns columns;

    return gpustat_read_titles(&file->fields, file->reader.delimiter, &columns) >= ENOUGH_TITLES;
}

/* Each of several joined exports may have its own columns, and its own order of day and month. */
static int take_later_header(struct export_file *file, struct gpustat_error *error)
{
    struct gpustat_sacct_tally *tally = &file->tally;
    gpustat_sacct_tally_flush(tally);

    if (gpustat_calendar_settle(&tally->calendar, file->name, error) < 0)
        return -1;
    gpustat_begin_next_export(&tally->calendar.joined);

    return take_header(file, error);
}

static void take_row(struct export_file *file, int64_t line)
{
    gpustat_sacct_tally_row(&file->tally, &file->columns, &file->fields, file->reader.delimiter,
                            line);
}

static bool is_empty(const struct gpustat_fields *fields)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->at[i].length)
            return false;

    return true;
}

static bool lacks_fields(const struct export_file *file)
{
    return file->fields.count < file->columns.width;
}

/* A spreadsheet quotes a cell that has a newline. */
static bool has_unquoted_free_text(const struct export_file *file)
{
    return gpustat_is_saccts(file->reader.delimiter) && file->columns.loose_count > 0;
}

/* sacct prints a newline in a job's command line or comment as it is, which cuts the row short. */
static bool is_cut_in_free_text(const struct export_file *file)
{
    if (!has_unquoted_free_text(file) || !lacks_fields(file))
        return false;

    return file->fields.count > file->columns.loose[0];
}

/* The same in the last column leaves the row whole, with the rest of the text on lines below. */
static bool is_rest_of_last_column(const struct export_file *file, bool has_job_number)
{
    if (!has_unquoted_free_text(file) || !lacks_fields(file) || file->tally.last_job.length == 0)
        return false;

    const struct gpustat_sacct_columns *columns = &file->columns;
    size_t last = columns->width - 1;
    bool last_is_free_text = columns->loose[columns->loose_count - 1] == last;
    bool last_is_summary = (size_t)columns->position[SACCT_COMMENT] == last;
    bool starts_like_a_row = has_job_number && file->fields.count > 1;

    return last_is_free_text && !last_is_summary && !starts_like_a_row;
}

static void split_held_row(struct export_file *file)
{
    struct gpustat_span row = {.at = file->held.data, .length = file->held.length};

    gpustat_split_record(row, file->reader.delimiter, &file->storage, &file->fields);
}

/* Reads what was held as the row that it is, whole or not. The fields are then that row's. */
static void take_held_row(struct export_file *file)
{
    if (file->held.length) {
        split_held_row(file);
        take_row(file, file->held_line);
    }

    gpustat_buffer_truncate(&file->held, 0);
}

/* Adds the line to the row that is held, and takes that row once it is whole. */
static void hold_line(struct export_file *file)
{
    struct gpustat_span line = file->reader.record;

    if (file->held.length)
        gpustat_put(&file->held, " ");
    else
        file->held_line = file->reader.line;
    gpustat_put_bytes(&file->held, line.at, line.length);

    split_held_row(file);

    bool is_whole = !lacks_fields(file);
    bool has_too_many_lines = file->reader.line - file->held_line >= MAX_HELD_LINES;
    bool is_too_long = file->held.length > GPUSTAT_MAX_RECORD_BYTES;

    if (is_whole || has_too_many_lines || is_too_long)
        take_held_row(file);
}

/* For a record that has been split, while no row is held. */
static int take_fields(struct export_file *file, struct gpustat_error *error)
{
    struct gpustat_sacct_row row;
    gpustat_pick_fields(&file->columns, &file->fields, NULL, &row);
    bool has_job_number = isdigit((unsigned char)row.at[SACCT_JOB].at[0]);

    if (!has_job_number && is_later_header(file))
        return take_later_header(file, error);

    if (file->reader.too_long) {
        gpustat_sacct_tally_bad_row(&file->tally, file->reader.line, "it is longer than 8 MiB");
        return 0;
    }

    if (is_empty(&file->fields) || is_rest_of_last_column(file, has_job_number))
        return 0;

    if (is_cut_in_free_text(file)) {
        hold_line(file);
        return 0;
    }

    bool is_step = has_job_number && gpustat_sacct_is_step(&file->tally, &file->columns, &row);
    if (!is_step || file->tally.is_holding)
        take_row(file, file->reader.line);

    return 0;
}

static int take_record(struct export_file *file, struct gpustat_error *error)
{
    split_record(file, file->reader.delimiter);

    if (file->held.length) {
        if (lacks_fields(file) && !file->reader.too_long) {
            hold_line(file);
            return 0;
        }

        /* This line is a row by itself, so the one that is held will not get any longer. */
        take_held_row(file);
        split_record(file, file->reader.delimiter);
    }

    return take_fields(file, error);
}

/* 0 if it is not known, as for a pipe. */
static double size_of(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return 0;

    return (double)status.st_size;
}

static void report_progress(const struct export_file *file, double size)
{
    const struct gpustat_usage_table *table = file->table;
    if (!table->progress)
        return;

    double share = -1;
    if (size > 0)
        share = (double)file->reader.text.bytes_read / size;

    table->progress(table->context, file->tally.rows, share);
}

static int read_export(struct export_file *file, struct gpustat_error *error)
{
    if (find_header(file, error) < 0)
        return -1;

    double size = size_of(file->reader.text.fd);

    while (!gpustat_sacct_tally_is_hopeless(&file->tally)) {
        int found = gpustat_next_record(&file->reader);
        if (found < 0)
            return fail_to_read(file, error);
        if (found == 0)
            break;

        if (take_record(file, error) < 0)
            return -1;

        if (file->reader.line % LINES_PER_PROGRESS == 0)
            report_progress(file, size);
    }

    take_held_row(file);
    return gpustat_sacct_tally_finish(&file->tally, error);
}

int gpustat_read_sacct(const char *path, struct gpustat_usage_table *table,
                       struct gpustat_list *warnings, struct gpustat_error *error)
{
    int fd = gpustat_open_input(path, "export", error);
    if (fd < 0)
        return -1;

    GPUSTAT_ON_UNWIND(gpustat_close_fd, &fd);

    const char *name = gpustat_input_name(path);
    struct export_file file = {
        .name = name,
        .table = table,
        .reader.text.fd = fd,
        .tally = {.name = name, .table = table, .warnings = warnings, .calendar.table = table},
    };

    int result = read_export(&file, error);
    gpustat_finish_runs(table);

    close(fd);
    gpustat_delimited_release(&file.reader);
    gpustat_sacct_tally_release(&file.tally);
    gpustat_buffer_release(&file.storage);
    gpustat_buffer_release(&file.held);

    return result;
}
