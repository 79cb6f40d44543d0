/* Changes to a request that would have it start sooner. */
#include "fit.h"
#include "limits/limits.h"
#include "sched/access.h"
#include "sched/sbatch/desc.h"

#include <inttypes.h>

/* A smaller gain is not worth a line. */
enum {
    WORTHWHILE = 10 * GPUSTAT_MINUTE_SECONDS
};

#define MOST_PARTS 16
#define MOST_QOS 8

/* Each kind of change. */
#define MOST_CHANGES 5

/* Of a change's rows, only so many get a forecast. */
#define FEW_ROWS 3

struct search {
    struct gpustat_pool *pool;
    const struct gpustat_query *query;
    const struct gpustat_fit_rows *rows;

    size_t count;
    const char *what[MOST_CHANGES];
    struct gpustat_fit_rows found[MOST_CHANGES];
};

/* A forecast is rough, so it must gain a third. */
static bool gains(int64_t seconds, int64_t before)
{
    return seconds < before - gpustat_max(WORTHWHILE, before / 3);
}

static bool is_sooner(const struct gpustat_fit_row *row, const struct gpustat_fit_row *best)
{
    if (gpustat_likely_finish(best) != GPUSTAT_UNKNOWN_START && row->time_limit == best->time_limit)
        return gains(gpustat_likely_finish(row), gpustat_likely_finish(best));
    if (row->will_run.start != GPUSTAT_WAITS || best->will_run.start != GPUSTAT_WAITS)
        return row->will_run.start != GPUSTAT_MAY_START &&
               row->will_run.start < best->will_run.start;

    if (gpustat_likely_wait(best) != GPUSTAT_UNKNOWN_START)
        return gains(gpustat_likely_wait(row), gpustat_likely_wait(best));
    return gpustat_expected_start(row) < gpustat_expected_start(best) - WORTHWHILE;
}

/* Keeps it as the change at that position, if it starts sooner by time limits than the one there.
 * Returns whether the job then starts now. */
static bool note_change(struct search *search, size_t position, struct gpustat_fit_rows found,
                        const char *what)
{
    if (found.count == 0 || found.at->will_run.start == GPUSTAT_NEVER ||
        (position < search->count &&
         gpustat_expected_start(found.at) >= gpustat_expected_start(search->found[position].at)))
        return false;

    bool starts = found.at->will_run.start == GPUSTAT_STARTS;
    int64_t most = starts && found.at->request->array_tasks <= 1 ? 1 : FEW_ROWS;
    found.count = (size_t)gpustat_min((int64_t)found.count, most);

    search->what[position] = what;
    search->found[position] = found;
    search->count = position + 1;
    return starts;
}

static bool try_request(struct search *search, size_t position,
                        const struct gpustat_request *changed, const char *what)
{
    return note_change(search, position, gpustat_refit(search->pool, search->rows, changed), what);
}

/* The longest with which it starts now; if there is none, half of its own. */
static void try_shorter(struct search *search)
{
    struct gpustat_request changed = search->query->request;
    int64_t minutes = changed.seconds / GPUSTAT_MINUTE_SECONDS;
    changed.seconds = 0;

    for (size_t i = 0; i < search->rows->count; i++)
        changed.seconds = gpustat_max(changed.seconds,
                                      gpustat_safe_seconds(&search->rows->at[i].will_run.max_time));
    if (changed.seconds < GPUSTAT_SHORTEST_USEFUL &&
        search->query->request.seconds < GPUSTAT_UNLIMITED &&
        gpustat_likely_wait(search->rows->at) != GPUSTAT_UNKNOWN_START)
        changed.seconds = minutes / 2 * GPUSTAT_MINUTE_SECONDS;

    if (changed.seconds >= GPUSTAT_SHORTEST_USEFUL)
        try_request(search, search->count, &changed, "a shorter time limit");
}

