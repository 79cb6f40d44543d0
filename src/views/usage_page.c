/* The charts of `usage`. */
#include "acct/usage_report.h"
#include "acct/usage_table.h"
#include "output/charts.h"
#include "output/report.h"
#include "usage.h"

#include <math.h>
#include <stdlib.h>

#define HOUR 3600.0
#define MOST_POINTS 130
#define MOST_TRENDS 12
#define MOST_ACCOUNTS 10
/* Records that begin later in the period before than this share of it may have been purged. */
#define LATE_BEGINNING 0.1

struct page {
    struct gpustat_pool *pool;
    struct gpustat_charts *charts;
    const struct gpustat_usage_report *usage_report;
    struct gpustat_usage_table *types;
    const struct gpustat_usage_table *earlier; /* NULL if there is nothing to compare with */
    int64_t since, until;
};

enum figure {
    HOURS,
    ALLOCATED,
    UTILISATION,
    WAIT,
    LOST,
    COST,
    FIGURE_COUNT
};

/* NAN if it is unknown. */
static double figure_of(const struct gpustat_usage_table *table,
                        const struct gpustat_usage_row *usage_row, enum figure figure)
{
    int64_t wait = gpustat_wait_percentile(usage_row->waits, 50);

    bool needs_jobs = figure == UTILISATION || figure == WAIT || figure == LOST;
    if (needs_jobs ? gpustat_lacks_jobs(table, usage_row) : gpustat_lacks_hours(table, usage_row))
        return NAN;

    switch (figure) {
    case HOURS:
        return usage_row->seconds / HOUR;
    case ALLOCATED:
        return 100 * usage_row->seconds / gpustat_gpu_time_for(table, usage_row).seconds;
    case UTILISATION:
        return gpustat_mean_utilisation(usage_row);
    case WAIT:
        return wait < 0 ? NAN : (double)wait;
    case LOST:
        return table->usage_report->lacks_states
                   ? NAN
                   : 100 * gpustat_lost_seconds(usage_row) / usage_row->seconds;
    default:
        return gpustat_has_rates(table) ? gpustat_cost_of(usage_row) : NAN;
    }
}

static const char *wait_text(struct gpustat_pool *pool, double seconds)
{
    if (seconds < 60)
        return gpustat_print(pool, "%.0f s", seconds);
    if (seconds < HOUR)
        return gpustat_print(pool, "%.0f min", seconds / 60);
    return gpustat_print(pool, "%s h", gpustat_amount_text(pool, seconds / HOUR));
}

static const char *figure_text(struct gpustat_pool *pool, enum figure figure, double value)
{
    if (figure == WAIT)
        return wait_text(pool, value);

    const char *amount = gpustat_amount_text(pool, value);
    return figure == HOURS || figure == COST ? amount : gpustat_print(pool, "%s%%", amount);
}

/* NULL if the earlier one is unknown. */
static const char *change_text(struct gpustat_pool *pool, enum figure figure, double now,
                               double before)
{
    if (isnan(before))
        return NULL;

    const char *was = figure_text(pool, figure, before);
    if (gpustat_span_is(gpustat_span_of(was), figure_text(pool, figure, now)))
        return "as in the period before";

    const char *way = now > before ? "up" : "down";
    if ((figure != HOURS && figure != COST) || before == 0)
        return gpustat_print(pool, "%s from %s", way, was);
    return gpustat_print(pool, "%s %s%% from %s", way,
                         gpustat_amount_text(pool, fabs(now / before - 1) * 100), was);
}

static void add_tiles(const struct page *page)
{
    static const char *const labels[FIGURE_COUNT] = {
        [HOURS] = "GPU-hours",
        [ALLOCATED] = "Capacity allocated",
        [UTILISATION] = "Mean utilisation",
        [WAIT] = "Median wait",
        [LOST] = "Hours lost",
        [COST] = "Cost",
    };

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double now = figure_of(page->types, &page->types->total, figure);
        double before =
            page->earlier ? figure_of(page->earlier, &page->earlier->total, figure) : NAN;
        if (isnan(now))
            continue;

        struct gpustat_tile *tile =
            GPUSTAT_APPEND(page->pool, page->charts->tiles, page->charts->tile_count);
        const char *mark = figure == COST && page->types->total.inferred_seconds > 0 ? "~" : "";
        *tile = (struct gpustat_tile){
            labels[figure],
            gpustat_print(page->pool, "%s%s", figure_text(page->pool, figure, now), mark),
            change_text(page->pool, figure, now, before), NULL};
    }
}

