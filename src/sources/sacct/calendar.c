/* Places an export's runs in the period, and learns whether its dates have the day or the month
 * first. */
#include "calendar.h"

#include "base/copy.h"
#include "model/usage/ledger.h"

#include <stdlib.h>
#include <string.h>

/* Two times that have lost their seconds may be this much further apart than the job ran. */
#define ROUNDING_SECONDS 120

/* One run, as each order of day and month would have it. */
struct gpustat_placed_run {
    struct gpustat_run as[GPUSTAT_DATE_ORDERS];
};

struct row_times {
    struct gpustat_cell_time start, end, submit;
};

static bool has_period(const struct gpustat_calendar *calendar)
{
    const struct gpustat_query *query = calendar->ledger->query;

    return query->since || query->until;
}

static bool in_either_order(const bool holds[GPUSTAT_DATE_ORDERS])
{
    return holds[GPUSTAT_MONTH_FIRST] || holds[GPUSTAT_DAY_FIRST];
}

static bool in_both_orders(const bool holds[GPUSTAT_DATE_ORDERS])
{
    return holds[GPUSTAT_MONTH_FIRST] && holds[GPUSTAT_DAY_FIRST];
}

static bool in_one_order(const bool holds[GPUSTAT_DATE_ORDERS])
{
    return holds[GPUSTAT_MONTH_FIRST] != holds[GPUSTAT_DAY_FIRST];
}

/* The run in the first of the orders that is allowed. */
static const struct gpustat_run *choose(const struct gpustat_placed_run *placed,
                                        const bool allowed[GPUSTAT_DATE_ORDERS])
{
    if (allowed[GPUSTAT_MONTH_FIRST])
        return &placed->as[GPUSTAT_MONTH_FIRST];

    return &placed->as[GPUSTAT_DAY_FIRST];
}

static double share_if_started_at(const struct gpustat_query *query, struct gpustat_run run,
                                  int64_t start)
{
    run.start = start;
    run.end = start + run.seconds;

    return gpustat_share_inside(query, &run);
}

/* With days alone, the run is put in the middle of where it can have been. Returns whether that
 * guess changes its share of the period. */
static bool place_within_days(const struct gpustat_query *query, struct gpustat_run *run)
{
    /* Each of the two dates leaves one day in which the run can have started. */
    int64_t by_start = run->start;
    int64_t by_end = run->end - run->seconds;

    if (!run->start)
        by_start = by_end;
    if (!run->end)
        by_end = by_start;

    int64_t earliest = gpustat_max(by_start, by_end);
    int64_t latest = gpustat_min(by_start, by_end) + GPUSTAT_SACCT_DAY_SECONDS - 1;

    run->start = (earliest + latest) / 2;
    run->end = run->start + run->seconds;

    return share_if_started_at(query, *run, earliest) != share_if_started_at(query, *run, latest);
}

/* Gives the run its times in one order. Returns whether the result is a guess that matters. */
static bool place(const struct gpustat_query *query, const struct row_times *times, size_t order,
                  struct gpustat_run *run)
{
    run->start = times->start.at[order];
    run->end = times->end.at[order];

    /* After a resize, Slurm 22.05 starts a record that repeats the job's time so far. */
    int64_t submit = times->submit.at[order];
    if (run->start > 0 && submit > run->start) {
        int64_t repeated = submit - run->start;
        run->seconds = gpustat_max(0, run->seconds - repeated);
        run->start = submit;
    }

    if (!times->start.has_clock && !times->end.has_clock) {
        if (!run->start && !run->end)
            return false;
        return place_within_days(query, run);
    }

    if (!times->start.has_clock)
        run->start = run->end - run->seconds;
    if (!times->end.has_clock)
        run->end = run->start + run->seconds;

    return false;
}

/* Whether the start and the end, read in this order, are as far apart as the job ran. */
static bool matches_elapsed(const struct row_times *times, size_t order, int64_t seconds)
{
    int64_t start = times->start.at[order];
    int64_t end = times->end.at[order];
    if (start <= 0 || end <= 0)
        return false;

    int64_t tolerance = GPUSTAT_SACCT_DAY_SECONDS;
    if (times->start.has_clock && times->end.has_clock)
        tolerance = ROUNDING_SECONDS;

    return llabs(end - start - seconds) <= tolerance;
}

/* A day above 12 rules one order out, and so does a run past midnight that would otherwise have
 * taken a month. */
static void find_possible_orders(const struct row_times *times, int64_t seconds,
                                 bool possible[GPUSTAT_DATE_ORDERS])
{
    bool matches[GPUSTAT_DATE_ORDERS];

    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++) {
        possible[order] = times->start.at[order] >= 0 && times->end.at[order] >= 0;
        matches[order] = matches_elapsed(times, order, seconds);
    }

    if (in_one_order(matches))
        memcpy(possible, matches, sizeof matches);
}

static void learn_order(struct gpustat_calendar *calendar, const bool possible[GPUSTAT_DATE_ORDERS])
{
    if (!in_one_order(possible))
        return;

    if (possible[GPUSTAT_MONTH_FIRST])
        calendar->shown[GPUSTAT_MONTH_FIRST] = true;
    else
        calendar->shown[GPUSTAT_DAY_FIRST] = true;
}

void gpustat_calendar_see(struct gpustat_calendar *calendar, struct gpustat_span date)
{
    if (!has_period(calendar) || gpustat_looks_like_iso_date(date))
        return;

    struct gpustat_cell_time time;
    if (!gpustat_read_cell_time(date, &time))
        return;

    const bool possible[GPUSTAT_DATE_ORDERS] = {
        [GPUSTAT_MONTH_FIRST] = time.at[GPUSTAT_MONTH_FIRST] >= 0,
        [GPUSTAT_DAY_FIRST] = time.at[GPUSTAT_DAY_FIRST] >= 0,
    };
    learn_order(calendar, possible);
}

