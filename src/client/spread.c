#include "spread.h"

#include "base/hostlist.h"
#include "model/fit/conclusion.h"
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

static int64_t start_of(const struct gpustat_state *state, const struct gpustat_query *query)
{
    struct gpustat_pool scratch = {0};
    struct gpustat_placements found;
    struct gpustat_error ignored = {0};
    int64_t start = GPUSTAT_NO_START;

    if (gpustat_place_by_records(&scratch, state, query, &found, &(struct gpustat_list){0},
                                 &ignored) == 0 &&
        found.count)
        start = found.at->outlook.start == GPUSTAT_WAITS ? gpustat_expected_start(found.at) : 0;

    gpustat_error_clear(&ignored);
    gpustat_pool_release(&scratch);
    return start;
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
                            const struct gpustat_state *state, struct gpustat_query *query)
{
    int64_t most = most_nodes(settings, &query->request);
    int64_t soonest = most > 1 ? start_of(state, query) : 0;
    int tries = 0;

    for (int64_t nodes = 2;
         soonest && nodes <= gpustat_min(most, GPUSTAT_MAX_HOSTS) && tries < MOST_TRIES; nodes++) {
        struct gpustat_query wider = *query;
        if (most % nodes || !put_on_nodes(pool, settings, nodes, &wider))
            continue;

        int64_t start = start_of(state, &wider);
        tries++;
        if (start < soonest) {
            soonest = start;
            query->request = wider.request;
        }
    }
}
