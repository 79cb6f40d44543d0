/* Reads an export of sacct into a ledger. */
#include "row.h"
#include "times.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TITLE_LINES 100
#define MAX_ROWS_NAMED 10
#define MAX_HELD_LINES 100
#define MAX_FIRST_BAD_ROWS 100000
#define EXPORT "sacct -a -X -P -o jobid,user,account,elapsedraw,alloctres,admincomment"

struct sacct {
    const char *name;
    struct gpustat_ledger *ledger;
    struct gpustat_list *warnings;
    struct gpustat_delimited reader;
    struct gpustat_buffer storage, last_job;
    struct gpustat_buffer held; /* the lines so far of a row that a newline cut short */
    int64_t held_line;
    struct gpustat_fields fields;
    struct gpustat_sacct_columns columns;
    struct gpustat_calendar calendar;
    int64_t rows, bad_rows, gpu_rows;
};

static int fail_to_read(const struct sacct *e, struct gpustat_error *error)
{
    if (errno == EMSGSIZE)
        return gpustat_fail(error, "%s has a line over the limit of 64 MiB; check the name",
                            e->name);
    return gpustat_fail(error, "cannot read %s: %s; check the file", e->name, strerror(errno));
}

static bool split(struct sacct *e, struct gpustat_span record, char delimiter)
{
    return gpustat_split_record(record, delimiter, &e->storage, &e->fields);
}

static int take_header(struct sacct *e, struct gpustat_error *error)
{
    gpustat_read_titles(&e->fields, e->reader.delimiter, &e->columns);
    return gpustat_check_columns(e->ledger->pool, &e->columns, e->ledger->query, e->name, error);
}

/* The header is the line with the most titles under one delimiter; two make it a header. */
static int find_header(struct sacct *e, struct gpustat_error *error)
{
    int found = 0;
    while (e->reader.line < MAX_TITLE_LINES && (found = gpustat_next_record(&e->reader)) > 0) {
        size_t most = 1;
        const char *packer = e->reader.line == 1 ? gpustat_packer_of(e->reader.record) : NULL;
        if (packer)
            return gpustat_fail(error,
                                "%s is compressed; pipe it in, as in '%s -dc FILE | slurm-gpustat "
                                "waste --from-sacct -'",
                                e->name, packer);
        for (const char *delimiter = "|\t;,"; *delimiter; delimiter++) {
            size_t known = split(e, e->reader.record, *delimiter)
                               ? gpustat_read_titles(&e->fields, *delimiter, &e->columns)
                               : 0;
            if (known > most && (e->columns.position[SACCT_JOB] >= 0 || known > 2)) {
                most = known;
                e->reader.delimiter = *delimiter;
            }
        }
        if (e->reader.delimiter && split(e, e->reader.record, e->reader.delimiter))
            return take_header(e, error);
    }
    if (found < 0)
        return fail_to_read(e, error);
    return gpustat_fail(
        error,
        "%s has no header line of delimited columns such as JobID; export it with '" EXPORT "'",
        e->name);
}

/* A dot alone is no proof: a spreadsheet may have made 102.00 or 1.23E+07 of a job's number. */
static bool is_step(const struct sacct *e, const struct gpustat_sacct_row *row)
{
    struct gpustat_span id = row->at[SACCT_JOB], job = id;
    gpustat_span_next(&id, '.', &job);
    return id.length && (row->at[SACCT_USER].length == 0 || !isdigit((unsigned char)id.at[0]) ||
                         gpustat_span_is(job, gpustat_buffer_text(&e->last_job)));
}

static bool is_empty(const struct gpustat_fields *fields)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->at[i].length)
            return false;
    return true;
}

static void leave_out(struct sacct *e, int64_t line, const char *problem)
{
    if (e->bad_rows++ < MAX_ROWS_NAMED)
        gpustat_warn(e->ledger->pool, e->warnings, "%s, line %" PRId64 ": %s; the row is left out",
                     e->name, line, problem);
}

