/* A track of the history log as a picture. */
#include "history.h"
#include "util/units.h"

#include <math.h>

/* A page with more would be of no use. The table has all. */
#define MOST_TRENDS 30

#define STEPS_IN_SERIES_STEP (GPUSTAT_CURVE_LENGTH / GPUSTAT_SERIES_LENGTH)

/* The curve may be NULL. */
static struct gpustat_curve_point sum_of(const struct gpustat_curve *curve, size_t first,
                                         size_t count)
{
    struct gpustat_curve_point sum = {0};

    for (size_t i = first; curve && i < first + count; i++)
        gpustat_add_to_point(&sum, &curve->steps[i], 1);
    return sum;
}

/* A user who is not in a sample held nothing; a partition that is not was not there. */
static double weight_over(const struct gpustat_history *history, struct gpustat_log_track line,
                          size_t first, size_t count)
{
    bool by_user = history->query->by == GPUSTAT_BY_USER;

    return sum_of(by_user ? line.timeline->curve : line.track->curve, first, count).weight;
}

/* Means over some steps of the curve. Without samples they are 0 / 0, which is NAN. */
static struct gpustat_point mean_over(const struct gpustat_history *history,
                                      struct gpustat_log_track line, size_t first, size_t count)
{
    struct gpustat_curve_point sum = sum_of(line.track->curve, first, count);
    double weight = weight_over(history, line, first, count);
    double demand_weight = sum_of(line.timeline->demand_curve, first, count).weight;

    return (struct gpustat_point){
        .used = sum.used / weight,
        .down = weight > 0 ? sum.unavailable / weight : 0,
        .capacity = history->query->by == GPUSTAT_BY_USER ? NAN : sum.total / weight,
        .waiting = sum.waiting / demand_weight,
        .limited = sum.limited / demand_weight,
    };
}

struct gpustat_cell gpustat_series_of_track(const struct gpustat_history *history,
                                            struct gpustat_log_track line)
{
    struct gpustat_series *series = gpustat_alloc(history->pool, 1, sizeof *series);
    double weights[GPUSTAT_SERIES_LENGTH];
    double fullest = 0;

    for (size_t i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
        weights[i] = weight_over(history, line, i * STEPS_IN_SERIES_STEP, STEPS_IN_SERIES_STEP);
        fullest = fmax(fullest, weights[i]);
    }

    /* The few samples at the edge of a gap must not stand for a whole step. */
    series->ceiling = (double)gpustat_max(line.track->max_total, line.track->max_used);
    for (size_t i = 0; i < GPUSTAT_SERIES_LENGTH; i++) {
        struct gpustat_point mean =
            mean_over(history, line, i * STEPS_IN_SERIES_STEP, STEPS_IN_SERIES_STEP);
        bool is_gap = 2 * weights[i] < fullest;

        series->values[i] = is_gap ? NAN : gpustat_real(mean.used, 2).real;
        series->unavailable[i] = is_gap ? 0 : mean.down;
    }
    return (struct gpustat_cell){.known = true, .series = series};
}

static const char *title_of(const struct gpustat_history *history, struct gpustat_log_track line)
{
    struct gpustat_buffer title = {0};

    gpustat_putf(&title, "%s%s", line.track->type, line.track->inferred ? "~" : "");
    if (line.track->name)
        gpustat_putf(&title, history->query->by == GPUSTAT_BY_USER ? " of %s" : " in %s",
                     line.track->name);
    if (history->timelines.count > 1)
        gpustat_putf(&title, " (%s)", line.timeline->cluster);
    return gpustat_buffer_keep(&title, history->pool);
}

static struct gpustat_trend trend_of(const struct gpustat_history *history,
                                     struct gpustat_log_track line)
{
    struct gpustat_pool *pool = history->pool;
    struct gpustat_trend trend = {
        .title = title_of(history, line),
        .since = history->since_ms / 1000,
        .until = (history->until_ms + 999) / 1000,
        .step_seconds =
            (double)(history->until_ms - history->since_ms) / 1000 / GPUSTAT_CURVE_LENGTH,
        .count = (size_t)GPUSTAT_CURVE_LENGTH,
        .points = gpustat_alloc(pool, (size_t)GPUSTAT_CURVE_LENGTH, sizeof *trend.points),
        .gap_count = line.timeline->gap_count,
        .gaps = gpustat_alloc(pool, line.timeline->gap_count, sizeof *trend.gaps),
    };

    for (size_t i = 0; i < trend.count; i++)
        trend.points[i] = mean_over(history, line, i, 1);
    for (size_t i = 0; i < trend.gap_count; i++)
        trend.gaps[i] = (struct gpustat_gap){line.timeline->gaps[i].since_ms / 1000,
                                             line.timeline->gaps[i].until_ms / 1000};

    if (line.track->total > 0)
        trend.remark = gpustat_print(pool, "%.0f%% of capacity in use",
                                     100 * line.track->used / line.track->total);
    return trend;
}

void gpustat_chart_tracks(const struct gpustat_history *history, struct gpustat_log_tracks lines,
                          const char *title, struct gpustat_report *report)
{
    struct gpustat_pool *pool = report->pool;
    if (lines.count == 0)
        return;

    struct gpustat_block *block = gpustat_add_block(report, title);
    report->charts->down_name = "unavailable";
    for (size_t i = 0; i < lines.count && i < MOST_TRENDS; i++)
        *GPUSTAT_APPEND(pool, block->trends, block->trend_count) = trend_of(history, lines.at[i]);

    if (lines.count > MOST_TRENDS)
        gpustat_list_add(pool, &block->notes,
                         gpustat_print(pool, "%zu smaller ones have no chart; a filter picks them.",
                                       lines.count - MOST_TRENDS));
}

static int64_t length_of(const struct gpustat_log_gap *gap)
{
    return (gap->until_ms - gap->since_ms) / 1000;
}

const char *gpustat_gaps_in_words(const struct gpustat_history *history,
                                  const struct gpustat_timeline *timeline)
{
    const struct gpustat_log_gap *longest = timeline->gaps;
    int64_t seconds = 0;
    if (timeline->gap_count == 0)
        return NULL;

    for (size_t i = 0; i < timeline->gap_count; i++) {
        seconds += length_of(&timeline->gaps[i]);
        if (length_of(&timeline->gaps[i]) > length_of(longest))
            longest = &timeline->gaps[i];
    }

    struct gpustat_buffer text = {0};
    gpustat_put(&text, "The log lacks ");
    gpustat_put_age(&text, seconds);
    if (history->timelines.count > 1)
        gpustat_putf(&text, " of %s", timeline->cluster);
    if (timeline->gap_count > 1) {
        gpustat_putf(&text, " in %zu gaps; the longest is ", timeline->gap_count);
        gpustat_put_age(&text, length_of(longest));
    }
    gpustat_put(&text, " from ");
    gpustat_put_time(&text, longest->since_ms / 1000, GPUSTAT_LOCAL_MINUTE);
    return gpustat_buffer_keep(&text, history->pool);
}
