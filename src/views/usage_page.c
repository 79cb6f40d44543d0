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
#define MOST_HOLDERS 10
/* Records that begin later in the period before than this share of it may have been purged. */
#define LATE_BEGINNING 0.1

struct page {
    struct gpustat_pool *pool;
    struct gpustat_report *report;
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

static void add_tiles(const struct page *page, struct gpustat_block *block)
{
    static const char *const labels[FIGURE_COUNT] = {
        [HOURS] = "GPU-hours",
        [ALLOCATED] = "Capacity allocated",
        [UTILISATION] = "Mean utilisation",
        [WAIT] = "Median wait",
        [LOST] = "Failed, timed out or preempted",
        [COST] = "Cost",
    };

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double now = figure_of(page->types, &page->types->total, figure);
        double before =
            page->earlier ? figure_of(page->earlier, &page->earlier->total, figure) : NAN;
        if (isnan(now))
            continue;

        struct gpustat_tile *tile = GPUSTAT_APPEND(page->pool, block->tiles, block->tile_count);
        const char *mark = figure == COST && page->types->total.inferred_seconds > 0 ? "~" : "";
        if (figure == LOST)
            mark = " of hours";
        *tile = (struct gpustat_tile){
            labels[figure],
            gpustat_print(page->pool, "%s%s", figure_text(page->pool, figure, now), mark),
            change_text(page->pool, figure, now, before)};
    }
}

static const char *label_of(const struct page *page, const struct gpustat_usage_table *table,
                            const struct gpustat_usage_row *usage_row)
{
    const char *name = gpustat_name_of(usage_row) ? gpustat_name_of(usage_row) : "none";
    if (usage_row->names.type && gpustat_rests_on_inference(table, usage_row))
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
                                    usage_row->cluster, usage_row->names);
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
        .waiting = NAN,
        .limited = NAN,
    };
}

static struct gpustat_trend trend_of(const struct page *page,
                                     const struct gpustat_usage_row *usage_row)
{
    /* A second's overhang makes no step of its own. */
    int64_t length = page->until - page->since;
    int64_t unit = page->usage_report->step_seconds;
    int64_t step = unit * (length / unit / MOST_POINTS + 1);
    size_t count = (size_t)gpustat_max(1, (length + step - 2) / step);

    struct gpustat_point *points = gpustat_alloc(page->pool, count, sizeof *points);

    for (size_t i = 0; i < count; i++) {
        int64_t start = page->since + (int64_t)i * step;
        struct gpustat_node_event times = {usage_row->cluster, usage_row->names.type,
                                           .start = start,
                                           .end = gpustat_min(start + step, page->until)};
        points[i] = point_of(page, times, page->usage_report->capacity.is_known);
    }
    return (struct gpustat_trend){.title = label_of(page, page->types, usage_row),
                                  .remark = remark_on_type(page, usage_row),
                                  .since = page->since,
                                  .until = page->until,
                                  .step_seconds = (double)step,
                                  .count = count,
                                  .points = points};
}

static void add_trends(const struct page *page, const struct gpustat_groups *types)
{
    struct gpustat_block *block = gpustat_add_block(page->report, "Use over time");
    page->report->charts->down_name = "down";

    for (size_t i = 0; i < types->count && i < MOST_TRENDS; i++)
        *GPUSTAT_APPEND(page->pool, block->trends, block->trend_count) =
            trend_of(page, types->items[i]);
    if (types->count > MOST_TRENDS)
        gpustat_list_add(page->pool, &block->notes,
                         gpustat_print(page->pool, "%zu smaller types have no chart.",
                                       types->count - MOST_TRENDS));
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
        *GPUSTAT_APPEND(page->pool, ranking.bars, ranking.count) = (struct gpustat_ranked){
            label_of(page, table, usage_row), text, most / HOUR, half / HOUR};
    }
    if (ranking.count == 0)
        return;

    struct gpustat_block *block = gpustat_last_block(page->report);
    if (block->ranking_count == 0)
        block = gpustat_add_block(page->report, "Waits");
    *GPUSTAT_APPEND(page->pool, block->rankings, block->ranking_count) = ranking;
}

static const struct gpustat_groups *sorted(const struct page *page, enum gpustat_chart_table table,
                                           int (*order)(const void *, const void *))
{
    struct gpustat_groups *usage_rows = &page->usage_report->chart_tables[table]->usage_rows;

    if (usage_rows->count > 1)
        qsort(usage_rows->items, usage_rows->count, sizeof(void *), order);
    return usage_rows;
}

enum {
    HOLDER_NAME,
    HOLDER_HOURS,
    HOLDER_SHARE,
    HOLDER_UTILISATION,
    HOLDER_COST
};

