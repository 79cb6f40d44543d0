/* A track of the history log as a picture. */
#include "acct/history/history.h"
#include "output/charts.h"
#include "status.h"

#include <math.h>

/* A page with more would be of no use. The table has all. */
#define MOST_TRENDS 60

#define STEPS_IN_SERIES_STEP (GPUSTAT_CURVE_LENGTH / GPUSTAT_SERIES_LENGTH)

/* Means over some steps of the curve; NAN in a gap. */
static struct gpustat_point mean_over(const struct gpustat_history *history,
                                      const struct gpustat_timeline *timeline,
                                      const struct gpustat_track *track, size_t first, size_t count)
{
    /* A user who is not in a sample held nothing; a partition that is not was not there. */
    bool by_user = history->query->by == GPUSTAT_BY_USER;
    const struct gpustat_curve *weights = by_user ? timeline->curve : track->curve;
    struct gpustat_curve_point sum = {0};

    for (size_t i = first; weights && track->curve && i < first + count; i++) {
        sum.weight += weights->steps[i].weight;
        sum.used += track->curve->steps[i].used;
        sum.unavailable += track->curve->steps[i].unavailable;
        sum.total += track->curve->steps[i].total;
    }

    if (sum.weight <= 0)
        return (struct gpustat_point){NAN, 0, NAN};
    return (struct gpustat_point){sum.used / sum.weight, sum.unavailable / sum.weight,
                                  by_user ? NAN : sum.total / sum.weight};
}

struct gpustat_cell gpustat_series_of_track(const struct gpustat_history *history,
                                            const struct gpustat_timeline *timeline,
                                            const struct gpustat_track *track)
{
    struct gpustat_series *series = gpustat_alloc(history->pool, 1, sizeof *series);

    series->ceiling = (double)gpustat_max(track->max_total, track->max_used);
    for (size_t i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
        struct gpustat_point mean =
            mean_over(history, timeline, track, i * STEPS_IN_SERIES_STEP, STEPS_IN_SERIES_STEP);
        series->values[i] = gpustat_real(mean.used, 2).real;
        series->unavailable[i] = mean.down;
    }
    return (struct gpustat_cell){.known = true, .series = series};
}

static const char *title_of(const struct gpustat_history *history,
                            const struct gpustat_timeline *timeline,
                            const struct gpustat_track *track)
{
    struct gpustat_buffer title = {0};

    gpustat_putf(&title, "%s%s", track->type, track->inferred ? "~" : "");
    if (track->name)
        gpustat_putf(&title, history->query->by == GPUSTAT_BY_USER ? " of %s" : " in %s",
                     track->name);
    if (history->timelines.count > 1)
        gpustat_putf(&title, " (%s)", timeline->cluster);
    return gpustat_buffer_keep(&title, history->pool);
}

void gpustat_chart_track(const struct gpustat_history *history,
                         const struct gpustat_timeline *timeline, const struct gpustat_track *track,
                         struct gpustat_report *report)
{
    struct gpustat_pool *pool = report->pool;
    if (!report->charts)
        report->charts = gpustat_alloc(pool, 1, sizeof *report->charts);

    struct gpustat_charts *charts = report->charts;
    if (charts->trend_count == MOST_TRENDS)
        return;

    struct gpustat_point *points =
        gpustat_alloc(pool, (size_t)GPUSTAT_CURVE_LENGTH, sizeof *points);
    struct gpustat_trend *trend = GPUSTAT_APPEND(pool, charts->trends, charts->trend_count);

    for (size_t i = 0; i < (size_t)GPUSTAT_CURVE_LENGTH; i++)
        points[i] = mean_over(history, timeline, track, i, 1);
    *trend = (struct gpustat_trend){
        .title = title_of(history, timeline, track),
        .since = history->since_ms / 1000,
        .until = (history->until_ms + 999) / 1000,
        .step_seconds =
            (double)(history->until_ms - history->since_ms) / 1000 / GPUSTAT_CURVE_LENGTH,
        .count = (size_t)GPUSTAT_CURVE_LENGTH,
        .points = points,
    };

    charts->down_name = "unavailable";
    if (track->total > 0)
        trend->remark =
            gpustat_print(pool, "%.0f%% of capacity in use", 100 * track->used / track->total);
}
