/* Reads an export of sacct into a ledger. */
#include "sacct_columns.h"

#include "gpustat/gres.h"
#include "gpustat/units.h"
#include "gpustat/waste.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TITLE_LINES 100
#define MAX_ROWS_NAMED 10
#define MAX_SECONDS ((int64_t)100 * 366 * 86400)
#define EXPORT "sacct -a -X -P -o jobid,user,account,elapsedraw,alloctres,admincomment"

struct sacct {
    const char *name;
    struct gpustat_ledger *ledger;
    struct gpustat_list *warnings;
    struct gpustat_delimited reader;
    struct gpustat_buffer storage, last_job, joined;
    struct gpustat_fields fields;
    struct gpustat_sacct_columns columns;
    struct gpustat_sacct_row row;
    int64_t rows, bad_rows, gpu_rows;
};

static int fail_to_read(const struct sacct *e, struct gpustat_error *error)
{
    return gpustat_fail(error, "cannot read %s: %s; check the file", e->name, strerror(errno));
}

static bool split(struct sacct *e, char delimiter)
{
    return gpustat_split_record(e->reader.record, delimiter, &e->storage, &e->fields);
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
            size_t known =
                split(e, *delimiter) ? gpustat_read_titles(&e->fields, *delimiter, &e->columns) : 0;
            if (known > most && (e->columns.position[SACCT_JOB] >= 0 || known > 2)) {
                most = known;
                e->reader.delimiter = *delimiter;
            }
        }
        if (e->reader.delimiter && split(e, e->reader.delimiter))
            return take_header(e, error);
    }
    if (found < 0)
        return fail_to_read(e, error);
    return gpustat_fail(
        error,
        "%s has no header line of delimited columns such as JobID; export it with '" EXPORT "'",
        e->name);
}

static bool has(const struct sacct *e, enum gpustat_sacct_field field)
{
    return e->columns.position[field] >= 0;
}

/* Also as a spreadsheet formats a whole number: "7,200", "7 200" or "7200.00". A group of three
 * digits after a separator cannot be a fraction, since sacct writes none. */
static bool read_whole_number(struct gpustat_span text, int64_t *value)
{
    static const char *const separators[] = {",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf"};
    size_t length = text.length;
    if (!gpustat_span_digits(&text, value))
        return false;
    for (bool grouped = length - text.length <= 3; text.length && *value <= MAX_SECONDS;) {
        size_t s = 0;
        int64_t part = 0;
        while (s < GPUSTAT_COUNT(separators) && !gpustat_span_skip(&text, separators[s]))
            s++;
        length = text.length;
        if (s == GPUSTAT_COUNT(separators) || !gpustat_span_digits(&text, &part))
            return false;
        if (!grouped || length - text.length != 3)
            return s < 2 && part == 0 && text.length == 0;
        *value = *value * 1000 + part;
    }
    return *value <= MAX_SECONDS;
}

static bool read_seconds(const struct sacct *e, int64_t *seconds)
{
    if (has(e, SACCT_ELAPSED_RAW))
        return read_whole_number(e->row.at[SACCT_ELAPSED_RAW], seconds);
    const char *text = e->row.at[SACCT_ELAPSED].at;
    return strchr(text, ':') && gpustat_parse_duration(text, seconds) && *seconds <= MAX_SECONDS;
}

/* 0 for a time that has not come. Only forms that cannot be misread are taken. */
static bool read_time(struct gpustat_span text, int64_t *time)
{
    *time = 0;
    return text.length == 0 || gpustat_commas_have("Unknown,None", text) ||
           (text.length >= 9 && text.length <= 11 && gpustat_span_number(text, time)) ||
           (text.length >= 10 && text.at[4] == '-' && gpustat_parse_time(text.at, 0, time));
}

static const char *read_times(const struct sacct *e, struct gpustat_run *run)
{
    if (!read_time(e->row.at[SACCT_START], &run->start) ||
        !read_time(e->row.at[SACCT_END], &run->end))
        return "Start or End is not YYYY-MM-DDTHH:MM:SS";
    if (!run->start && !run->end && run->seconds)
        return "it has neither Start nor End";
    if (!run->start)
        run->start = run->end - run->seconds;
    if (!run->end)
        run->end = run->start + run->seconds;
    return NULL;
}

