/* Places an export's runs in the period, and learns whether its dates have the day or the month
 * first. */
#include "acct/run.h"
#include "acct/usage_report.h"
#include "tally.h"
#include "util/pool.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Where clocks go back, a time can be read so much too early or too late. */
#define CLOCK_CHANGE_SECONDS 3600

struct gpustat_row_times {
    struct gpustat_cell_time submit, eligible, start, end;
    bool may_follow_resize, follows_resize, lacks_elapsed, lacks_suspension;
    int64_t uncounted_seconds;
};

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

/* 0 if the wait cannot be known, and for the record after a resize, which had none. */
static int64_t eligible_of(const struct gpustat_row_times *times, size_t order)
{
    int64_t start = times->start.at[order];
    if (times->follows_resize || !times->start.has_clock || times->submit.at[order] > start)
        return 0;

    int64_t eligible = times->eligible.at[order];
    if (times->eligible.has_clock && eligible > 0 && eligible <= start)
        return eligible;
    return times->submit.has_clock ? gpustat_max(0, times->submit.at[order]) : 0;
}

/* Whether the record starts before it was submitted, as one after a resize can. */
static bool repeats_earlier_time(const struct gpustat_row_times *times, size_t order)
{
    int64_t start = times->start.at[order];
    int64_t submit = times->submit.at[order];
    if (start <= 0 || submit <= start)
        return false;

    bool is_certain = times->start.has_clock && start == times->start.at[!order];
    return times->may_follow_resize || (is_certain && submit - start > CLOCK_CHANGE_SECONDS);
}

static long offset_at(int64_t time)
{
    struct tm local = {0};
    localtime_r(&(time_t){time}, &local);
    return local.tm_gmtoff;
}

static bool is_read_twice(int64_t time)
{
    return offset_at(time - CLOCK_CHANGE_SECONDS) > offset_at(time + CLOCK_CHANGE_SECONDS);
}

/* What its start and its end leave over, unless rounding or the clocks can explain that. */
static int64_t suspension_of(const struct gpustat_row_times *times, const struct gpustat_run *run)
{
    int64_t over = run->end - run->start - run->seconds;
    bool is_exact = times->start.has_seconds && times->end.has_seconds;

    if (!times->start.has_clock || !times->end.has_clock)
        return 0;
    if (over == CLOCK_CHANGE_SECONDS && (is_read_twice(run->start) || is_read_twice(run->end)))
        return 0;
    return over > (is_exact ? 0 : GPUSTAT_SACCT_ROUNDING_SECONDS) ? over : 0;
}

/* Returns whether the result is a guess that matters. */
static bool place_run(const struct gpustat_query *query, const struct gpustat_row_times *times,
                      size_t order, struct gpustat_run *run)
{
    run->start = times->start.at[order];
    run->end = times->end.at[order];
    run->eligible = eligible_of(times, order);
    if (times->lacks_elapsed && run->start > 0)
        run->seconds = gpustat_max(0, run->end - run->start - times->uncounted_seconds);
    if (times->lacks_suspension)
        run->seconds += suspension_of(times, run);

    /* After a resize, Slurm 22.05 starts a record that repeats the job's time so far. */
    if (repeats_earlier_time(times, order)) {
        int64_t submit = times->submit.at[order];
        run->seconds = gpustat_max(0, run->seconds - (submit - run->start));
        run->start = submit;
    }

    if (!run->start && !run->end)
        return false;

    bool is_guess = false;
    if (!times->start.has_clock && !times->end.has_clock)
        is_guess = place_within_days(query, run);
    else if (!times->start.has_clock)
        run->start = run->end - run->seconds;
    else if (!times->end.has_clock)
        run->end = run->start + run->seconds;

    run->date = run->start;
    return is_guess;
}

/* One run, as each order of day and month would have it. */
struct gpustat_placed_run {
    struct gpustat_run as[GPUSTAT_DATE_ORDERS];
};

static bool has_period(const struct gpustat_calendar *calendar)
{
    const struct gpustat_query *query = calendar->table->query;

    return query->since || query->until;
}