static void try_other_qos(struct search *search)
{
    const struct gpustat_request *asked = &search->query->request;
    const struct gpustat_fit_row *best = search->rows->at;
    const struct gpustat_sched *sched = search->rows->scheds[best->cluster];

    struct gpustat_request changed = *asked;
    changed.account = changed.qos = NULL;
    struct gpustat_account_qos_list qos_list =
        gpustat_list_account_qos(search->pool, sched->cluster->policy, &changed);

    size_t position = search->count;
    for (size_t i = 0; qos_list.count > 1 && i < qos_list.count && i < MOST_QOS; i++) {
        changed.account = qos_list.at[i].account;
        changed.qos = qos_list.at[i].qos;

        /* Where the job names an account or a QOS, a default must be named too, to replace it. */
        const struct gpustat_job_limits *limits =
            gpustat_limits_of(sched, &changed, best->place->partition);
        if (asked->account && !changed.account && limits->accounts.count)
            changed.account = limits->accounts.items[0];
        if (asked->qos && !changed.qos)
            changed.qos = limits->qos;

        bool is_other = limits != gpustat_limits_of(sched, asked, best->place->partition);
        if (is_other && try_request(search, position, &changed, "another account or QOS"))
            return;
    }
}

static bool is_among(const struct gpustat_fit_row *row, const struct gpustat_fit_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->at[i].place->partition == row->place->partition &&
            strcmp(rows->at[i].place->type->name, row->place->type->name) == 0)
            return true;
    return false;
}

static void try_query(struct search *search, const struct gpustat_query *wider, const char *what)
{
    struct gpustat_fit_rows found = gpustat_refit_elsewhere(search->pool, search->rows, wider);
    size_t kept = 0;

    for (size_t i = 0; i < found.count && kept < FEW_ROWS; i++)
        if (!is_among(&found.at[i], search->rows))
            found.at[kept++] = found.at[i];

    found.count = kept;
    note_change(search, search->count, found, what);
}

static void try_elsewhere(struct search *search)
{
    struct gpustat_query *wider = gpustat_alloc(search->pool, 2, sizeof *wider);

    wider[0] = wider[1] = *search->query;
    wider[0].partitions = wider[1].types = (struct gpustat_list){0};

    if (search->query->partitions.count)
        try_query(search, &wider[0], "another partition");
    if (search->query->types.count && !search->query->request.desc->keeps_gpus)
        try_query(search, &wider[1], "another type of GPU");
}

/* The same GPUs, CPUs and memory in all, on as few more nodes as will do. */
static void try_split(struct search *search)
{
    const struct gpustat_request *whole = &search->query->request;
    size_t position = search->count;

    for (int64_t parts = 2; parts <= whole->gpus && parts <= MOST_PARTS; parts++) {
        struct gpustat_request changed = *whole;
        if (!gpustat_split_request(search->pool, &changed, parts))
            continue;

        if (try_request(search, position, &changed,
                        gpustat_print(search->pool, "its GPUs split over %" PRId64 " nodes",
                                      changed.nodes)))
            return;
    }
}

struct gpustat_changes gpustat_find_sooner(struct gpustat_pool *pool,
                                           const struct gpustat_query *query,
                                           const struct gpustat_fit_rows *rows, int64_t work)
{
    struct search search = {.pool = pool, .query = query, .rows = rows};
    struct gpustat_changes changes = {0};
    const struct gpustat_fit_row *best = rows->at;

    if (best->is_held)
        return changes;

    /* An array can be done soonest in a row in which it must wait. */
    bool waits = true;
    for (size_t i = 0; i < rows->count; i++)
        waits = waits && rows->at[i].will_run.start >= GPUSTAT_WAITS;

    if (waits)
        try_shorter(&search);
    if (waits || (gpustat_likely_finish(best) != GPUSTAT_UNKNOWN_START &&
                  best->forecast->tasks_now < best->forecast->tasks))
        try_elsewhere(&search);
    if (waits) {
        try_other_qos(&search);
        try_split(&search);
    }

    /* Where the job's own start is out of reach, theirs would be too. */
    bool is_cut = best->forecast->horizon && gpustat_likely_wait(best) == GPUSTAT_UNKNOWN_START;
    gpustat_forecast_fits(search.found, search.count, is_cut ? 0 : work);

    for (size_t i = 0; i < search.count; i++)
        if (is_sooner(search.found[i].at, best))
            *GPUSTAT_APPEND(pool, changes.at, changes.count) =
                (struct gpustat_change){search.what[i], search.found[i].at};
    return changes;
}
