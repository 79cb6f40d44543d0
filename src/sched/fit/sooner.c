#include "sooner.h"

#include "model/policy/terms.h"
#include "sched/headroom.h"

#include <inttypes.h>

/* A smaller gain is not worth a line. */
enum {
    WORTHWHILE = 10 * GPUSTAT_MINUTE_SECONDS
};

#define MOST_PARTS 16
#define MOST_TERMS 8

struct search {
    struct gpustat_pool *pool;
    const struct gpustat_query *query;
    const struct gpustat_fit_rows *rows;
    struct gpustat_changes changes;
};

static bool is_sooner(const struct gpustat_fit_row *row, const struct gpustat_fit_row *best)
{
    if (row->will_run.start != GPUSTAT_WAITS)
        return row->will_run.start == GPUSTAT_STARTS;
    return best->will_run.start == GPUSTAT_NEVER ||
           gpustat_expected_start(row) < gpustat_expected_start(best) - WORTHWHILE;
}

/* Returns whether the job starts sooner in the best of these. */
static bool note_change(struct search *search, struct gpustat_fit_rows found, const char *what)
{
    if (found.count == 0 || !is_sooner(found.at, search->rows->at))
        return false;

    if (GPUSTAT_APPEND(search->pool, search->changes.at, search->changes.count))
        search->changes.at[search->changes.count - 1] = (struct gpustat_change){what, found.at};
    return true;
}

static bool try_request(struct search *search, const struct gpustat_request *changed,
                        const char *what)
{
    return note_change(search, gpustat_refit(search->pool, search->rows, changed), what);
}

static void try_shorter(struct search *search)
{
    struct gpustat_request changed = search->query->request;
    changed.seconds = 0;

    for (size_t i = 0; i < search->rows->count; i++)
        changed.seconds = gpustat_max(changed.seconds,
                                      gpustat_safe_seconds(&search->rows->at[i].will_run.max_time));
    if (changed.seconds >= GPUSTAT_SHORTEST_USEFUL)
        try_request(search, &changed, "a shorter time limit");
}

static void try_other_terms(struct search *search)
{
    const struct gpustat_request *asked = &search->query->request;
    const struct gpustat_fit_row *best = search->rows->at;
    const struct gpustat_sched *sched = search->rows->scheds[best->cluster];

    struct gpustat_request changed = *asked;
    changed.account = changed.qos = NULL;
    struct gpustat_term_list terms =
        gpustat_list_terms(search->pool, sched->cluster->policy, &changed);

    for (size_t i = 0; terms.count > 1 && i < terms.count && i < MOST_TERMS; i++) {
        changed.account = terms.at[i].account;
        changed.qos = terms.at[i].qos;

        /* Where the job names an account or a QOS, a default must be named too, to replace it. */
        const struct gpustat_limits *limits =
            gpustat_limits_of(sched, &changed, best->place->partition);
        if (asked->account && !changed.account && limits->accounts.count)
            changed.account = limits->accounts.items[0];
        if (asked->qos && !changed.qos)
            changed.qos = limits->qos;

        bool is_other = limits != gpustat_limits_of(sched, asked, best->place->partition);
        if (is_other && try_request(search, &changed, "another account or QOS"))
            return;
    }
}

static void try_elsewhere(struct search *search)
{
    struct gpustat_query *wider = gpustat_alloc(search->pool, 2, sizeof *wider);
    if (!wider)
        return;

    wider[0] = wider[1] = *search->query;
    wider[0].partitions = wider[1].types = (struct gpustat_list){0};

    if (search->query->partitions.count)
        note_change(search, gpustat_refit_elsewhere(search->pool, search->rows, &wider[0]),
                    "another partition");
    if (search->query->types.count)
        note_change(search, gpustat_refit_elsewhere(search->pool, search->rows, &wider[1]),
                    "another type of GPU");
}

/* The same GPUs, CPUs and memory in all, on as few more nodes as will do. */
static void try_split(struct search *search)
{
    const struct gpustat_request *whole = &search->query->request;

    for (int64_t parts = 2; parts <= whole->gpus && parts <= MOST_PARTS; parts++) {
        if (whole->gpus % parts || whole->tasks_per_node % parts)
            continue;

        struct gpustat_request changed = *whole;
        changed.nodes *= parts;
        changed.gpus /= parts;
        changed.cpus = gpustat_divide_up(whole->cpus, parts);
        changed.mem_mib = gpustat_divide_up(whole->mem_mib, parts);
        changed.tasks_per_node /= parts;

        if (try_request(search, &changed,
                        gpustat_print(search->pool, "its GPUs split over %" PRId64 " nodes",
                                      changed.nodes)))
            return;
    }
}

struct gpustat_changes gpustat_find_sooner(struct gpustat_pool *pool,
                                           const struct gpustat_query *query,
                                           const struct gpustat_fit_rows *rows)
{
    struct search search = {.pool = pool, .query = query, .rows = rows};

    if (rows->count && rows->at->will_run.start >= GPUSTAT_WAITS) {
        try_shorter(&search);
        try_elsewhere(&search);
        try_other_terms(&search);
        try_split(&search);
    }
    return search.changes;
}
