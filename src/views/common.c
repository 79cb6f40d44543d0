#include "common.h"

#include "base/set.h"

#include <pwd.h>

unsigned gpustat_mode(const struct gpustat_query *query)
{
    if (query->who)
        return GPUSTAT_MODE_WHO;
    return query->per_gpu ? GPUSTAT_MODE_PER_GPU : 1U << query->by;
}

int gpustat_check_users(struct gpustat_pool *pool, const struct gpustat_query *query,
                        struct gpustat_list *recorded, struct gpustat_error *error)
{
    if (query->strangers.count == 0)
        return 0;

    struct gpustat_map known = gpustat_set_of(pool, recorded);
    for (size_t i = 0; i < query->strangers.count; i++) {
        struct gpustat_list name = {1, &query->strangers.items[i]};
        if (!gpustat_set_has(&known, name.items[0]) && !getpwnam(name.items[0]))
            return gpustat_check_names(pool, "user", &name, recorded, error);
    }
    return 0;
}

static int check_job_users(const struct gpustat_state *state, const struct gpustat_query *query,
                           struct gpustat_report *report, struct gpustat_error *error)
{
    struct gpustat_list seen = {0};
    struct gpustat_map is_seen = {0};
    for (size_t c = 0; query->strangers.count && c < state->cluster_count; c++)
        for (size_t j = 0; j < state->clusters[c].job_count; j++)
            if (gpustat_set_add(report->pool, &is_seen, state->clusters[c].jobs[j].user))
                gpustat_list_add(report->pool, &seen, state->clusters[c].jobs[j].user);
    return gpustat_check_users(report->pool, query, &seen, error);
}

int gpustat_begin_report(const struct gpustat_view *view, const struct gpustat_state *state,
                         const struct gpustat_query *query, struct gpustat_report *report,
                         struct gpustat_surveys *surveys, struct gpustat_error *error)
{
    report->view = view;
    report->mode = gpustat_mode(query);
    report->by_model = query->by_model;
    report->time = state->time;
    report->from_snapshot = state->file != NULL;
    for (size_t c = 0; c < state->cluster_count; c++)
        gpustat_list_add(report->pool, &report->clusters, state->clusters[c].name);
    if (check_job_users(state, query, report, error) < 0)
        return -1;
    return gpustat_survey_state(report->pool, state, query, surveys, &report->warnings, error);
}

void gpustat_set_type(struct gpustat_report *report, struct gpustat_cell *cells, const char *name,
                      bool inferred)
{
    static const char legend[] =
        "~ type known only from node features: ask for it with --gres=gpu:N -C FEATURE";
    cells[0] = gpustat_text(name);
    cells[1] = gpustat_integer(inferred);
    if (inferred)
        gpustat_list_add_once(report->pool, &report->notes, legend);
}

void gpustat_set_counts(struct gpustat_cell *cells, const struct gpustat_counts *counts)
{
    const int64_t values[GPUSTAT_COUNT_WIDTH] = {
        counts->used,     counts->available,
        counts->planned,  counts->down + counts->reserved + counts->stranded,
        counts->down,     counts->reserved,
        counts->stranded, counts->total,
    };
    for (size_t i = 0; i < GPUSTAT_COUNT_WIDTH; i++)
        cells[i] = gpustat_integer_if(counts->nodes > 0, values[i]);
}