/* After a resize, Slurm 22.05 starts a record that repeats the job's time so far. */
static void drop_time_before_submit(const struct sacct *e, struct gpustat_run *run)
{
    int64_t submit = 0, start = 0;
    if (read_time(e->row.at[SACCT_SUBMIT], &submit) && read_time(e->row.at[SACCT_START], &start) &&
        start && submit > start) {
        run->seconds = gpustat_max(0, run->seconds - (submit - start));
        run->start = submit;
    }
}

/* From AllocTRES and the fields after it that are its own. -1 if they are no such list. */
static int64_t read_gpus(struct sacct *e, size_t more)
{
    struct gpustat_span tres = e->row.at[SACCT_TRES];
    if (tres.length && !memchr(tres.at, '=', tres.length))
        return -1;
    if (more == 0)
        return gpustat_tres_gpus(tres);
    const struct gpustat_span *pieces = &e->fields.at[e->columns.position[SACCT_TRES]];
    gpustat_buffer_truncate(&e->joined, 0);
    for (size_t i = 0; i <= more; i++) {
        if (!memchr(pieces[i].at, '=', pieces[i].length) || strncmp(pieces[i].at, "JS1:", 4) == 0)
            return -1;
        gpustat_putf(&e->joined, "%s%s", i ? "," : "", pieces[i].at);
    }
    return gpustat_tres_gpus(gpustat_span_of(gpustat_buffer_text(&e->joined)));
}

/* Reads the row as if the column at `holder` held the surplus fields. Returns what is wrong with
 * it, or NULL. */
static const char *read_run(struct sacct *e, size_t holder, size_t surplus, struct gpustat_run *run)
{
    const struct gpustat_query *query = e->ledger->query;
    gpustat_pick_fields(&e->columns, &e->fields, holder, surplus, &e->row);
    *run = (struct gpustat_run){.cluster = e->row.at[SACCT_CLUSTER].at,
                                .job = e->row.at[SACCT_JOB].at,
                                .user = e->row.at[SACCT_USER].at,
                                .account = e->row.at[SACCT_ACCOUNT].at,
                                .partition = e->row.at[SACCT_PARTITION].at,
                                .comment = e->row.at[SACCT_COMMENT]};
    if (!isdigit((unsigned char)run->job[0]))
        return "JobID is not a job's number";
    if (!read_seconds(e, &run->seconds))
        return has(e, SACCT_ELAPSED_RAW) ? "ElapsedRaw is not a number of seconds"
                                         : "Elapsed is not [D-]HH:MM:SS";
    run->gpus = read_gpus(e, (size_t)e->columns.position[SACCT_TRES] == holder ? surplus : 0);
    if (run->gpus < 0)
        return "AllocTRES is not a list such as cpu=8,gres/gpu=2";
    const char *problem = run->gpus && (query->since || query->until) ? read_times(e, run) : NULL;
    if (run->gpus && has(e, SACCT_SUBMIT) &&
        strcmp(run->job, gpustat_buffer_text(&e->last_job)) == 0)
        drop_time_before_submit(e, run);
    return problem;
}

static bool same_owner(const struct gpustat_run *a, const struct gpustat_run *b)
{
    return strcmp(a->user, b->user) == 0 && strcmp(a->account, b->account) == 0 &&
           strcmp(a->partition, b->partition) == 0 && strcmp(a->cluster, b->cluster) == 0;
}

/* Tries each column that can hold the delimiter. Returns 1, 0 if none fits, or -1 if those that fit
 * disagree. */
static int place_surplus(struct sacct *e, size_t surplus, struct gpustat_run *run)
{
    bool placed = false;
    for (size_t i = 0; i < e->columns.loose_count; i++) {
        struct gpustat_run tried;
        if (read_run(e, e->columns.loose[i], surplus, &tried))
            continue;
        if (placed && !same_owner(run, &tried))
            return -1;
        if (!placed || strncmp(tried.comment.at, "JS1:", 4) == 0)
            *run = tried;
        placed = true;
    }
    return placed;
}

