#include "forecasts.h"

#include "cluster/schedule.h"
#include "limits/limits.h"
#include "util/units.h"

#include <inttypes.h>
#include <math.h>

static struct gpustat_cell known_cell(int64_t value)
{
    return gpustat_integer_if(value != GPUSTAT_NOT_KNOWN, value);
}

static const char *time_text(const struct gpustat_wording *wording, int64_t seconds)
{
    return gpustat_estimate_text(wording->report->pool, seconds);
}

static bool has_failed(const struct gpustat_wording *wording)
{
    const struct gpustat_past *past = wording->sched->cluster->past;

    return past && (past->flags & GPUSTAT_PAST_FAILED);
}

static void warn(const struct gpustat_wording *wording)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    struct gpustat_report *report = wording->report;

    if (forecast->horizon)
        gpustat_warn(report->pool, &report->warnings,
                     "a forecast was cut short, as a start is too many steps or weeks ahead");
    if (forecast->is_left_out)
        gpustat_warn(report->pool, &report->warnings,
                     "only the first rows have a forecast; -p or --type gets another its own");
    if (has_failed(wording) && forecast->basis == GPUSTAT_BUILT_IN)
        gpustat_warn(report->pool, &report->warnings,
                     "slurmdbd did not answer, so the forecast goes by built-in run times");
}

void gpustat_add_forecast(const struct gpustat_wording *wording, struct gpustat_cell *cells)
{
    static const char *const bases[] = {[GPUSTAT_BUILT_IN] = "built_in",
                                        [GPUSTAT_EVERYONES_JOBS] = "all_jobs",
                                        [GPUSTAT_OWN_JOBS] = "own_jobs"};
    const struct gpustat_forecast *forecast = wording->forecast;
    const char *done = NULL;

    if (forecast->is_array && forecast->finish.p50 != GPUSTAT_NOT_KNOWN)
        done = gpustat_print(
            wording->report->pool, "in %s (%s)", time_text(wording, forecast->finish.p50),
            forecast->finish.p90 == GPUSTAT_NOT_KNOWN ? "-"
                                                      : time_text(wording, forecast->finish.p90));

    const struct gpustat_cell values[] = {
        known_cell(forecast->wait.p50),
        known_cell(forecast->wait.p90),
        gpustat_integer(forecast->tasks),
        known_cell(forecast->tasks_now),
        known_cell(forecast->tasks_at_once),
        gpustat_text(done),
        known_cell(forecast->finish.p50),
        known_cell(forecast->finish.p90),
        gpustat_real(isfinite(forecast->gpu_hours) ? forecast->gpu_hours : NAN, 2),
        gpustat_integer_if(forecast->horizon > 0, forecast->horizon),
        gpustat_text(bases[forecast->basis]),
    };
    memcpy(cells, values, sizeof values);
    warn(wording);
}

const char *gpustat_wait_word(const struct gpustat_wording *wording, int64_t start_time)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    struct gpustat_pool *pool = wording->report->pool;

    if (forecast->wait.p50 == 0)
        return "now";
    if (forecast->wait.p50 != GPUSTAT_NOT_KNOWN)
        return gpustat_print(pool, "in %s", time_text(wording, forecast->wait.p50));
    if (start_time)
        return gpustat_print(pool, "%s by limits",
                             gpustat_when_text(pool, start_time, wording->sched->now));
    return "unknown";
}

/* "Likely starts in about 25 min on a100; 9 in 10 within 1 h 40." Without a figure, it leads with
 * `failing`. */
static const char *estimate_sentence(const struct gpustat_wording *wording, const char *lead,
                                     const char *failing, struct gpustat_estimate estimate,
                                     const char *where)
{
    struct gpustat_pool *pool = wording->report->pool;
    int64_t horizon = wording->forecast->horizon;

    if (estimate.p50 == GPUSTAT_NOT_KNOWN)
        return horizon ? gpustat_print(pool, "%s%s; the forecast was cut short %s from now.",
                                       failing, where, time_text(wording, horizon))
                       : NULL;

    const char *bound = "it may take far longer";
    if (estimate.p90 != GPUSTAT_NOT_KNOWN)
        bound = gpustat_print(pool, "9 in 10 within %s", time_text(wording, estimate.p90));
    return gpustat_print(pool, "%s in about %s%s; %s.", lead, time_text(wording, estimate.p50),
                         where, bound);
}

const char *gpustat_wait_sentence(const struct gpustat_wording *wording, const char *where)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    if (forecast->wait.p50 == 0)
        return NULL;

    return estimate_sentence(wording,
                             forecast->tasks > 1 ? "A task likely starts" : "Likely starts",
                             "Must wait", forecast->wait, where);
}

const char *gpustat_overtaking_sentence(const struct gpustat_wording *wording, int64_t start_time)
{
    int64_t by_limits = start_time - wording->sched->now;
    bool is_later =
        wording->forecast->wait.p50 > by_limits + by_limits / 4 + GPUSTAT_SHORTEST_USEFUL;

    return start_time && is_later
               ? "That is later than by time limits, as others will likely get ahead of it."
               : NULL;
}