static const char *add_run(struct sacct *e, const struct gpustat_sacct_row *row,
                           const struct gpustat_run *run)
{
    gpustat_calendar_see(&e->calendar, row->at[SACCT_SUBMIT]);
    if (run->gpus == 0) {
        gpustat_calendar_see(&e->calendar, row->at[SACCT_START]);
        gpustat_calendar_see(&e->calendar, row->at[SACCT_END]);
        gpustat_ledger_add(e->ledger, run);
        return NULL;
    }

    bool repeated = e->columns.position[SACCT_SUBMIT] >= 0 &&
                    strcmp(run->job, gpustat_buffer_text(&e->last_job)) == 0;
    return gpustat_calendar_add(&e->calendar, run, row->at[SACCT_START], row->at[SACCT_END],
                                repeated ? &row->at[SACCT_SUBMIT] : NULL);
}

static void take_row(struct sacct *e, int64_t line)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_sacct_row row;
    struct gpustat_run run;
    const char *problem =
        gpustat_read_sacct_row(&scratch, &e->columns, &e->fields, e->reader.delimiter, &row, &run);

    /* Where a bar has moved the columns, only now is it known what the row is. */
    if (problem || !is_step(e, &row)) {
        e->rows++;
        if (!problem)
            problem = add_run(e, &row, &run);

        if (problem) {
            leave_out(e, line, problem);
        } else {
            gpustat_buffer_truncate(&e->last_job, 0);
            gpustat_put(&e->last_job, run.job);
            e->gpu_rows += run.gpus > 0;
        }
    }
    e->ledger->pool->failed |= scratch.failed;
    gpustat_pool_release(&scratch);
}

/* sacct prints a newline in a job's command line or comment as it is, which cuts the row short. */
static bool is_cut_in_free_text(const struct sacct *e)
{
    return e->reader.delimiter == '|' && e->columns.loose_count &&
           e->fields.count > e->columns.loose[0] && e->fields.count < e->columns.width;
}

/* The same in the last column leaves the row whole, with the rest of the text on lines below. */
static bool is_rest_of_last_column(const struct sacct *e, bool numbered)
{
    const struct gpustat_sacct_columns *columns = &e->columns;
    size_t last = columns->width - 1;
    return e->reader.delimiter == '|' && e->rows && columns->loose_count &&
           columns->loose[columns->loose_count - 1] == last &&
           (size_t)columns->position[SACCT_COMMENT] != last && e->fields.count < columns->width &&
           (!numbered || e->fields.count == 1);
}

/* Reads what was held as the row that it is, whole or not. The fields are then that row's. */
static void take_held_row(struct sacct *e)
{
    if (e->held.length && split(e, (struct gpustat_span){e->held.data, e->held.length}, '|'))
        take_row(e, e->held_line);
    gpustat_buffer_truncate(&e->held, 0);
}

static void hold(struct sacct *e)
{
    if (e->held.length)
        gpustat_put(&e->held, " ");
    else
        e->held_line = e->reader.line;
    gpustat_put_bytes(&e->held, e->reader.record.at, e->reader.record.length);

    bool is_whole = split(e, (struct gpustat_span){e->held.data, e->held.length}, '|') &&
                    e->fields.count >= e->columns.width;
    if (is_whole || e->reader.line - e->held_line >= MAX_HELD_LINES ||
        e->held.length > GPUSTAT_MAX_RECORD_BYTES)
        take_held_row(e);
}

static int take_later_header(struct sacct *e, struct gpustat_error *error)
{
    if (e->rows)
        gpustat_warn(
            e->ledger->pool, e->warnings,
            "%s is several exports joined; a job that is in more than one counts each time",
            e->name);
    if (gpustat_calendar_settle(&e->calendar, e->name, error) < 0)
        return -1;
    return take_header(e, error);
}