/* `waste` can often do without. */
static bool needs_times(const struct gpustat_calendar *calendar)
{
    const struct gpustat_usage_table *table = calendar->table;

    return has_period(calendar) || table->usage_report || (table->query->by & GPUSTAT_BY_JOB);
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

/* Whether the start and the end, read in this order, are as far apart as the job ran. */
static bool matches_elapsed(const struct gpustat_row_times *times, size_t order, int64_t seconds)
{
    int64_t start = times->start.at[order];
    int64_t end = times->end.at[order];
    if (start <= 0 || end <= 0)
        return false;

    int64_t tolerance = GPUSTAT_SACCT_DAY_SECONDS;
    if (times->start.has_clock && times->end.has_clock)
        tolerance = GPUSTAT_SACCT_ROUNDING_SECONDS;

    return llabs(end - start - seconds) <= tolerance;
}

/* A day above 12 rules one order out, and so does a run past midnight that would otherwise have
 * taken a month. */
static void find_possible_orders(const struct gpustat_row_times *times, int64_t seconds,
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

/* Learns the order from any date of the file, be it of a job without GPUs. */
static void see(struct gpustat_calendar *calendar, struct gpustat_span date)
{
    if (!needs_times(calendar) || date.length == 0 || gpustat_looks_like_iso_date(date))
        return;

    struct gpustat_cell_time time;
    if (!gpustat_read_cell_time(&calendar->days, date, &time))
        return;

    const bool possible[GPUSTAT_DATE_ORDERS] = {
        [GPUSTAT_MONTH_FIRST] = time.at[GPUSTAT_MONTH_FIRST] >= 0,
        [GPUSTAT_DAY_FIRST] = time.at[GPUSTAT_DAY_FIRST] >= 0,
    };
    learn_order(calendar, possible);
}

static void keep_waiting(struct gpustat_calendar *calendar, const struct gpustat_placed_run *placed)
{
    struct gpustat_pool *pool = &calendar->pool;
    struct gpustat_run copy = placed->as[GPUSTAT_MONTH_FIRST];
    gpustat_copy_run(pool, &copy);

    struct gpustat_placed_run *waiting =
        GPUSTAT_APPEND(pool, calendar->waiting, calendar->waiting_count);

    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++) {
        copy.start = placed->as[order].start;
        copy.end = placed->as[order].end;
        copy.seconds = placed->as[order].seconds;
        copy.date = placed->as[order].date;
        copy.eligible = placed->as[order].eligible;
        waiting->as[order] = copy;
    }
}

/* Whether the two orders give the run different hours in the period, or in its months. */
static bool order_matters(const struct gpustat_usage_table *table,
                          const struct gpustat_placed_run *placed)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_run *month_first = &placed->as[GPUSTAT_MONTH_FIRST];
    const struct gpustat_run *day_first = &placed->as[GPUSTAT_DAY_FIRST];

    bool is_over_time = (query->by & GPUSTAT_BY_MONTH) ||
                        (table->usage_report && table->usage_report->step_seconds);
    if (month_first->seconds != day_first->seconds ||
        (is_over_time && month_first->start != day_first->start))
        return true;

    return gpustat_share_inside(query, month_first) != gpustat_share_inside(query, day_first);
}

static bool dates_differ(const struct gpustat_placed_run *placed)
{
    return placed->as[GPUSTAT_MONTH_FIRST].date != placed->as[GPUSTAT_DAY_FIRST].date;
}

static bool waits_differ(const struct gpustat_placed_run *placed)
{
    const struct gpustat_run *month_first = &placed->as[GPUSTAT_MONTH_FIRST];
    const struct gpustat_run *day_first = &placed->as[GPUSTAT_DAY_FIRST];

    if (!month_first->eligible && !day_first->eligible)
        return false;
    return month_first->start - month_first->eligible != day_first->start - day_first->eligible;
}

/* Whether it is worth waiting for the order, though the hours do not depend on it. */
static bool order_helps(const struct gpustat_usage_table *table,
                        const struct gpustat_placed_run *placed)
{
    return ((table->query->by & GPUSTAT_BY_JOB) && dates_differ(placed)) ||
           (table->usage_report && waits_differ(placed));
}

/* `date` is one of the run's, for the message if the order stays in doubt. */
static void add_or_keep(struct gpustat_calendar *calendar, const struct gpustat_placed_run *placed,
                        const bool possible[GPUSTAT_DATE_ORDERS], const char *date)
{
    struct gpustat_usage_table *table = calendar->table;
    bool matters = in_both_orders(possible) && order_matters(table, placed);

    if (!matters && !(in_both_orders(possible) && order_helps(table, placed))) {
        gpustat_enter_once(&calendar->joined, table, choose(placed, possible));
        return;
    }

    if (matters && !calendar->example)
        calendar->example = gpustat_copy_of(table->pool, date);

    if (in_either_order(calendar->shown))
        gpustat_enter_once(&calendar->joined, table, choose(placed, calendar->shown));
    else
        keep_waiting(calendar, placed);
}

