#include "spread.h"

#include "base/hostlist.h"
#include "request_sizes.h"

#define MOST_TRIES 12

/* 1 if the job's nodes are settled. */
static int64_t most_nodes(const struct gpustat_settings *settings,
                          const struct gpustat_request *request)
{
    if (settings->nodes.is_set || settings->nodelist.set_by == GPUSTAT_SET_BY_JOB ||
        request->nodes > 1)
        return 1;
    if (settings->tasks.is_set)
        return settings->tasks_per_node.is_set ? 1 : settings->tasks.number;

    bool has_total = settings->gpus_in_all.is_set && settings->gpus.set_by != GPUSTAT_SET_BY_CALLER;
    return has_total ? request->gpus : 1;
}

static int64_t start_of(const struct gpustat_fit_rows *rows)
{
    return rows->count ? gpustat_expected_start(rows->at) : GPUSTAT_NO_START;
}

/* False if the job does not divide among so many. */
static bool put_on_nodes(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                         int64_t nodes, struct gpustat_query *query)
{
    struct gpustat_settings fixed = *settings;
    fixed.nodes.is_set = true;
    fixed.nodes.number = nodes;

    struct gpustat_query sized = {.request = query->request};
    struct gpustat_error ignored = {0};
    int result = gpustat_read_sizes(pool, &fixed, &sized, &ignored);
    gpustat_error_clear(&ignored);

    query->request = sized.request;
    return result == 0 && sized.request.not_understood == settings->not_judged.text;
}

void gpustat_spread_request(struct gpustat_pool *pool, const struct gpustat_settings *settings,
                            struct gpustat_query *query, struct gpustat_fit_rows *rows)
{
    int64_t most = most_nodes(settings, &query->request);
    int64_t soonest = most > 1 ? start_of(rows) : 0;
    int tries = 0;

    for (int64_t nodes = 2;
         soonest && nodes <= gpustat_min(most, GPUSTAT_MAX_HOSTS) && tries < MOST_TRIES; nodes++) {
        struct gpustat_query wider = *query;
        if (most % nodes || !put_on_nodes(pool, settings, nodes, &wider))
            continue;

        struct gpustat_fit_rows found = gpustat_refit(pool, rows, &wider.request);
        int64_t start = start_of(&found);
        tries++;
        if (start < soonest) {
            soonest = start;
            query->request = wider.request;
            *rows = found;
        }
    }
}