static const char *label_of(const struct page *page, const struct gpustat_usage_table *table,
                            const struct gpustat_usage_row *usage_row)
{
    const char *name = usage_row->name ? usage_row->name : "none";
    if (usage_row->name && gpustat_times_of(table, usage_row).type &&
        gpustat_rests_on_inference(table, usage_row))
        name = gpustat_print(page->pool, "%s~", name);

    if (page->types->clusters.count > 1)
        return gpustat_print(page->pool, "%s (%s)", name, gpustat_span_of(usage_row->cluster).at);
    return name;
}

static const char *remark_on_type(const struct page *page,
                                  const struct gpustat_usage_row *usage_row)
{
    struct gpustat_pool *pool = page->pool;
    struct gpustat_buffer text = {0};
    gpustat_putf(&text, "%s GPU-hours", figure_text(pool, HOURS, usage_row->seconds / HOUR));

    if (page->earlier) {
        const struct gpustat_usage_row *before =
            gpustat_usage_row_named(page->usage_report->chart_tables[GPUSTAT_EARLIER_TABLE],
                                    usage_row->cluster, usage_row->name);
        gpustat_putf(&text, ", %s",
                     change_text(pool, HOURS, usage_row->seconds / HOUR, before->seconds / HOUR));
    }

    double allocated = figure_of(page->types, usage_row, ALLOCATED);
    if (!isnan(allocated))
        gpustat_putf(&text, "; %s of capacity", figure_text(pool, ALLOCATED, allocated));
    return gpustat_buffer_keep(&text, pool);
}

static struct gpustat_point point_of(const struct page *page, struct gpustat_node_event step,
                                     bool has_capacity)
{
    double seconds = (double)(step.end - step.start);
    struct gpustat_gpu_time supply = gpustat_gpu_time_of(&page->usage_report->capacity, step);

    return (struct gpustat_point){
        .used = gpustat_timeline_seconds(page->types, step) / seconds,
        .down = supply.down_seconds / seconds,
        .capacity = has_capacity && supply.seconds > 0 ? supply.seconds / seconds : NAN,
    };
}

static void add_trend(const struct page *page, const struct gpustat_usage_row *usage_row)
{
    /* A second's overhang makes no step of its own. */
    int64_t length = page->until - page->since;
    int64_t unit = page->usage_report->step_seconds;
    int64_t step = unit * (length / unit / MOST_POINTS + 1);
    size_t count = (size_t)gpustat_max(1, (length + step - 2) / step);

    struct gpustat_point *points = gpustat_alloc(page->pool, count, sizeof *points);
    struct gpustat_trend *trend =
        GPUSTAT_APPEND(page->pool, page->charts->trends, page->charts->trend_count);

    for (size_t i = 0; i < count; i++) {
        int64_t start = page->since + (int64_t)i * step;
        struct gpustat_node_event times = {usage_row->cluster, usage_row->name, .start = start,
                                           .end = gpustat_min(start + step, page->until)};
        points[i] = point_of(page, times, page->usage_report->capacity.is_known);
    }
    *trend = (struct gpustat_trend){label_of(page, page->types, usage_row),
                                    remark_on_type(page, usage_row),
                                    page->since,
                                    page->until,
                                    (double)step,
                                    count,
                                    points};
}

static void add_bar(const struct page *page, struct gpustat_ranking *ranking,
                    struct gpustat_ranked bar)
{
    *GPUSTAT_APPEND(page->pool, ranking->bars, ranking->count) = bar;
}

static void add_ranking(const struct page *page, struct gpustat_ranking ranking)
{
    if (ranking.count == 0)
        return;

    *GPUSTAT_APPEND(page->pool, page->charts->rankings, page->charts->ranking_count) = ranking;
}

static void rank_waits(const struct page *page, const struct gpustat_usage_table *table,
                       const char *title)
{
    const struct gpustat_groups *usage_rows = &table->usage_rows;
    struct gpustat_ranking ranking = {title, "hours", "9 jobs in 10", "half of the jobs", 0, NULL};

    for (size_t i = 0; i < usage_rows->count; i++) {
        const struct gpustat_usage_row *usage_row = usage_rows->items[i];
        double half = (double)gpustat_wait_percentile(usage_row->waits, 50);
        double most = (double)gpustat_wait_percentile(usage_row->waits, 90);
        if (half < 0 || gpustat_lacks_jobs(page->types, &page->types->total))
            continue;

        const char *text = gpustat_print(page->pool, "%s / %s", wait_text(page->pool, half),
                                         wait_text(page->pool, most));
        add_bar(page, &ranking,
                (struct gpustat_ranked){label_of(page, table, usage_row), text, most / HOUR,
                                        half / HOUR});
    }
    add_ranking(page, ranking);
}

