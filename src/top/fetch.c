#include "fetch.h"

#include "state.h"

#include <inttypes.h>
#include <string.h>

enum {
    CLUSTER,
    JOB,
    STATE,
    PARTITION,
    WHEN,
    BOUND,
    MEAN,
    IDLE,
    REASON,
    EXPLANATION,
    AHEAD,
    BLOCKERS,
    ADVICE,
    FIX
};

#define COLUMN(key, title, kind, flags) GPUSTAT_COLUMN(key, title, GPUSTAT_##kind, flags, "")

/* A column is filled from the one of the same key, where a report has that. */
static const struct gpustat_column columns[] = {
    [CLUSTER] = COLUMN("cluster", "CLUSTER", TEXT, GPUSTAT_IF_SEVERAL | GPUSTAT_LABEL),
    [JOB] = COLUMN("job", "JOB", TEXT, GPUSTAT_LABEL),
    [STATE] = COLUMN("state", "STATE", TEXT, 0),
    [PARTITION] = COLUMN("partition", "PARTITION", TEXT, 0),
    [WHEN] = COLUMN("when", "WHEN", TEXT, 0),
    [BOUND] = COLUMN("wait_p90_s", "9 IN 10", SECONDS, GPUSTAT_ESTIMATE | GPUSTAT_PROSE),
    [MEAN] = COLUMN("mean_util_pct", "UTIL%", REAL, GPUSTAT_PROSE),
    [IDLE] = COLUMN("idle_s", "IDLE", SECONDS, GPUSTAT_IF_ANY | GPUSTAT_ESTIMATE | GPUSTAT_PROSE),
    [REASON] = COLUMN("reason", "SLURM SAYS", TEXT, 0),
    [EXPLANATION] = COLUMN("explanation", "DETAILS", TEXT, GPUSTAT_PROSE),
    [AHEAD] = COLUMN("ahead_jobs", "JOBS AHEAD", INTEGER, 0),
    [BLOCKERS] = COLUMN("blocking_jobs", "IN ITS WAY", LIST, 0),
    [ADVICE] = COLUMN("advice", "ADVICE", TEXT, GPUSTAT_PROSE),
    [FIX] = COLUMN("fix", "TO START IT", TEXT, GPUSTAT_PROSE | GPUSTAT_COMMAND),
};

static const struct gpustat_view own_jobs_view = {
    .name = "mine", .columns = columns, .column_count = GPUSTAT_COUNT(columns)};

static struct gpustat_cell *copy_row(struct gpustat_report *both,
                                     const struct gpustat_report *report,
                                     const struct gpustat_cell *source)
{
    struct gpustat_cell *row = gpustat_add_row(both, &both->rows);

    for (size_t i = 0; i < GPUSTAT_COUNT(columns); i++)
        row[i] = gpustat_report_cell(report, source, columns[i].key);
    return row;
}

static struct gpustat_cell start_cell(struct gpustat_pool *pool, struct gpustat_cell word)
{
    if (!word.known || strcmp(word.text, "unknown") == 0)
        return gpustat_text(NULL);
    return gpustat_text(gpustat_print(pool, "starts %s", word.text));
}

static struct gpustat_cell end_cell(const struct gpustat_report *both, struct gpustat_cell time)
{
    if (!time.known)
        return time;

    const char *moment = gpustat_when_text(both->pool, time.integer, both->time);
    return gpustat_text(gpustat_print(both->pool, "ends %s", moment));
}

static struct gpustat_cell allocation_cell(struct gpustat_pool *pool,
                                           const struct gpustat_report *running,
                                           const struct gpustat_cell *source)
{
    struct gpustat_cell gpus = gpustat_report_cell(running, source, "gpus");
    struct gpustat_cell type = gpustat_report_cell(running, source, "type");
    struct gpustat_cell nodes = gpustat_report_cell(running, source, "nodelist");
    if (!nodes.known)
        return nodes;

    struct gpustat_list hosts = *nodes.list;
    const char *amount =
        gpus.integer ? gpustat_print(pool, "%" PRId64, gpus.integer) : "a share of";
    return gpustat_text(
        gpustat_print(pool, "%s %s on %s", amount, type.text, gpustat_hosts_text(pool, &hosts)));
}