/* A run borrows its texts from a row, which the next row overwrites. */
static void copy_texts(struct gpustat_pool *pool, struct gpustat_run *run)
{
    run->cluster = gpustat_copy_of(pool, run->cluster);
    run->job = gpustat_copy_of(pool, run->job);
    run->user = gpustat_copy_of(pool, run->user);
    run->account = gpustat_copy_of(pool, run->account);
    run->partition = gpustat_copy_of(pool, run->partition);
    run->comment.at = gpustat_copy(pool, run->comment.at, run->comment.length);
}

static void keep_waiting(struct gpustat_calendar *calendar, const struct gpustat_placed_run *placed)
{
    struct gpustat_pool *pool = &calendar->pool;
    struct gpustat_run copy = placed->as[GPUSTAT_MONTH_FIRST];
    copy_texts(pool, &copy);

    struct gpustat_placed_run *waiting =
        GPUSTAT_APPEND(pool, calendar->waiting, calendar->waiting_count);
    if (!waiting || pool->failed) {
        calendar->ledger->pool->failed = true;
        return;
    }

    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++) {
        copy.start = placed->as[order].start;
        copy.end = placed->as[order].end;
        copy.seconds = placed->as[order].seconds;
        waiting->as[order] = copy;
    }
}

/* Whether the two orders give the run different hours in the period. */
static bool order_matters(const struct gpustat_query *query,
                          const struct gpustat_placed_run *placed)
{
    const struct gpustat_run *month_first = &placed->as[GPUSTAT_MONTH_FIRST];
    const struct gpustat_run *day_first = &placed->as[GPUSTAT_DAY_FIRST];

    if (month_first->seconds != day_first->seconds)
        return true;

    return gpustat_share_inside(query, month_first) != gpustat_share_inside(query, day_first);
}

/* `date` is one of the run's, for the message if the order stays in doubt. */
static void add_or_keep(struct gpustat_calendar *calendar, const struct gpustat_placed_run *placed,
                        const bool possible[GPUSTAT_DATE_ORDERS], const char *date)
{
    struct gpustat_ledger *ledger = calendar->ledger;

    if (!in_both_orders(possible) || !order_matters(ledger->query, placed)) {
        gpustat_ledger_add(ledger, choose(placed, possible));
        return;
    }

    if (!calendar->example)
        calendar->example = gpustat_copy_of(ledger->pool, date);

    if (in_either_order(calendar->shown))
        gpustat_ledger_add(ledger, choose(placed, calendar->shown));
    else
        keep_waiting(calendar, placed);
}

/* Why a run with these times cannot be clipped to a period, or NULL. */
static const char *check_times(const struct row_times *times, int64_t seconds,
                               const bool possible[GPUSTAT_DATE_ORDERS])
{
    if (!in_either_order(possible))
        return "Start or End is not a time such as 2026-12-25T08:00:00";

    bool has_start = times->start.at[GPUSTAT_MONTH_FIRST] != 0;
    bool has_end = times->end.at[GPUSTAT_MONTH_FIRST] != 0;
    if (seconds && !has_start && !has_end)
        return "it has neither Start nor End";

    return NULL;
}

const char *gpustat_calendar_add(struct gpustat_calendar *calendar, const struct gpustat_run *run,
                                 struct gpustat_span start, struct gpustat_span end,
                                 const struct gpustat_span *submit)
{
    /* Times are slow to read, and matter only to a period or to a resized job. */
    if (!has_period(calendar) && !submit) {
        gpustat_ledger_add(calendar->ledger, run);
        return NULL;
    }

    /* A start or an end that is no time leaves no order possible. */
    struct row_times times = {0};
    gpustat_read_cell_time(start, &times.start);
    gpustat_read_cell_time(end, &times.end);
    if (submit)
        gpustat_read_cell_time(*submit, &times.submit);

    bool possible[GPUSTAT_DATE_ORDERS];
    find_possible_orders(&times, run->seconds, possible);
    learn_order(calendar, possible);

    const char *problem = check_times(&times, run->seconds, possible);
    if (problem && has_period(calendar))
        return problem;

    struct gpustat_placed_run placed;
    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++) {
        placed.as[order] = *run;
        if (!possible[order])
            continue;

        bool is_guess = place(calendar->ledger->query, &times, order, &placed.as[order]);
        if (is_guess)
            calendar->approximate = true;
    }

    add_or_keep(calendar, &placed, possible, start.length ? start.at : end.at);
    return NULL;
}

static int add_waiting_runs(struct gpustat_calendar *calendar, const char *name,
                            struct gpustat_error *error)
{
    if (calendar->example && !in_one_order(calendar->shown))
        return gpustat_fail(error,
                            "%s does not show whether the day or the month comes first in '%s'; "
                            "save its dates as YYYY-MM-DD HH:MM:SS",
                            name, calendar->example);

    for (size_t i = 0; i < calendar->waiting_count; i++)
        gpustat_ledger_add(calendar->ledger, choose(&calendar->waiting[i], calendar->shown));

    return 0;
}

int gpustat_calendar_settle(struct gpustat_calendar *calendar, const char *name,
                            struct gpustat_error *error)
{
    int result = add_waiting_runs(calendar, name, error);

    gpustat_pool_release(&calendar->pool);
    *calendar = (struct gpustat_calendar){
        .ledger = calendar->ledger,
        .approximate = calendar->approximate,
    };

    return result;
}
