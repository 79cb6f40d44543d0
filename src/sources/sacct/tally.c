/* Enters an export's rows into a ledger, and accounts for those that are left out. */
#include "tally.h"

#include "row.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define MAX_ROWS_NAMED 10
#define MAX_FIRST_BAD_ROWS 100000

bool gpustat_sacct_is_step(const struct gpustat_sacct_tally *tally,
                           const struct gpustat_sacct_row *row)
{
    struct gpustat_span step = row->at[SACCT_JOB];
    struct gpustat_span job = step;

    gpustat_span_next(&step, '.', &job);
    if (step.length == 0)
        return false;

    /* A dot alone is no proof: a spreadsheet may have made 102.00 or 1.23E+07 of a job's number. */
    bool has_user = row->at[SACCT_USER].length > 0;
    bool is_named = !isdigit((unsigned char)step.at[0]);
    bool follows_its_job = gpustat_span_is(job, gpustat_buffer_text(&tally->last_job));

    return !has_user || is_named || follows_its_job;
}

void gpustat_sacct_tally_bad_row(struct gpustat_sacct_tally *tally, int64_t line,
                                 const char *problem)
{
    tally->rows++;
    tally->bad_rows++;

    if (tally->bad_rows <= MAX_ROWS_NAMED)
        gpustat_warn(tally->ledger->pool, tally->warnings,
                     "%s, line %" PRId64 ": %s; the row is left out", tally->name, line, problem);
}

static void count_good_row(struct gpustat_sacct_tally *tally, const struct gpustat_run *run)
{
    tally->rows++;
    if (run->gpus > 0)
        tally->gpu_rows++;

    gpustat_buffer_truncate(&tally->last_job, 0);
    gpustat_put(&tally->last_job, run->job);
}

/* Returns what is wrong with the row's times, or NULL. */
static const char *enter_run(struct gpustat_sacct_tally *tally,
                             const struct gpustat_sacct_columns *columns,
                             const struct gpustat_sacct_row *row, const struct gpustat_run *run)
{
    struct gpustat_calendar *calendar = &tally->calendar;
    gpustat_calendar_see(calendar, row->at[SACCT_SUBMIT]);

    /* A run without GPUs needs no place in the period, but the ledger learns its names, so that
     * a filter on them is not taken for a typing mistake. */
    if (run->gpus == 0) {
        gpustat_calendar_see(calendar, row->at[SACCT_START]);
        gpustat_calendar_see(calendar, row->at[SACCT_END]);
        gpustat_ledger_add(tally->ledger, run);
        return NULL;
    }

    /* A job that comes twice in a row may have been resized. */
    const char *last_job = gpustat_buffer_text(&tally->last_job);
    const struct gpustat_span *submit = NULL;
    if (gpustat_has_column(columns, SACCT_SUBMIT) && strcmp(run->job, last_job) == 0)
        submit = &row->at[SACCT_SUBMIT];

    return gpustat_calendar_add(calendar, run, row->at[SACCT_START], row->at[SACCT_END], submit);
}

/* Returns what is wrong with the row, or NULL. */
static const char *enter_row(struct gpustat_sacct_tally *tally, struct gpustat_pool *scratch,
                             const struct gpustat_sacct_columns *columns,
                             const struct gpustat_fields *fields, char delimiter)
{
    struct gpustat_sacct_row row;
    struct gpustat_run run;
    const char *problem = gpustat_read_sacct_row(scratch, columns, fields, delimiter, &row, &run);
    if (problem)
        return problem;

    /* Where a bar has moved the columns, only now is it known what the row is. */
    if (gpustat_sacct_is_step(tally, &row))
        return NULL;

    problem = enter_run(tally, columns, &row, &run);
    if (problem)
        return problem;

    count_good_row(tally, &run);
    return NULL;
}

void gpustat_sacct_tally_row(struct gpustat_sacct_tally *tally,
                             const struct gpustat_sacct_columns *columns,
                             const struct gpustat_fields *fields, char delimiter, int64_t line)
{
    /* A pool for each row, so that memory does not grow with the file. */
    struct gpustat_pool scratch = {0};

    const char *problem = enter_row(tally, &scratch, columns, fields, delimiter);
    if (problem)
        gpustat_sacct_tally_bad_row(tally, line, problem);

    if (scratch.failed)
        tally->ledger->pool->failed = true;
    gpustat_pool_release(&scratch);
}

bool gpustat_sacct_tally_is_hopeless(const struct gpustat_sacct_tally *tally)
{
    return tally->bad_rows == tally->rows && tally->bad_rows >= MAX_FIRST_BAD_ROWS;
}

int gpustat_sacct_tally_finish(struct gpustat_sacct_tally *tally, struct gpustat_error *error)
{
    struct gpustat_pool *pool = tally->ledger->pool;

    if (gpustat_calendar_settle(&tally->calendar, tally->name, error) < 0)
        return -1;

    if (tally->calendar.approximate)
        gpustat_warn(pool, tally->warnings,
                     "%s has dates without times, so the runs at the period's edges are estimates",
                     tally->name);

    if (tally->rows == 0)
        return 0;

    if (tally->bad_rows == tally->rows)
        return gpustat_fail(error,
                            "none of the %" PRId64 " rows can be read (%s); export them with '%s'",
                            tally->rows, tally->warnings->items[0], GPUSTAT_SACCT_COMMAND);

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
    gpustat_pool_release(&tally->calendar.pool);
}
