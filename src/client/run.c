/* One run: read the inputs, have the view build its report, and hand that over. */
#include "base/copy.h"
#include "client.h"
#include "query.h"
#include "question.h"
#include "report/charts.h"

#include <stdlib.h>
#include <time.h>

/* The needs that have a reader of their own. The others go with the nodes. */
#define READ_APART                                                                                 \
    (GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_ONE_JOB | GPUSTAT_NEEDS_PROBES |                          \
     GPUSTAT_NEEDS_ACCOUNTING | GPUSTAT_NEEDS_LOG)

/* The report comes first, so that its address is this one's. */
struct owned_report {
    struct gpustat_report report;
    struct gpustat_pool pool;
};

static int read_inputs(struct gpustat_reading *reading, struct gpustat_error *error)
{
    unsigned unread = reading->needs & READ_APART;

    for (const struct gpustat_reader *reader = reading->client->readers; reader->read; reader++) {
        if (!(unread & reader->need))
            continue;
        if (reader->read(reading, error) < 0)
            return -1;
        unread &= ~(unsigned)reader->need;
    }

    if (unread)
        return gpustat_misuse(error, "%s cannot run inside a Slurm command; run 'slurm-gpustat %s'",
                              reading->entry->view->name, reading->entry->view->name);
    return 0;
}

/* The list is the report's own already; only its items may be borrowed. */
static void copy_items(struct gpustat_pool *pool, const struct gpustat_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = gpustat_copy_of(pool, list->items[i]);
}

static void copy_cells(const struct gpustat_report *report, const struct gpustat_rows *rows)
{
    for (size_t r = 0; r < rows->count; r++)
        for (size_t c = 0; c < report->view->column_count; c++) {
            struct gpustat_cell *cell = &rows->at[r][c];
            enum gpustat_kind kind = report->view->columns[c].kind;

            if (cell->known && kind == GPUSTAT_TEXT)
                cell->text = gpustat_copy_of(report->pool, cell->text);
            if (cell->known && (kind == GPUSTAT_LIST || kind == GPUSTAT_HOSTS))
                copy_items(report->pool, cell->list);
        }
}

static void copy_prose(struct gpustat_pool *pool, const struct gpustat_prose *prose)
{
    for (size_t i = 0; i < prose->count; i++)
        prose->at[i].text = gpustat_copy_of(pool, prose->at[i].text);
}

/* A state borrows its text from Slurm's replies, which the next run frees. What comes from files is
 * in the report's pool from the start. */
static void make_independent(struct gpustat_report *report, const struct gpustat_state *state)
{
    copy_items(report->pool, &report->clusters);
    copy_prose(report->pool, &report->lead);
    copy_prose(report->pool, &report->close);
    copy_cells(report, &report->totals);
    if (state && !state->file)
        copy_cells(report, &report->rows);
}

static int make_report(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_list *site_problems = &reading->client->site.problems;
    const char *sort = reading->settings->sort.text;
    struct gpustat_report *report = reading->report;

    for (size_t i = 0; i < site_problems->count; i++)
        gpustat_warn(reading->pool, &report->warnings, "%s", site_problems->items[i]);

    if (gpustat_set_period(reading->settings, report->time, &reading->query, error) < 0)
        return -1;
    if (read_inputs(reading, error) < 0)
        return -1;
    if (reading->entry->build(&reading->inputs, report, error) < 0)
        return -1;
    if (sort && gpustat_sort(report, sort, error) < 0)
        return -1;

    make_independent(report, reading->inputs.state);
    for (size_t i = 0; i < report->section_count; i++)
        make_independent(&report->sections[i], reading->inputs.state);
    for (size_t i = 0; report->charts && i < report->charts->panel_count; i++)
        make_independent(&report->charts->panels[i], reading->inputs.state);
    return reading->pool->failed ? gpustat_no_memory(error) : 0;
}

struct gpustat_report *gpustat_client_run(struct gpustat_client *client,
                                          const struct gpustat_question *question,
                                          struct gpustat_error *error)
{
    if (!client || !question)
        return NULL;
    if (!question->entry->build) {
        (void)gpustat_misuse(error, "%s is for a terminal; run 'slurm-gpustat %s'",
                             question->entry->view->name, question->entry->view->name);
        return NULL;
    }

    struct owned_report *owned = calloc(1, sizeof *owned);
    if (!owned) {
        (void)gpustat_no_memory(error);
        return NULL;
    }
    owned->report.pool = &owned->pool;
    owned->report.view = question->entry->view;
    owned->report.time = time(NULL);

    struct gpustat_reading reading = {
        .client = client,
        .entry = question->entry,
        .settings = &question->plan.settings,
        .needs = question->plan.needs,
        .query = question->plan.query,
        .pool = &owned->pool,
        .report = &owned->report,
    };
    reading.inputs.settings = reading.settings;
    reading.inputs.query = &reading.query;

    if (make_report(&reading, error) < 0) {
        gpustat_report_free(&owned->report);
        return NULL;
    }
    return &owned->report;
}

void gpustat_report_free(struct gpustat_report *report)
{
    if (!report)
        return;

    gpustat_pool_release(report->pool);
    free(report);
}
