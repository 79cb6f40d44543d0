#include "common.h"

#include "util/map.h"
#include "util/text.h"

#include <pwd.h>

struct gpustat_cell gpustat_inferred_cell(struct gpustat_report *report, bool inferred)
{
    static const char legend[] =
        "~ type known only from node features: ask for it with --gres=gpu:N -C FEATURE";

    if (inferred)
        gpustat_list_add_once(report->pool, &report->notes, legend);
    return gpustat_integer(inferred);
}

struct gpustat_cell gpustat_preemptible_cell(struct gpustat_report *report, bool preemptible)
{
    if (preemptible)
        gpustat_list_add_once(report->pool, &report->notes, "! your job can be preempted there");
    return gpustat_integer(preemptible);
}

int gpustat_check_users(struct gpustat_pool *pool, const struct gpustat_query *query,
                        struct gpustat_list *recorded, struct gpustat_error *error)
{
    if (query->unknown_users.count == 0)
        return 0;

    /* Records outlive accounts, and a snapshot may come from another site. */
    struct gpustat_map known = gpustat_set_of(pool, recorded);
    for (size_t i = 0; i < query->unknown_users.count; i++) {
        struct gpustat_list name = {1, &query->unknown_users.items[i]};
        if (!gpustat_set_has(&known, name.items[0]) && !getpwnam(name.items[0]))
            return gpustat_check_names(pool, "user", &name, recorded, error);
    }
    return 0;
}

/* The same, where the records are the state's jobs. */
static int check_job_users(struct gpustat_pool *pool, const struct gpustat_state *state,
                           const struct gpustat_query *query, struct gpustat_error *error)
{
    if (query->unknown_users.count == 0)
        return 0;

    struct gpustat_list users = {0};
    struct gpustat_map seen = {0};
    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t j = 0; j < state->clusters[c].job_count; j++) {
            const char *user = state->clusters[c].jobs[j].user;
            if (gpustat_set_add(pool, &seen, user))
                gpustat_list_add(pool, &users, user);
        }

    return gpustat_check_users(pool, query, &users, error);
}

unsigned gpustat_mode(const struct gpustat_query *query)
{
    _Static_assert((int)GPUSTAT_BY_USER == GPUSTAT_MODE_USER &&
                       (int)GPUSTAT_BY_SIZE == GPUSTAT_MODE_SIZE,
                   "each key of --by is its mode");

    if (query->who)
        return GPUSTAT_MODE_WHO;
    if (query->per_gpu)
        return GPUSTAT_MODE_PER_GPU;
    return query->by ? query->by : GPUSTAT_MODE_PLAIN;
}

void gpustat_name_report(const struct gpustat_view *view, const struct gpustat_query *query,
                         struct gpustat_report *report)
{
    report->view = view;
    report->mode = gpustat_mode(query);
    report->by_model = query->by_model;
}

void gpustat_date_report(const struct gpustat_view *view, const struct gpustat_state *state,
                         const struct gpustat_query *query, struct gpustat_report *report)
{
    gpustat_name_report(view, query, report);

    report->time = state->time;
    report->is_of_present = true;
    report->from_snapshot = state->file != NULL;
    for (size_t c = 0; c < state->cluster_count; c++)
        gpustat_list_add(report->pool, &report->clusters, state->clusters[c].name);
}

int gpustat_begin_report(const struct gpustat_view *view, const struct gpustat_state *state,
                         const struct gpustat_query *query, struct gpustat_report *report,
                         struct gpustat_gpu_clusters *clusters, struct gpustat_error *error)
{
    gpustat_date_report(view, state, query, report);

    if (check_job_users(report->pool, state, query, error) < 0)
        return -1;
    return gpustat_find_gpu_clusters(report->pool, state, query, clusters, &report->warnings,
                                     error);
}

void gpustat_keep_first_rows(struct gpustat_report *report, const struct gpustat_settings *settings,
                             size_t few)
{
    size_t top = (size_t)settings->top.number;
    if (top && top < report->rows.count)
        report->rows.count = top;
    if (settings->top.is_set || settings->sort.is_set || report->rows.count <= few)
        return;

    report->spare_rows = report->rows.count - few;
    report->spare_note =
        gpustat_print(report->pool, "%zu more row%s: add --top 0", report->spare_rows,
                      gpustat_plural((int64_t)report->spare_rows));
}

const char *gpustat_label_of_type(const struct gpustat_report *report, const char *cluster,
                                  const char *type, bool inferred)
{
    const char *mark = inferred ? "~" : "";

    if (report->clusters.count > 1)
        return gpustat_print(report->pool, "%s%s (%s)", type, mark, cluster);
    return inferred ? gpustat_print(report->pool, "%s~", type) : type;
}

const char *gpustat_type_label(const struct gpustat_report *report, const struct gpustat_cell *row)
{
    return gpustat_label_of_type(report, gpustat_text_in(report, row, "cluster"),
                                 gpustat_text_in(report, row, "type"),
                                 gpustat_number_in(report, row, "type_inferred"));
}
