/* Enters an export's rows into a usage table, and accounts for those that are left out. */
#include "tally.h"

#include "acct/run.h"
#include "acct/usage_table.h"
#include "cluster/gres.h"
#include "columns.h"
#include "util/pool.h"
#include "util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define KIBI 1024
#define LARGEST_READING 1e15

static struct gpustat_gpu_mix read_types(struct gpustat_pool *pool, struct gpustat_span tres)
{
    struct gpustat_gpu_mix types = {0};

    for (const char *at = tres.at; (at = strstr(at, "gres/gpu:")); at++) {
        struct gpustat_span text = {at, strcspn(at, ",")};
        struct gpustat_gres entry;
        if (gpustat_gres_next(&text, &entry) <= 0 || entry.type.length == 0)
            continue;

        const char *type = gpustat_copy(pool, entry.type.at, entry.type.length);
        gpustat_add_gpus(pool, &types,
                         (struct gpustat_typed_gpus){.type = type, .gpus = entry.count});
    }
    return types;
}

/* sacct adds who cancelled a job: "CANCELLED by 1001". */
static const char *read_state(struct gpustat_pool *pool, struct gpustat_span cell)
{
    size_t length = strcspn(cell.at, " ");

    if (length == 0)
        return NULL;
    return length == cell.length ? cell.at : gpustat_copy(pool, cell.at, length);
}

/* From a job's row, and without the peaks. It borrows from the row and from `pool`. */
static struct gpustat_run_details read_details(struct gpustat_pool *pool,
                                               const struct gpustat_sacct_row *row)
{
    struct gpustat_span state = row->at[SACCT_STATE];

    return (struct gpustat_run_details){
        .name = row->at[SACCT_NAME].at,
        .state = read_state(pool, state),
        .raw_id = row->at[SACCT_JOB_RAW].at,
        .types = read_types(pool, row->at[SACCT_TRES]),
    };
}

/* From "cpu=00:01:02,gres/gpumem=1.50G,gres/gpuutil=97". -1 if it is not there. */
static int64_t reading_of(struct gpustat_span rest, const char *key)
{
    static const char units[] = "KMGT";

    for (struct gpustat_span item; gpustat_span_next(&rest, ',', &item);) {
        double value = 0;
        if (!gpustat_span_skip(&item, key) || !gpustat_span_decimal(&item, &value))
            continue;

        const char *unit = item.length == 1 && *item.at ? strchr(units, *item.at) : NULL;
        if (unit)
            value *= pow(KIBI, (double)(unit - units + 1));
        if ((unit || item.length == 0) && value < LARGEST_READING)
            return (int64_t)ceil(value);
    }
    return -1;
}

/* Adds a step's row to its job's peaks. */
static void read_step(const struct gpustat_sacct_row *row, struct gpustat_peaks *peaks)
{
    gpustat_add_step(peaks, row->at[SACCT_NAME].at,
                     reading_of(row->at[SACCT_PEAKS], "gres/gpuutil="),
                     reading_of(row->at[SACCT_PEAKS], "gres/gpumem="));
}

#define MAX_ROWS_NAMED 10
#define MAX_FIRST_BAD_ROWS 100000
#define RECENT_BYTES ((size_t)32 * 1024)

bool gpustat_sacct_is_step(const struct gpustat_sacct_tally *tally,
                           const struct gpustat_sacct_columns *columns,
                           const struct gpustat_sacct_row *row)
{
    struct gpustat_span step = row->at[SACCT_JOB];
    struct gpustat_span job = step;

    gpustat_span_next(&step, '.', &job);
    if (step.length == 0)
        return false;

    /* A dot alone is no proof: a spreadsheet may have made 102.00 or 1.23E+07 of a job's number. */
    bool lacks_user = gpustat_has_column(columns, SACCT_USER) && row->at[SACCT_USER].length == 0;
    bool is_named = !isdigit((unsigned char)step.at[0]);
    bool follows_its_job = gpustat_span_is(job, gpustat_buffer_text(&tally->last_job));

    return lacks_user || is_named || follows_its_job;
}

void gpustat_sacct_tally_bad_row(struct gpustat_sacct_tally *tally, int64_t line,
                                 const char *problem)
{
    tally->rows++;
    tally->bad_rows++;

    if (tally->bad_rows <= MAX_ROWS_NAMED)
        gpustat_warn(tally->table->pool, tally->warnings,
                     "%s, line %" PRId64 ": %s; the row is left out", tally->name, line, problem);
    if (tally->bad_rows == 1 && tally->warnings->count)
        tally->first_problem = tally->warnings->items[tally->warnings->count - 1];
}