/* Returns what is wrong with the row, or NULL. */
static const char *read_row(struct sacct *e, struct gpustat_run *run)
{
    const struct gpustat_sacct_columns *columns = &e->columns;
    size_t width = e->fields.count;
    int placed = width > columns->count ? place_surplus(e, width - columns->count, run) : 0;
    if (placed)
        return placed > 0 ? NULL : "a bar in one of its texts leaves the columns in doubt";
    while (width > columns->width && e->fields.at[width - 1].length == 0)
        width--;
    /* Spreadsheets leave an empty last cell out. */
    bool may_lack_one = (size_t)columns->position[SACCT_COMMENT] + 1 == columns->width &&
                        e->reader.delimiter != '|';
    if (width <= columns->width && width + may_lack_one >= columns->width)
        return read_run(e, 0, 0, run);
    return e->bad_rows < MAX_ROWS_NAMED
               ? gpustat_print(e->ledger->pool, "%zu field%s where the header has %zu", width,
                               width == 1 ? "" : "s", columns->width)
               : "";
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

static void take_row(struct sacct *e)
{
    struct gpustat_run run = {0};
    const char *problem = e->reader.too_long ? "it is longer than 8 MiB" : read_row(e, &run);
    /* Where a bar has moved the columns, only now is it known what the row is. */
    struct gpustat_sacct_row placed = {
        .at = {[SACCT_JOB] = gpustat_span_of(run.job), [SACCT_USER] = gpustat_span_of(run.user)}};
    if (!problem && e->fields.count > e->columns.count && is_step(e, &placed))
        return;
    e->rows++;
    if (problem && e->bad_rows++ < MAX_ROWS_NAMED)
        gpustat_warn(e->ledger->pool, e->warnings, "%s, line %" PRId64 ": %s; the row is left out",
                     e->name, e->reader.line, problem);
    if (problem)
        return;
    gpustat_buffer_truncate(&e->last_job, 0);
    gpustat_put(&e->last_job, run.job);
    e->gpu_rows += run.gpus > 0;
    gpustat_ledger_add(e->ledger, &run);
}

static int take_record(struct sacct *e, struct gpustat_error *error)
{
    if (!split(e, e->reader.delimiter) || e->ledger->pool->failed)
        return gpustat_no_memory(error);
    gpustat_pick_fields(&e->columns, &e->fields, 0, 0, &e->row);
    bool numbered = isdigit((unsigned char)e->row.at[SACCT_JOB].at[0]);
    struct gpustat_sacct_columns other;
    if (!numbered && gpustat_read_titles(&e->fields, e->reader.delimiter, &other) > 2) {
        if (e->rows)
            gpustat_warn(
                e->ledger->pool, e->warnings,
                "%s is several exports joined; a job that is in more than one counts each time",
                e->name);
        return take_header(e, error);
    }
    if (e->reader.too_long || !(numbered ? is_step(e, &e->row) : is_empty(&e->fields)))
        take_row(e);
    return 0;
}

static int read_rows(struct sacct *e, struct gpustat_error *error)
{
    struct gpustat_ledger *ledger = e->ledger;
    struct stat status;
    double size = fstat(e->reader.text.fd, &status) == 0 ? (double)status.st_size : 0;
    int found = 0;
    while ((found = gpustat_next_record(&e->reader)) > 0) {
        if (take_record(e, error) < 0)
            return -1;
        if (ledger->progress && e->reader.line % 4096 == 0)
            ledger->progress(ledger->context, e->rows,
                             size > 0 ? (double)e->reader.text.bytes_read / size : -1);
    }
    if (found < 0)
        return fail_to_read(e, error);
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
    struct sacct e = {.name = gpustat_input_name(path), .ledger = ledger, .warnings = warnings};
    if ((e.reader.text.fd = gpustat_open_input(path, "export", error)) < 0)
        return -1;
    int result = find_header(&e, error) < 0 ? -1 : read_rows(&e, error);
    close(e.reader.text.fd);
    gpustat_delimited_release(&e.reader);
    gpustat_buffer_release(&e.storage);
    gpustat_buffer_release(&e.last_job);
    gpustat_buffer_release(&e.joined);
    return result;
}