/* One list from the reports of `why` and `jobs`. It borrows from both. */
static struct gpustat_report join_own_jobs(const struct gpustat_report *waiting,
                                           const struct gpustat_report *running)
{
    struct gpustat_report both = {
        .pool = waiting->pool,
        .view = &own_jobs_view,
        .time = gpustat_min(waiting->time, running->time),
        .from_snapshot = waiting->from_snapshot || running->from_snapshot,
        .clusters = waiting->clusters,
        .warnings = waiting->warnings,
    };

    for (size_t i = 0; i < waiting->rows.count; i++) {
        const struct gpustat_cell *source = waiting->rows.at[i];
        struct gpustat_cell *row = copy_row(&both, waiting, source);
        row[STATE] = gpustat_text("waiting");
        row[WHEN] = start_cell(both.pool, gpustat_report_cell(waiting, source, "starts"));
    }

    for (size_t i = 0; i < running->rows.count; i++) {
        const struct gpustat_cell *source = running->rows.at[i];
        struct gpustat_cell *row = copy_row(&both, running, source);
        row[WHEN] = end_cell(&both, gpustat_report_cell(running, source, "end_time"));
        row[EXPLANATION] = allocation_cell(both.pool, running, source);
    }
    return both;
}

/* Whose data a view is asked for: everyone's, or that of the user whom the settings name. */
enum whose {
    EVERYONES,
    USERS
};

static bool passes_on(const struct gpustat_view_entry *entry, const char *word, enum whose whose)
{
    struct gpustat_span name = {word, strcspn(word, "=")};

    return gpustat_view_takes(entry, gpustat_find_setting(name)) &&
           (whose == USERS || !gpustat_commas_have("user,me", name));
}

static struct gpustat_report *run_view(const struct top_source *source, const char *view,
                                       enum whose whose, struct gpustat_error *error)
{
    const struct gpustat_view_entry *entry = gpustat_find_view(view, false, error);
    if (!entry)
        return NULL;

    /* Each view gets the settings that it takes. */
    struct gpustat_pool pool = {0};
    struct gpustat_list settings = {0};
    for (const char *const *word = source->settings; word && *word; word++)
        if (passes_on(entry, *word, whose))
            gpustat_list_add(&pool, &settings, *word);
    if (whose == USERS && !source->names_user && strcmp(view, "mine") == 0)
        gpustat_list_add(&pool, &settings, "me");
    gpustat_list_add(&pool, &settings, NULL);

    struct gpustat_question *question = NULL;
    question = gpustat_question_new(source->client, view, settings.items, error);

    gpustat_ask_for_display(question);
    struct gpustat_report *report = gpustat_client_run(source->client, question, error);
    gpustat_question_free(question);
    gpustat_pool_release(&pool);
    return report;
}

static int fetch_own_jobs(const struct top_source *source, struct gpustat_buffer *out,
                          struct gpustat_error *error)
{
    struct gpustat_report *mine = run_view(source, "mine", USERS, error);
    if (!mine)
        return -1;

    struct gpustat_report both =
        join_own_jobs(mine->section_count > 1 ? &mine->sections[1] : mine, mine->sections);
    top_pack(out, &both, false, source->escape);
    gpustat_report_free(mine);
    return 0;
}

static int fetch_view(const struct top_source *source, enum top_tab tab, struct gpustat_buffer *out,
                      struct gpustat_error *error)
{
    struct gpustat_report *report =
        run_view(source, top_tabs[tab].view, tab == TOP_FREE ? USERS : EVERYONES, error);
    if (!report)
        return -1;

    bool with_totals = tab == TOP_SUMMARY && report->totals.count < report->rows.count;
    top_pack(out, report, with_totals, source->escape);
    gpustat_report_free(report);
    return 0;
}

int top_fetch(void *context, int tab, struct gpustat_result *result, struct gpustat_error *error)
{
    const struct top_source *source = context;
    int outcome = top_tabs[tab].view ? fetch_view(source, (enum top_tab)tab, &result->out, error)
                                     : fetch_own_jobs(source, &result->out, error);

    result->least_interval = gpustat_client_least_interval(source->client);
    return outcome;
}
