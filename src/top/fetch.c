#include "fetch.h"

#include "client/frontend.h"
#include "state.h"

#include <string.h>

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
    struct gpustat_report *mine = run_view(source, "mine", USERS, error);
    if (!mine)
        return -1;

    struct gpustat_report both =
        top_join_own_jobs(mine->section_count > 1 ? &mine->sections[1] : mine, mine->sections);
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
    if (outcome == 0 && result->out.failed)
        return gpustat_no_memory(error);
    return outcome;
}