static void enter_job(struct gpustat_sacct_tally *tally, struct gpustat_sacct_job *job)
{
    job->run.details = &job->details;

    const char *problem = gpustat_calendar_add(&tally->calendar, &job->run, &job->times);
    if (problem) {
        gpustat_sacct_tally_bad_row(tally, job->line, problem);
        return;
    }

    tally->rows++;
    if (job->run.gpus > 0)
        tally->gpu_rows++;
}

void gpustat_sacct_tally_flush(struct gpustat_sacct_tally *tally)
{
    if (tally->is_holding)
        enter_job(tally, &tally->held);
    tally->is_holding = false;

    if (tally->recent_bytes > RECENT_BYTES) {
        gpustat_pool_release(&tally->recent);
        tally->recent_bytes = 0;
    }
}

/* When the job was resized, if this row is its record after that; else NULL. sacct sorts by the
 * time of submission, so other jobs can come between a job's two records. */
static const char *take_resize(struct gpustat_sacct_tally *tally,
                               const struct gpustat_sacct_row *row)
{
    struct gpustat_pool *pool = tally->table->pool;
    bool is_resizing = gpustat_span_is(row->at[SACCT_STATE], "RESIZING");
    const char **awaited = gpustat_map_get(&tally->resized, row->at[SACCT_JOB]);
    const char *resized_at = awaited ? *awaited : NULL;

    if (is_resizing && !awaited) {
        awaited = (const char **)gpustat_alloc(pool, 1, sizeof *awaited);
        if (awaited)
            gpustat_map_put(pool, &tally->resized, row->at[SACCT_JOB], (void *)awaited);
    }
    if (awaited)
        *awaited = is_resizing ? gpustat_copy_of(pool, row->at[SACCT_END].at) : NULL;
    return resized_at;
}

static struct gpustat_time_cells times_of(struct gpustat_sacct_tally *tally,
                                          const struct gpustat_sacct_columns *columns,
                                          const struct gpustat_sacct_row *row)
{
    const char *resized_at = take_resize(tally, row);
    struct gpustat_time_cells times = {
        .submit = row->at[SACCT_SUBMIT],
        .eligible = row->at[SACCT_ELIGIBLE],
        .start = row->at[SACCT_START],
        .end = row->at[SACCT_END],
        .repeats_job = gpustat_span_is(row->at[SACCT_JOB], gpustat_buffer_text(&tally->last_job)),
        .follows_resize = resized_at != NULL,
        .lacks_elapsed = !gpustat_has_column(columns, SACCT_ELAPSED_RAW) &&
                         !gpustat_has_column(columns, SACCT_ELAPSED),
    };

    /* Slurm gives the new record the time of the resize as its Submit. */
    if (resized_at && times.submit.length == 0)
        times.submit = gpustat_span_of(resized_at);
    if (resized_at && (times.submit.length == 0 || times.start.length == 0))
        gpustat_list_add_once(tally->table->pool, tally->warnings,
                              "only Start and Submit tell whether a resized job's new record "
                              "repeats its earlier time; add them to sacct's -o");
    return times;
}

/* ElapsedRaw leaves out the time for which a job was suspended, and Start and End include it. */
static void settle_suspension(struct gpustat_sacct_tally *tally,
                              const struct gpustat_sacct_row *row, struct gpustat_sacct_job *job)
{
    int64_t suspended = 0;
    bool is_known = gpustat_read_elapsed(row->at[SACCT_SUSPENDED].at, &suspended);

    if (!gpustat_counts_suspension(tally->table))
        job->times.uncounted_seconds = is_known ? suspended : 0;
    else if (is_known)
        job->run.seconds += suspended;
    else
        job->times.lacks_suspension = true;

    bool is_running =
        job->run.gpus > 0 && job->run.seconds > 0 && gpustat_span_is(row->at[SACCT_END], "Unknown");
    if (job->times.lacks_suspension && is_running && !tally->has_open_suspension) {
        tally->has_open_suspension = true;
        gpustat_warn(tally->table->pool, tally->warnings,
                     "%s does not give the suspended time of jobs that still ran; add Suspended "
                     "to sacct's -o",
                     tally->name);
    }
}

static void hold(struct gpustat_sacct_tally *tally, const struct gpustat_sacct_job *job)
{
    struct gpustat_sacct_job *held = &tally->held;
    struct gpustat_pool *pool = &tally->recent;

    *held = *job;
    held->run.details = &job->details;
    gpustat_copy_run(pool, &held->run);
    held->details = *gpustat_details_of(&held->run);

    struct gpustat_time_cells *times = &held->times;
    struct gpustat_span *cells[] = {&times->submit, &times->eligible, &times->start, &times->end};
    for (size_t i = 0; i < GPUSTAT_COUNT(cells); i++)
        cells[i]->at = gpustat_copy(pool, cells[i]->at, cells[i]->length);

    tally->is_holding = true;
    tally->has_held = true;
}

