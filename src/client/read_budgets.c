/* Asks `quota` for the reader's budgets. They are slurmctld's to tell, and `usage` must answer
 * without it, so the question goes to a client of its own, which has its own deadline. */
#include "readers.h"
#include "views/common.h"

static void add_budgets(struct gpustat_pool *pool, const struct gpustat_report *quota,
                        struct gpustat_budgets *budgets)
{
    for (size_t i = 0; i < quota->rows.count; i++) {
        const struct gpustat_cell *row = quota->rows.at[i];
        if (!gpustat_commas_have("GrpTRESMins,GrpWall",
                                 gpustat_span_of(gpustat_text_in(quota, row, "limit_name"))))
            continue;

        *GPUSTAT_APPEND(pool, budgets->at, budgets->count) = (struct gpustat_budget){
            .scope = gpustat_copy_of(pool, gpustat_text_in(quota, row, "scope")),
            .name = gpustat_copy_of(pool, gpustat_text_in(quota, row, "name")),
            .resource = gpustat_copy_of(pool, gpustat_text_in(quota, row, "resource")),
            .minutes = gpustat_number_in(quota, row, "limit"),
            .minutes_left = gpustat_number_in(quota, row, "left"),
        };
    }
}

int gpustat_read_budgets(struct gpustat_reading *reading, struct gpustat_error *error)
{
    (void)error;
    struct gpustat_pool *pool = reading->pool;
    const struct gpustat_query *query = &reading->query;
    struct gpustat_budgets *budgets = gpustat_alloc(pool, 1, sizeof *budgets);
    reading->inputs.budgets = budgets;

    const char *settings[4] = {"timeout=3"};
    size_t count = 1;
    if (query->accounts.count == 1)
        settings[count++] = gpustat_print(pool, "account=%s", query->accounts.items[0]);
    if (query->clusters.count)
        settings[count] =
            gpustat_print(pool, "clusters=%s", gpustat_list_join(pool, &query->clusters, ","));

    struct gpustat_error problem = {0};
    struct gpustat_client *client = gpustat_client_open(NULL, &problem);
    GPUSTAT_ON_UNWIND(gpustat_drop_client, client);
    struct gpustat_question *question = gpustat_question_new(client, "quota", settings, &problem);
    struct gpustat_report *quota = gpustat_client_run(client, question, &problem);

    if (quota) {
        add_budgets(pool, quota, budgets);
        reading->report->is_private |= quota->is_private && budgets->count;
    } else {
        budgets->failure = gpustat_copy_of(pool, gpustat_error_text(&problem));
    }

    gpustat_report_free(quota);
    gpustat_question_free(question);
    gpustat_client_close(client);
    gpustat_error_clear(&problem);
    return 0;
}