/* Why a run with these times cannot be clipped to a period, or NULL. */
static const char *check_times(const struct gpustat_row_times *times, int64_t seconds,
                               const bool possible[GPUSTAT_DATE_ORDERS])
{
    if (!in_either_order(possible))
        return "Start or End is not a time such as 2026-12-25T08:00:00";

    bool has_start = times->start.at[GPUSTAT_MONTH_FIRST] != 0;
    bool has_end = times->end.at[GPUSTAT_MONTH_FIRST] != 0;
    if (seconds && !has_start && !has_end)
        return "it has neither Start nor End";
    if (times->lacks_elapsed && has_start && !(times->start.has_clock && times->end.has_clock))
        return "it has no time of its End, and the export no ElapsedRaw";

    return NULL;
}

/* A start or an end that is no time leaves no order possible. */
static struct gpustat_row_times read_times(struct gpustat_calendar *calendar,
                                           const struct gpustat_time_cells *cells)
{
    struct gpustat_row_times times = {
        .may_follow_resize = cells->repeats_job || cells->follows_resize,
        .follows_resize = cells->follows_resize,
        .lacks_elapsed = cells->lacks_elapsed,
        .lacks_suspension = cells->lacks_suspension,
        .uncounted_seconds = cells->uncounted_seconds,
    };
    const struct gpustat_span *texts[] = {&cells->start, &cells->end, &cells->submit,
                                          &cells->eligible};
    struct gpustat_cell_time *read[] = {&times.start, &times.end, &times.submit, &times.eligible};

    for (size_t i = 0; i < GPUSTAT_COUNT(texts); i++)
        if (texts[i]->length)
            gpustat_read_cell_time(&calendar->days, *texts[i], read[i]);
    return times;
}

const char *gpustat_calendar_add(struct gpustat_calendar *calendar, const struct gpustat_run *run,
                                 const struct gpustat_time_cells *cells)
{
    see(calendar, cells->submit);

    /* A run without GPUs needs no place in the period, but the usage table learns its names, so
     * that a filter on them is not taken for a typing mistake. */
    if (run->gpus == 0) {
        see(calendar, cells->start);
        see(calendar, cells->end);
    }
    if (run->gpus == 0 || !(needs_times(calendar) || cells->start.length)) {
        gpustat_enter_once(&calendar->joined, calendar->table, run);
        return NULL;
    }

    struct gpustat_row_times times = read_times(calendar, cells);
    bool possible[GPUSTAT_DATE_ORDERS];
    find_possible_orders(&times, run->seconds, possible);
    learn_order(calendar, possible);

    const char *problem = check_times(&times, run->seconds, possible);
    if (problem && (has_period(calendar) || cells->lacks_elapsed))
        return problem;

    struct gpustat_placed_run placed;
    for (size_t order = 0; order < GPUSTAT_DATE_ORDERS; order++) {
        placed.as[order] = *run;
        if (!possible[order])
            continue;

        bool is_guess = place_run(calendar->table->query, &times, order, &placed.as[order]);
        if (is_guess)
            calendar->approximate = true;
    }

    add_or_keep(calendar, &placed, possible, cells->start.length ? cells->start.at : cells->end.at);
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

    for (size_t i = 0; i < calendar->waiting_count; i++) {
        const struct gpustat_placed_run *placed = &calendar->waiting[i];
        struct gpustat_run run = *choose(placed, calendar->shown);

        if (!in_one_order(calendar->shown) && dates_differ(placed))
            run.date = 0;
        if (!in_one_order(calendar->shown) && waits_differ(placed))
            run.eligible = 0;
        gpustat_enter_once(&calendar->joined, calendar->table, &run);
    }

    return 0;
}

int gpustat_calendar_settle(struct gpustat_calendar *calendar, const char *name,
                            struct gpustat_error *error)
{
    int result = add_waiting_runs(calendar, name, error);

    gpustat_pool_release(&calendar->pool);
    *calendar = (struct gpustat_calendar){
        .table = calendar->table,
        .approximate = calendar->approximate,
        .joined = calendar->joined,
    };

    return result;
}