/* Each with its own jobs alone, so that the shares add up. */
static void rank_accounts(const struct page *page, const struct gpustat_groups *usage_rows)
{
    struct gpustat_ranking ranking = {.title = "Largest accounts, by their own jobs",
                                      .unit = "GPU-hours"};

    for (size_t i = 0; i < usage_rows->count && i < MOST_ACCOUNTS; i++) {
        const struct gpustat_usage_row *usage_row = usage_rows->items[i];
        if (!usage_row->name || usage_row->seconds <= 0)
            continue;

        double hours = usage_row->seconds / HOUR;
        const char *text =
            gpustat_print(page->pool, "%s (%.0f%%)", figure_text(page->pool, HOURS, hours),
                          100 * usage_row->seconds / page->types->total.seconds);
        add_bar(
            page, &ranking,
            (struct gpustat_ranked){
                label_of(page, page->usage_report->chart_tables[GPUSTAT_ACCOUNT_TABLE], usage_row),
                text, hours, 0});
    }
    add_ranking(page, ranking);
}

static const struct gpustat_groups *sorted(const struct page *page, enum gpustat_chart_table table,
                                           int (*order)(const void *, const void *))
{
    struct gpustat_groups *usage_rows = &page->usage_report->chart_tables[table]->usage_rows;

    if (usage_rows->count > 1)
        qsort(usage_rows->items, usage_rows->count, sizeof(void *), order);
    return usage_rows;
}

/* An export of the period alone would show a growth that never was. */
static const struct gpustat_usage_table *
comparable_period(const struct gpustat_usage_report *usage_report)
{
    const struct gpustat_usage_table *earlier = usage_report->chart_tables[GPUSTAT_EARLIER_TABLE];

    if (!earlier || gpustat_lacks_hours(earlier, &earlier->total) || !usage_report->first_end ||
        usage_report->first_end >= earlier->query->until)
        return NULL;
    return earlier;
}

static const char *describe_comparison(const struct page *page)
{
    if (!page->earlier)
        return "The records do not cover the period before.";

    const struct gpustat_query *query = page->earlier->query;
    int64_t first_end = page->usage_report->first_end;
    const char *caveat = "";
    if ((double)(first_end - query->since) > (double)(query->until - query->since) * LATE_BEGINNING)
        caveat = gpustat_print(page->pool, ", though no job is on record before %s",
                               gpustat_date_cell(page->pool, first_end).text);

    return gpustat_print(page->pool, "Changes are on the same length of time from %s%s.",
                         gpustat_date_cell(page->pool, query->since).text, caveat);
}

static void say_period(const struct page *page, struct gpustat_report *report)
{
    const char *first = gpustat_date_cell(page->pool, gpustat_max(1, page->since)).text;
    const char *last = gpustat_date_cell(page->pool, page->until - 1).text;

    gpustat_say(
        page->pool, &report->lead,
        gpustat_print(page->pool, "From %s to %s. %s", first, last, describe_comparison(page)));
}

void gpustat_chart_usage(struct gpustat_usage_table *table, struct gpustat_report *report)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_usage_report *usage_report = table->usage_report;
    struct page page = {
        .pool = report->pool,
        .charts = gpustat_alloc(report->pool, 1, sizeof *page.charts),
        .usage_report = usage_report,
        .types = usage_report->chart_tables[GPUSTAT_TYPE_TABLE],
        .earlier = comparable_period(usage_report),
        .since = query->since ? query->since : gpustat_step_start(table, usage_report->first_use),
        .until =
            query->until ? gpustat_min(query->until, report->time + 1) : usage_report->last_use,
    };
    if (page.types->usage_rows.count == 0 || gpustat_lacks_hours(page.types, &page.types->total))
        return;

    report->charts = page.charts;
    page.charts->trends_title = "Use over time";
    page.charts->rankings_title = "Who used them, and after what wait";
    page.charts->down_name = "down";
    page.charts->table_title = "The figures";
    add_tiles(&page);

    const struct gpustat_groups *types =
        sorted(&page, GPUSTAT_TYPE_TABLE, gpustat_largest_usage_first);
    if (page.until > gpustat_max(1, page.since)) {
        say_period(&page, report);
        for (size_t i = 0; i < types->count && i < MOST_TRENDS; i++)
            add_trend(&page, types->items[i]);
    }

    rank_accounts(&page, sorted(&page, GPUSTAT_ACCOUNT_TABLE, gpustat_largest_usage_first));
    rank_waits(&page, page.types, "Waits by GPU type");
    sorted(&page, GPUSTAT_SIZE_TABLE, gpustat_usage_by_name);
    rank_waits(&page, usage_report->chart_tables[GPUSTAT_SIZE_TABLE], "Waits by GPUs in the job");
}
