#include "fetch.h"

#include "own_jobs.h"
#include "sheet.h"
#include "tabs.h"

#include "client/question.h"
#include "client/registry.h"

#include <string.h>

/* `more` is a further setting, or NULL. */
static struct gpustat_report *run_view(const struct top_source *source, const char *view,
                                       const char *more, struct gpustat_error *error)
{
    const struct gpustat_view_entry *entry = gpustat_find_view(view, true, error);
    if (!entry)
        return NULL;

    /* Each view gets the settings that it takes. */
    struct gpustat_pool pool = {0};
    struct gpustat_list settings = {0};
    for (const char *const *word = source->settings; word && *word; word++)
        if (gpustat_view_takes(
                entry, gpustat_find_setting((struct gpustat_span){*word, strcspn(*word, "=")})))
            gpustat_list_add(&pool, &settings, *word);
    gpustat_list_add(&pool, &settings, more);
    gpustat_list_add(&pool, &settings, NULL);

    struct gpustat_question *question = NULL;
    if (pool.failed)
        (void)gpustat_no_memory(error);
    else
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
    struct gpustat_report *waiting = run_view(source, "why", NULL, error);
    struct gpustat_report *running =
        waiting ? run_view(source, "jobs", source->names_user ? NULL : "me", error) : NULL;
    int result = running ? 0 : -1;

    if (running) {
        struct gpustat_report both = top_join_own_jobs(waiting, running);
        top_pack(out, &both, false, source->escape);
    }

    gpustat_report_free(waiting);
    gpustat_report_free(running);
    return result;
}

static int fetch_view(const struct top_source *source, enum top_tab tab, struct gpustat_buffer *out,
                      struct gpustat_error *error)
{
    struct gpustat_report *report = run_view(source, top_tabs[tab].view, NULL, error);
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
    if (outcome == 0 && result->out.failed)
        return gpustat_no_memory(error);
    return outcome;
}