static const char *whose(const struct gpustat_wording *wording)
{
    return wording->owner ? gpustat_print(wording->report->pool, "%s's", wording->owner) : "your";
}

/* NULL if all run together, or if nobody knows. */
static const char *pace_in_words(const struct gpustat_wording *wording)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    struct gpustat_pool *pool = wording->report->pool;
    int64_t at_once = forecast->tasks_at_once;

    /* The owner's other jobs take from a limit too, so it holds the array back before it is met. */
    bool is_throttled = forecast->most_at_once < forecast->tasks &&
                        (at_once == GPUSTAT_NOT_KNOWN || at_once >= forecast->most_at_once ||
                         (forecast->narrowest && 2 * at_once >= forecast->most_at_once));

    if (is_throttled && forecast->narrowest)
        return gpustat_print(pool, "at most %" PRId64 " run%s at a time (%s)",
                             forecast->most_at_once, forecast->most_at_once == 1 ? "s" : "",
                             gpustat_maximum_in_words(pool, forecast->narrowest, wording->owner));
    if (is_throttled)
        return gpustat_print(pool, "%" PRId64 " run%s at a time (%s %%%" PRId64 ")",
                             forecast->most_at_once, forecast->most_at_once == 1 ? "s" : "",
                             whose(wording), forecast->most_at_once);
    if (at_once <= 0 || at_once >= forecast->tasks)
        return NULL;
    return gpustat_print(pool, "about %" PRId64 " run%s at a time (as GPUs come free)", at_once,
                         at_once == 1 ? "s" : "");
}

const char *gpustat_tasks_sentence(const struct gpustat_wording *wording, const char *where)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    struct gpustat_pool *pool = wording->report->pool;
    int64_t now = forecast->tasks_now;
    if (forecast->tasks == 1)
        return NULL;

    const char *first = gpustat_print(pool, "%" PRId64 " start%s now", now, now == 1 ? "s" : "");
    if (now == GPUSTAT_NOT_KNOWN)
        first = forecast->wait.p50 == 0 ? "some start now" : "some may start now";
    else if (now == 0 || now == forecast->tasks)
        first = now ? "all start now" : "none starts now";

    const char *pace = pace_in_words(wording);
    return gpustat_print(pool, "%" PRId64 " tasks%s: %s%s%s.", forecast->tasks, where, first,
                         pace ? ", and " : "", gpustat_span_of(pace).at);
}

static const char *hours_text(struct gpustat_pool *pool, double hours)
{
    return gpustat_print(pool, hours < 10 ? "%.2g" : "%.0f", hours);
}

/* NULL for tasks without a time limit. */
static const char *cost_in_words(const struct gpustat_wording *wording)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    struct gpustat_pool *pool = wording->report->pool;
    const char *hours = hours_text(pool, forecast->gpu_hours);
    const char *left = hours_text(pool, floor(forecast->gpu_hours_left));

    if (!isfinite(forecast->gpu_hours))
        return NULL;
    if (!isfinite(forecast->gpu_hours_left))
        return gpustat_print(pool, "Up to %s GPU-hours.", hours);
    if (forecast->gpu_hours <= forecast->gpu_hours_left)
        return gpustat_print(pool, "Up to %s of %s %s GPU-hours.", hours, whose(wording), left);
    return gpustat_print(pool,
                         "Up to %s GPU-hours, but only %s are left, so the last tasks may not run.",
                         hours, left);
}

const char *gpustat_finish_sentence(const struct gpustat_wording *wording)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    if (!forecast->is_array)
        return NULL;

    const char *cost = forecast->tasks > 1 ? cost_in_words(wording) : NULL;
    const char *done =
        forecast->wait.p50 == GPUSTAT_NOT_KNOWN
            ? NULL
            : estimate_sentence(wording,
                                forecast->tasks > 1 ? "Likely done" : "Its array is likely done",
                                "The end is not in sight", forecast->finish, "");
    if (done && cost)
        return gpustat_print(wording->report->pool, "%s %s", done, cost);
    return done ? done : cost;
}

const char *gpustat_basis_sentence(const struct gpustat_wording *wording)
{
    const struct gpustat_forecast *forecast = wording->forecast;
    const struct gpustat_past *past = wording->sched->cluster->past;
    struct gpustat_pool *pool = wording->report->pool;

    if (forecast->basis == GPUSTAT_NO_BASIS || (forecast->wait.p50 <= 0 && forecast->tasks == 1))
        return NULL;
    if (past && (past->flags & GPUSTAT_PAST_OWN))
        return "Others' run times are built-in ones, as slurmdbd shows you none of their jobs.";
    if (forecast->basis == GPUSTAT_OWN_JOBS)
        return NULL;
    if (forecast->basis == GPUSTAT_EVERYONES_JOBS)
        return gpustat_print(pool, "By everyone's recent run times, as too few are %s own.",
                             whose(wording));

    const char *lack = "this cluster's past is not at hand";
    if (past)
        lack = has_failed(wording) ? "slurmdbd did not answer" : "too few jobs have ended here";
    return gpustat_print(pool, "By built-in run times, as %s.", lack);
}
