#include "acct/run.h"
#include "tally.h"

#include <time.h>

/* Where clocks go back, a time can be read so much too early or too late. */
#define CLOCK_CHANGE_SECONDS 3600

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

bool gpustat_place_run(const struct gpustat_query *query, const struct gpustat_row_times *times,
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