static int take_record(struct sacct *e, struct gpustat_error *error)
{
    char delimiter = e->reader.delimiter;
    if (!split(e, e->reader.record, delimiter) || e->ledger->pool->failed || e->held.failed)
        return gpustat_no_memory(error);

    if (e->held.length && !e->reader.too_long && e->fields.count < e->columns.width) {
        hold(e);
        return 0;
    }
    if (e->held.length) {
        take_held_row(e);
        split(e, e->reader.record, delimiter);
    }

    struct gpustat_sacct_row row;
    struct gpustat_sacct_columns other;
    gpustat_pick_fields(&e->columns, &e->fields, NULL, &row);
    bool numbered = isdigit((unsigned char)row.at[SACCT_JOB].at[0]);
    if (!numbered && gpustat_read_titles(&e->fields, delimiter, &other) > 2)
        return take_later_header(e, error);

    if (e->reader.too_long) {
        e->rows++;
        leave_out(e, e->reader.line, "it is longer than 8 MiB");
    } else if (is_empty(&e->fields) || is_rest_of_last_column(e, numbered)) {
        return 0;
    } else if (is_cut_in_free_text(e)) {
        hold(e);
    } else if (!numbered || !is_step(e, &row)) {
        take_row(e, e->reader.line);
    }
    return 0;
}

static bool is_hopeless(const struct sacct *e)
{
    return e->bad_rows == e->rows && e->bad_rows >= MAX_FIRST_BAD_ROWS;
}

static int read_rows(struct sacct *e, struct gpustat_error *error)
{
    struct gpustat_ledger *ledger = e->ledger;
    struct stat status;
    double size = fstat(e->reader.text.fd, &status) == 0 ? (double)status.st_size : 0;
    int found = 0;
    while (!is_hopeless(e) && (found = gpustat_next_record(&e->reader)) > 0) {
        if (take_record(e, error) < 0)
            return -1;
        if (ledger->progress && e->reader.line % 4096 == 0)
            ledger->progress(ledger->context, e->rows,
                             size > 0 ? (double)e->reader.text.bytes_read / size : -1);
    }
    if (found < 0)
        return fail_to_read(e, error);

    take_held_row(e);
    if (gpustat_calendar_settle(&e->calendar, e->name, error) < 0)
        return -1;
    if (e->calendar.approximate)
        gpustat_warn(ledger->pool, e->warnings,
                     "%s has dates without times, so the runs at the period's edges are estimates",
                     e->name);

    if (e->bad_rows && e->bad_rows == e->rows)
        return gpustat_fail(
            error, "none of the %" PRId64 " rows can be read (%s); export them with '" EXPORT "'",
            e->rows, e->warnings->items[0]);
    if (e->bad_rows)
        gpustat_warn(ledger->pool, e->warnings, "%s: %" PRId64 " bad row%s left out, of %" PRId64,
                     e->name, e->bad_rows, e->bad_rows == 1 ? "" : "s", e->rows);
    if (e->rows && !e->gpu_rows && !e->bad_rows)
        gpustat_warn(
            ledger->pool, e->warnings,
            "no row of %s has gres/gpu in AllocTRES; if there were GPU jobs, the site does not "
            "track them, and needs AccountingStorageTRES=gres/gpu",
            e->name);
    return 0;
}

int gpustat_read_sacct(const char *path, struct gpustat_ledger *ledger,
                       struct gpustat_list *warnings, struct gpustat_error *error)
{
    struct sacct e = {.name = gpustat_input_name(path),
                      .ledger = ledger,
                      .warnings = warnings,
                      .calendar = {.ledger = ledger}};
    if ((e.reader.text.fd = gpustat_open_input(path, "export", error)) < 0)
        return -1;
    int result = find_header(&e, error) < 0 ? -1 : read_rows(&e, error);
    close(e.reader.text.fd);
    gpustat_delimited_release(&e.reader);
    gpustat_buffer_release(&e.storage);
    gpustat_buffer_release(&e.last_job);
    gpustat_buffer_release(&e.held);
    gpustat_pool_release(&e.calendar.pool);
    return result;
}
