/* One run: read the inputs, have the view build its report, and hand that over. */
#include "client.h"
#include "frontend.h"
#include "output/report.h"
#include "resolve.h"
#include "store/save.h"

#include <stdlib.h>
#include <time.h>

/* The needs that have a reader of their own. The others go with the nodes. */
#define READ_APART                                                                                 \
    (GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_ONE_JOB | GPUSTAT_NEEDS_PROBES |                          \
     GPUSTAT_NEEDS_ACCOUNTING | GPUSTAT_NEEDS_LOG | GPUSTAT_NEEDS_ROUND)

/* The report comes first, so that its address is this one's. */
struct owned_report {
    struct gpustat_report report;
    struct gpustat_pool pool;
    struct gpustat_buffer packed; /* if it came from the worker */
};

static int read_inputs(struct gpustat_reading *reading, struct gpustat_error *error)
{
    unsigned unread = reading->needs & (READ_APART | GPUSTAT_NEEDS_PAST | GPUSTAT_NEEDS_SUMS |
                                        GPUSTAT_NEEDS_BUDGETS);

    for (const struct gpustat_reader *reader = reading->client->readers; reader->read; reader++) {
        if (!(unread & reader->need))
            continue;
        if (reader->read(reading, error) < 0)
            return -1;
        unread &= ~(unsigned)reader->need;
    }

    /* A plugin has no reader of the past or of the sums, and a view can do without them. */
    if (unread & READ_APART)
        return gpustat_misuse(error, "%s cannot run inside a Slurm command; run 'slurm-gpustat %s'",
                              reading->entry->view->name, reading->entry->view->name);
    return 0;
}

/* The kinds of record that the report tells of. */
static int64_t kinds_shown(const struct gpustat_reading *reading)
{
    int64_t kinds = GPUSTAT_PRIVATE_SITE;

    if (reading->needs & (GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_ANY_JOBS | GPUSTAT_NEEDS_ONE_JOB))
        kinds |= GPUSTAT_PRIVATE_JOBS;
    if (reading->needs & GPUSTAT_NEEDS_REQUEST)
        kinds |= GPUSTAT_PRIVATE_LIMITS;
    if (reading->entry->names_reservations)
        kinds |= GPUSTAT_PRIVATE_RESERVATIONS;
    return kinds;
}

/* "partition short; user ann", so that a part of the cluster does not pass for the whole. */
static const char *filters_in_words(const struct gpustat_reading *reading)
{
    const struct gpustat_settings *settings = reading->settings;
    const struct gpustat_query *query = &reading->query;
    struct gpustat_pool *pool = reading->pool;
    const char *const filters[][2] = {
        {"partition", gpustat_list_join(pool, &query->partitions, ", ")},
        {"type", gpustat_list_join(pool, &query->types, ", ")},
        {"GPU memory from", settings->gpu_mem.text},
        {"nodes", settings->nodelist.text},
        {"without nodes", settings->exclude.text},
        {"features", query->constraint},
        {"user", gpustat_list_join(pool, &query->users, ", ")},
        {"account", gpustat_list_join(pool, &query->accounts, ", ")},
        {"job", gpustat_list_join(pool, &query->jobs, ", ")},
        {"nodes with a GPU", query->only_available ? "available" : NULL},
    };

    struct gpustat_list parts = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(filters); i++)
        if (filters[i][1] && *filters[i][1])
            gpustat_list_add(pool, &parts,
                             gpustat_print(pool, "%s %s", filters[i][0], filters[i][1]));
    return parts.count ? gpustat_list_join(pool, &parts, "; ") : NULL;
}

static int make_report(struct gpustat_reading *reading, bool is_for_display,
                       struct gpustat_error *error)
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

    if (reading->inputs.state)
        report->is_private |=
            gpustat_report_is_private(reading->inputs.state, &reading->query, kinds_shown(reading));
    if (reading->entry->build(&reading->inputs, report, error) < 0)
        return -1;
    if (sort && gpustat_sort(report, sort, error) < 0)
        return -1;

    report->filters = filters_in_words(reading);

    /* A state borrows its text from Slurm's replies, which the next run frees. What comes from
     * files is in the report's pool from the start. */
    const struct gpustat_state *state = reading->inputs.state;
    gpustat_own_texts(report, state && !state->file && !is_for_display);
    return 0;
}

static int fetch_report(struct gpustat_client *client, const struct gpustat_question *question,
                        struct owned_report *owned, struct gpustat_error *error)
{
    if (gpustat_run_apart(client, question, &owned->packed, error) < 0)
        return -1;

    gpustat_unpack_report(&owned->report, &owned->packed);
    return 0;
}

static void free_report(void *report)
{
    gpustat_report_free(report);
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

    GPUSTAT_BOUNDARY(error, NULL);
    struct owned_report *owned = gpustat_checked(calloc(1, sizeof *owned));
    GPUSTAT_ON_UNWIND(free_report, &owned->report);
    GPUSTAT_ON_UNWIND(gpustat_reset_client, client);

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
    reading.inputs.format = question->plan.format;
    reading.inputs.query = &reading.query;

    int result = gpustat_needs_worker(client, question)
                     ? fetch_report(client, question, owned, error)
                     : make_report(&reading, question->is_for_display, error);
    if (result < 0) {
        gpustat_report_free(&owned->report);
        return NULL;
    }
    return &owned->report;
}

void gpustat_report_free(struct gpustat_report *report)
{
    if (!report)
        return;

    gpustat_buffer_release(&((struct owned_report *)report)->packed);
    gpustat_pool_release(report->pool);
    free(report);
}