/* clang-format off */
#define HOLDER_COLUMNS(title)                                                                      \
    [HOLDER_NAME] = GPUSTAT_NAME_COLUMN("name", title, "whose jobs"),                              \
    [HOLDER_HOURS] = GPUSTAT_COLUMN("gpu_hours", "GPU-HOURS", GPUSTAT_REAL,                        \
        GPUSTAT_SHOWN | GPUSTAT_KEPT | GPUSTAT_ROUGH, "GPU time allocated"),                       \
    [HOLDER_SHARE] = GPUSTAT_COLUMN("share_pct", "% OF ALL", GPUSTAT_REAL, GPUSTAT_SHOWN,          \
        "of the hours on this page"),                                                              \
    [HOLDER_UTILISATION] = GPUSTAT_COLUMN("mean_util_pct", "% BUSY", GPUSTAT_REAL, GPUSTAT_IF_ANY, \
        "the mean utilisation, over the hours that have one"),                                     \
    [HOLDER_COST] = GPUSTAT_COLUMN("cost", "COST", GPUSTAT_REAL, GPUSTAT_IF_ANY | GPUSTAT_ROUGH,   \
        "by the site's rates")
/* clang-format on */

static const struct gpustat_column user_columns[] = {HOLDER_COLUMNS("USER")};
static const struct gpustat_column account_columns[] = {HOLDER_COLUMNS("ACCOUNT")};

static const struct gpustat_view user_view = {
    .title = "Largest users", .columns = user_columns, .column_count = GPUSTAT_COUNT(user_columns)};
static const struct gpustat_view account_view = {.title = "Largest accounts, by their own jobs",
                                                 .columns = account_columns,
                                                 .column_count = GPUSTAT_COUNT(account_columns)};

/* One alone would say what the totals do, unless it names the user. */
static void add_holders(const struct page *page, enum gpustat_chart_table which,
                        const struct gpustat_view *view)
{
    const struct gpustat_usage_table *table = page->usage_report->chart_tables[which];
    const struct gpustat_groups *holders = sorted(page, which, gpustat_largest_usage_first);
    bool is_named = which == GPUSTAT_USER_TABLE ? table->query->users.count : true;
    if (holders->count < (is_named ? 2 : 1))
        return;

    struct gpustat_report *panel = gpustat_add_table(page->report, view);
    for (size_t i = 0; i < holders->count && i < MOST_HOLDERS; i++) {
        const struct gpustat_usage_row *holder = holders->items[i];
        struct gpustat_cell *row = gpustat_add_row(panel, &panel->rows);

        row[HOLDER_NAME] = gpustat_text(label_of(page, table, holder));
        row[HOLDER_HOURS] = gpustat_hours_cell(holder->seconds);
        row[HOLDER_SHARE] = gpustat_percent_cell(holder->seconds, table->total.seconds);
        row[HOLDER_UTILISATION] = gpustat_real(figure_of(table, holder, UTILISATION), 1);
        row[HOLDER_COST] = gpustat_real(figure_of(table, holder, COST), 2);
    }

    if (holders->count > MOST_HOLDERS)
        gpustat_note(panel, "The first %d of %zu; --by %s --top 0 has them all.", MOST_HOLDERS,
                     holders->count, which == GPUSTAT_USER_TABLE ? "user" : "account");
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
    const struct gpustat_query *query = page->earlier->query;
    int64_t first_end = page->usage_report->first_end;
    const char *caveat = "";
    if ((double)(first_end - query->since) > (double)(query->until - query->since) * LATE_BEGINNING)
        caveat = gpustat_print(page->pool, ", though no job is on record before %s",
                               gpustat_date_cell(page->pool, first_end).text);

    return gpustat_print(page->pool, "Changes are on the period before, from %s%s.",
                         gpustat_date_cell(page->pool, query->since).text, caveat);
}

void gpustat_chart_usage(struct gpustat_usage_table *table, bool is_table_first,
                         struct gpustat_report *report)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_usage_report *usage_report = table->usage_report;
    struct page page = {
        .pool = report->pool,
        .report = report,
        .usage_report = usage_report,
        .types = usage_report->chart_tables[GPUSTAT_TYPE_TABLE],
        .earlier = comparable_period(usage_report),
        .since = query->since ? query->since : gpustat_step_start(table, usage_report->first_use),
        .until =
            query->until ? gpustat_min(query->until, report->time + 1) : usage_report->last_use,
    };
    if (page.types->usage_rows.count == 0 || gpustat_lacks_hours(page.types, &page.types->total))
        return;

    if (is_table_first)
        gpustat_add_block(report, NULL)->has_own_table = true;

    struct gpustat_block *totals = gpustat_add_block(report, is_table_first ? "Totals" : NULL);
    add_tiles(&page, totals);
    if (page.earlier)
        gpustat_list_add(page.pool, &totals->notes, describe_comparison(&page));

    add_holders(&page, GPUSTAT_USER_TABLE, &user_view);
    if (!is_table_first)
        report->charts->end_of_answer = report->charts->count - 1;
    add_holders(&page, GPUSTAT_ACCOUNT_TABLE, &account_view);

    const struct gpustat_groups *types =
        sorted(&page, GPUSTAT_TYPE_TABLE, gpustat_largest_usage_first);
    if (page.until > gpustat_max(1, page.since))
        add_trends(&page, types);

    rank_waits(&page, page.types, "By GPU type");
    sorted(&page, GPUSTAT_SIZE_TABLE, gpustat_usage_by_name);
    rank_waits(&page, usage_report->chart_tables[GPUSTAT_SIZE_TABLE], "By GPUs in the job");
    if (!is_table_first)
        gpustat_add_block(report, "By type")->has_own_table = true;
}