static void take_job(struct gpustat_sacct_tally *tally, const struct gpustat_sacct_columns *columns,
                     const struct gpustat_sacct_row *row, struct gpustat_sacct_job *job)
{
    gpustat_sacct_tally_flush(tally);
    for (size_t i = 0; i < SACCT_FIELDS; i++)
        tally->recent_bytes += row->at[i].length;

    job->details = read_details(&tally->recent, row);
    job->times = times_of(tally, columns, row);
    settle_suspension(tally, row, job);

    gpustat_buffer_truncate(&tally->last_job, 0);
    gpustat_put(&tally->last_job, job->run.job);

    bool has_peaks = gpustat_has_column(columns, SACCT_PEAKS) && gpustat_needs_steps(tally->table);
    if (has_peaks && job->run.gpus > 0)
        hold(tally, job);
    else
        enter_job(tally, job);
}

/* A step counts only right below its job, where sacct puts it. */
static void take_step(struct gpustat_sacct_tally *tally, const struct gpustat_sacct_row *row)
{
    struct gpustat_span id = row->at[SACCT_JOB];
    if (!tally->is_holding || !gpustat_span_skip(&id, tally->held.run.job) || *id.at != '.')
        return;

    tally->has_steps = true;
    read_step(row, &tally->held.details.peaks);
}

void gpustat_sacct_tally_row(struct gpustat_sacct_tally *tally,
                             const struct gpustat_sacct_columns *columns,
                             const struct gpustat_fields *fields, char delimiter, int64_t line)
{
    /* A pool for each row, so that memory does not grow with the file. */
    struct gpustat_pool scratch = {0};
    struct gpustat_sacct_row row;
    struct gpustat_sacct_job job = {.line = line};
    const char *problem =
        gpustat_read_sacct_row(&scratch, columns, fields, delimiter, &row, &job.run);

    /* Where a bar has moved the columns, only now is it known what the row is. */
    if (problem)
        gpustat_sacct_tally_bad_row(tally, line, problem);
    else if (gpustat_sacct_is_step(tally, columns, &row))
        take_step(tally, &row);
    else
        take_job(tally, columns, &row, &job);

    gpustat_pool_release(&scratch);
}

bool gpustat_sacct_tally_is_hopeless(const struct gpustat_sacct_tally *tally)
{
    return tally->bad_rows == tally->rows && tally->bad_rows >= MAX_FIRST_BAD_ROWS;
}

int gpustat_sacct_tally_finish(struct gpustat_sacct_tally *tally, struct gpustat_error *error)
{
    struct gpustat_pool *pool = tally->table->pool;

    gpustat_sacct_tally_flush(tally);
    if (gpustat_calendar_settle(&tally->calendar, tally->name, error) < 0)
        return -1;
    gpustat_enter_running(&tally->calendar.joined, tally->table);

    if (tally->has_held && !tally->has_steps)
        gpustat_warn(pool, tally->warnings,
                     "%s has no rows of steps, which hold TRESUsageInMax; export it without -X",
                     tally->name);

    if (tally->calendar.approximate)
        gpustat_warn(pool, tally->warnings,
                     "%s has dates without times, so the runs at the period's edges are estimates",
                     tally->name);

    if (tally->calendar.joined.matched_without_start)
        gpustat_warn(pool, tally->warnings,
                     "%s is several exports joined, and a job that is in more than one counts "
                     "once; if they were cut with sacct -T, add Start to its -o",
                     tally->name);

    if (tally->rows == 0)
        return 0;

    if (tally->bad_rows == tally->rows)
        return gpustat_fail(error,
                            "none of the %" PRId64 " rows can be read (%s); export them with '%s'",
                            tally->rows, gpustat_span_of(tally->first_problem).at,
                            gpustat_sacct_command(tally->table));

    if (tally->bad_rows)
        gpustat_warn(pool, tally->warnings, "%s: %" PRId64 " bad row%s left out, of %" PRId64,
                     tally->name, tally->bad_rows, tally->bad_rows == 1 ? "" : "s", tally->rows);
    else if (tally->gpu_rows == 0)
        gpustat_warn(pool, tally->warnings,
                     "no row of %s has gres/gpu in AllocTRES; if there were GPU jobs, the site "
                     "does not track them, and needs AccountingStorageTRES=gres/gpu",
                     tally->name);

    return 0;
}

void gpustat_sacct_tally_release(struct gpustat_sacct_tally *tally)
{
    gpustat_buffer_release(&tally->last_job);
    gpustat_pool_release(&tally->recent);
    gpustat_pool_release(&tally->calendar.pool);
    gpustat_joined_release(&tally->calendar.joined);
}
