#include "sooner.h"

#include "base/time_units.h"
#include "conclusion.h"
#include "model/policy/terms.h"

#include <inttypes.h>

/* A smaller gain is not worth a line. */
enum {
    WORTHWHILE = 10 * GPUSTAT_MINUTE_SECONDS
};

#define MOST_PARTS 16
#define MOST_TERMS 8

struct search {
    struct gpustat_pool *pool;
    const struct gpustat_state *state;
    const struct gpustat_query *query;
    int64_t to_beat;
    struct gpustat_changes changes;
};

static bool is_sooner(const struct search *search, const struct gpustat_placement *placement)
{
    int64_t start = gpustat_expected_start(placement);

    if (placement->outlook.start != GPUSTAT_WAITS)
        return placement->outlook.start == GPUSTAT_STARTS;
    if (search->to_beat == GPUSTAT_NO_START)
        return start < GPUSTAT_NO_START;
    return start < search->to_beat - WORTHWHILE;
}

/* Returns whether the changed query starts sooner. */
static bool try_change(struct search *search, const struct gpustat_query *changed, const char *what)
{
    struct gpustat_pool *pool = search->pool;
    struct gpustat_query *kept = gpustat_alloc(pool, 1, sizeof *kept);
    if (!kept)
        return false;
    *kept = *changed;

    struct gpustat_placements found;
    struct gpustat_error ignored = {0};
    int result = gpustat_place_by_records(pool, search->state, kept, &found,
                                          &(struct gpustat_list){0}, &ignored);
    gpustat_error_clear(&ignored);
    if (result < 0 || found.count == 0 || !is_sooner(search, found.at))
        return false;

    struct gpustat_change *added = GPUSTAT_APPEND(pool, search->changes.at, search->changes.count);
    if (added)
        *added = (struct gpustat_change){.what = what, .placement = found.at};
    return true;
}

static void try_shorter(struct search *search, const struct gpustat_placements *placements)
{
    struct gpustat_query changed = *search->query;
    changed.request.seconds = 0;

    for (size_t i = 0; i < placements->count; i++)
        changed.request.seconds = gpustat_max(
            changed.request.seconds, gpustat_safe_seconds(&placements->at[i].outlook.window));

    if (changed.request.seconds >= GPUSTAT_SHORTEST_USEFUL)
        try_change(search, &changed, "a shorter time limit");
}

/* Where the job names an account or a QOS, a default must be named too, to replace it. */
static void name_defaults(const struct search *search, const struct gpustat_choice *choice,
                          struct gpustat_request *changed)
{
    const struct gpustat_request *asked = &search->query->request;
    const struct gpustat_cluster *cluster = choice->survey->cluster;
    struct gpustat_limits limits =
        gpustat_find_limits(search->pool, cluster, cluster->policy, changed, choice->partition);

    if (asked->account && !changed->account && limits.accounts.count)
        changed->account = limits.accounts.items[0];
    if (asked->qos && !changed->qos)
        changed->qos = limits.qos;
}

static void try_other_terms(struct search *search, const struct gpustat_choice *best)
{
    struct gpustat_query changed = *search->query;
    changed.request.account = NULL;
    changed.request.qos = NULL;

    struct gpustat_term_list terms =
        gpustat_list_terms(search->pool, search->state->clusters->policy, &changed.request);
    for (size_t i = 0; terms.count > 1 && i < terms.count && i < MOST_TERMS; i++) {
        changed.request.account = terms.at[i].account;
        changed.request.qos = terms.at[i].qos;
        name_defaults(search, best, &changed.request);
        if (try_change(search, &changed, "another account or QOS"))
            return;
    }
}

static void try_elsewhere(struct search *search)
{
    struct gpustat_query changed = *search->query;
    changed.partitions = (struct gpustat_list){0};
    if (search->query->partitions.count)
        try_change(search, &changed, "another partition");

    changed = *search->query;
    changed.types = (struct gpustat_list){0};
    if (search->query->types.count)
        try_change(search, &changed, "another type of GPU");
}

static int64_t part_of(int64_t amount, int64_t parts)
{
    return (amount + parts - 1) / parts;
}

/* The same GPUs, CPUs and memory in all, on as few more nodes as will do. */
static void try_split(struct search *search)
{
    const struct gpustat_request *whole = &search->query->request;

    for (int64_t parts = 2; parts <= whole->gpus && parts <= MOST_PARTS; parts++) {
        if (whole->gpus % parts || whole->tasks_per_node % parts)
            continue;

        struct gpustat_query changed = *search->query;
        changed.request.nodes *= parts;
        changed.request.gpus /= parts;
        changed.request.cpus = part_of(whole->cpus, parts);
        changed.request.mem_mib = part_of(whole->mem_mib, parts);
        changed.request.tasks_per_node = part_of(whole->tasks_per_node, parts);

        if (try_change(search, &changed,
                       gpustat_print(search->pool, "its GPUs split over %" PRId64 " nodes",
                                     changed.request.nodes)))
            return;
    }
}

struct gpustat_changes gpustat_find_sooner(struct gpustat_pool *pool,
                                           const struct gpustat_state *state,
                                           const struct gpustat_query *query,
                                           const struct gpustat_placements *placements)
{
    struct search search = {.pool = pool, .state = state, .query = query};
    if (placements->count == 0 || placements->at->outlook.start != GPUSTAT_WAITS)
        return search.changes;

    search.to_beat = gpustat_expected_start(placements->at);
    try_shorter(&search, placements);
    try_elsewhere(&search);
    try_other_terms(&search, &placements->at->choice);
    try_split(&search);
    return search.changes;
}
