/* history: mean and peak use over time. */
#include "history.h"

#include "cluster/gpu_nodes.h"
#include "common.h"
#include "sched/queue/backlog.h"
#include "util/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CLUSTER,
    PARTITION,
    USER,
    TYPE,
    INFERRED,
    SAMPLES,
    MEAN_USED,
    MAX_USED,
    MEAN_AVAILABLE,
    MAX_TOTAL,
    TREND,
    USED_PCT,
    MEAN_UNAVAILABLE,
    MEAN_WAITING,
    MEAN_LIMITED,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] =
        GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition", .not_in = GPUSTAT_MODE_USER),
    [USER] = GPUSTAT_NAME_COLUMN("user", "USER", "the user (with --by user)",
                                 .modes = GPUSTAT_MODE_USER),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [SAMPLES] = GPUSTAT_COLUMN("samples", "SAMPLES", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                               "samples behind the row", .metric = "samples"),
    [MEAN_USED] = GPUSTAT_COLUMN("mean_used", "MEAN", GPUSTAT_REAL, GPUSTAT_SHOWN,
                                 "GPUs in use, weighted by time", .metric = "mean_gpus_used"),
    [MAX_USED] = GPUSTAT_COLUMN("max_used", "PEAK", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                "the most GPUs in use in one sample", .metric = "max_gpus_used"),
    [MEAN_AVAILABLE] =
        GPUSTAT_COLUMN("mean_available", "MEAN_AVAIL", GPUSTAT_REAL, GPUSTAT_IF_ANY,
                       "GPUs available, weighted by time", .metric = "mean_gpus_available"),
    [MAX_TOTAL] = GPUSTAT_COLUMN("max_total", "TOTAL", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                                 "the most GPUs that there were", .metric = "max_gpus"),
    [TREND] = GPUSTAT_COLUMN("trend", "TREND", GPUSTAT_SERIES, GPUSTAT_SHOWN,
                             "mean use in 36 equal steps; unknown in a gap"),
    [USED_PCT] = GPUSTAT_COLUMN("used_pct", "USED%", GPUSTAT_REAL, GPUSTAT_IF_ANY,
                                "the mean use as a share of the capacity of the time",
                                .metric = "used_ratio", .scale = 0.01),
    [MEAN_UNAVAILABLE] = GPUSTAT_COLUMN(
        "mean_unavailable", "MEAN_UNAVAIL", GPUSTAT_REAL, GPUSTAT_IF_ANY,
        "idle GPUs that were down, reserved or stranded", .metric = "mean_gpus_unavailable"),
    [MEAN_WAITING] = GPUSTAT_COLUMN("mean_waiting_gpus", "WAITING", GPUSTAT_REAL, GPUSTAT_IF_ANY,
                                    "GPUs asked for by jobs that only need room",
                                    .metric = "mean_gpus_waiting", .not_in = GPUSTAT_MODE_USER),
    [MEAN_LIMITED] = GPUSTAT_COLUMN("mean_limited_gpus", "LIMITED", GPUSTAT_REAL, GPUSTAT_IF_ANY,
                                    "GPUs asked for by jobs that a limit holds back",
                                    .metric = "mean_gpus_limited", .not_in = GPUSTAT_MODE_USER),
};

static const struct gpustat_view view = {
    .name = "history",
    .title = "GPU history",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "history",
    .total_metrics = "cluster_history",
};

static void add_row(struct gpustat_report *report, const struct gpustat_history *history,
                    struct gpustat_log_track line)
{
    const struct gpustat_timeline *timeline = line.timeline;
    const struct gpustat_track *track = line.track;
    bool by_user = history->query->by == GPUSTAT_BY_USER;
    struct gpustat_cell *row =
        gpustat_add_row(report, track->name ? &report->rows : &report->totals);

    /* A user who is not in a sample held nothing; a partition that is not was not there. */
    double weight = by_user || !track->samples ? timeline->weight : track->weight;
    double demand_weight = track->samples ? track->demand_weight : timeline->demand_weight;
    if (by_user) {
        row[USER] = gpustat_text(track->name);
        row[SAMPLES] = gpustat_integer(timeline->samples);
    } else {
        row[PARTITION] = gpustat_text(track->name);
        row[SAMPLES] = gpustat_integer(track->samples);
        row[MEAN_AVAILABLE] = gpustat_real(track->available / weight, 2);
        row[MAX_TOTAL] = gpustat_integer(track->max_total);
        row[USED_PCT] = gpustat_real(100 * track->used / track->total, 1);
        row[MEAN_UNAVAILABLE] =
            gpustat_real(fmax(0, track->total - track->used - track->available) / weight, 2);
        row[MEAN_WAITING] = gpustat_real(track->waiting / demand_weight, 2);
        row[MEAN_LIMITED] = gpustat_real(track->limited / demand_weight, 2);
    }
    if (!track->samples && strcmp(track->type, GPUSTAT_ANY_TYPE) == 0)
        gpustat_note(report, GPUSTAT_ANY_TYPE ": the demand of jobs that name no type");

    row[CLUSTER] = gpustat_text(timeline->cluster);
    row[TYPE] = gpustat_text(track->type);
    row[INFERRED] = gpustat_inferred_cell(report, track->inferred);
    row[MEAN_USED] = gpustat_real(track->used / weight, 2);
    row[MAX_USED] = gpustat_integer(track->max_used);
    row[TREND] = gpustat_series_of_track(history, line);
}

/* All the names in the log. */
struct contents {
    struct gpustat_list clusters;
    struct gpustat_list names; /* of partitions, or of users */
    struct gpustat_type_names types;
};

static struct contents list_contents(const struct gpustat_history *history)
{
    struct gpustat_pool *pool = history->pool;
    struct contents contents = {0};
    struct gpustat_map seen = {0};

    for (size_t c = 0; c < history->timelines.count; c++) {
        const struct gpustat_timeline *timeline = history->timelines.items[c];
        gpustat_list_add(pool, &contents.clusters, timeline->cluster);

        for (size_t t = 0; t < timeline->tracks.count; t++) {
            const struct gpustat_track *track = timeline->tracks.items[t];
            gpustat_offer_type(pool, &contents.types, track->type, track->inferred);
            if (track->name && gpustat_set_add(pool, &seen, track->name))
                gpustat_list_add(pool, &contents.names, track->name);
        }
    }
    return contents;
}

/* Checks the query's names against those in the log, and lists the types that it means. */
static int check_names(const struct gpustat_history *history, struct gpustat_list *types,
                       struct gpustat_list *warnings, struct gpustat_error *error)
{
    const struct gpustat_query *query = history->query;
    struct gpustat_pool *pool = history->pool;
    struct contents contents = list_contents(history);

    if (gpustat_check_names(pool, "cluster", gpustat_cluster_filter(query), &contents.clusters,
                            error) < 0)
        return -1;

    /* A period without samples has no other names to check against. */
    if (!history->latest_ms)
        return 0;

    bool by_user = query->by == GPUSTAT_BY_USER;
    if (by_user && gpustat_check_users(pool, query, &contents.names, error) < 0)
        return -1;
    if (!by_user &&
        gpustat_check_names(pool, "partition", &query->partitions, &contents.names, error) < 0)
        return -1;
    return gpustat_match_types(pool, query, &contents.types, types, warnings, error);
}

/* The totals, and then the largest. A user has only use. */
static int compare_lines(const void *first, const void *second)
{
    const struct gpustat_track *a = ((const struct gpustat_log_track *)first)->track;
    const struct gpustat_track *b = ((const struct gpustat_log_track *)second)->track;

    const int orders[] = {gpustat_order(a->name != NULL, b->name != NULL),
                          gpustat_order(b->max_total, a->max_total),
                          gpustat_order((int64_t)b->used, (int64_t)a->used)};
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders));
}

static struct gpustat_log_tracks add_rows(const struct gpustat_history *history,
                                          const struct gpustat_list *types,
                                          struct gpustat_report *report)
{
    const struct gpustat_query *query = history->query;
    bool by_user = query->by == GPUSTAT_BY_USER;
    struct gpustat_map wanted_types = gpustat_set_of(report->pool, types);
    struct gpustat_map wanted_names =
        gpustat_set_of(report->pool, by_user ? &query->users : &query->partitions);
    struct gpustat_log_tracks lines = {0};

    for (size_t c = 0; c < history->timelines.count; c++) {
        const struct gpustat_timeline *timeline = history->timelines.items[c];
        if (timeline->samples)
            gpustat_list_add(report->pool, &report->clusters, timeline->cluster);

        /* The log's totals are of all partitions, so they go when -p picks some. */
        for (size_t t = 0; t < timeline->tracks.count; t++) {
            const struct gpustat_track *track = timeline->tracks.items[t];
            if (gpustat_set_admits(&wanted_types, track->type) &&
                gpustat_set_admits(&wanted_names, track->name))
                *GPUSTAT_APPEND(report->pool, lines.at, lines.count) =
                    (struct gpustat_log_track){timeline, track};
        }
    }

    if (lines.count > 1)
        qsort(lines.at, lines.count, sizeof *lines.at, compare_lines);
    for (size_t i = 0; i < lines.count; i++)
        add_row(report, history, lines.at[i]);
    return lines;
}

static void note_what_lacks(const struct gpustat_history *history, struct gpustat_report *report)
{
    for (size_t c = 0; c < history->timelines.count; c++) {
        const struct gpustat_timeline *timeline = history->timelines.items[c];
        if (!timeline->samples)
            continue;

        if (timeline->gap_count)
            gpustat_note(report, "%s", gpustat_gaps_in_words(history, timeline));
        if (timeline->demand_weight > 0 && timeline->demand_weight < timeline->weight)
            gpustat_note(report, "Demand is the mean of the %s%% of the log that tells it",
                         gpustat_amount_text(report->pool,
                                             100 * timeline->demand_weight / timeline->weight));
    }
}

/* For a trend of some length at 80 columns. */
static void choose_columns(const struct gpustat_log_tracks *lines, struct gpustat_report *report)
{
    bool has_waiting = false;
    bool has_limited = false;
    for (size_t i = 0; i < lines->count; i++) {
        has_waiting |= lines->at[i].track->waiting > 0;
        has_limited |= lines->at[i].track->limited > 0;
    }

    report->spare_columns = GPUSTAT_BIT(SAMPLES) | GPUSTAT_BIT(MEAN_UNAVAILABLE) |
                            GPUSTAT_BIT(has_waiting ? MEAN_AVAILABLE : MEAN_WAITING) |
                            (has_limited ? 0 : GPUSTAT_BIT(MEAN_LIMITED));
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_query *query = &plan->query;

    if (query->by == GPUSTAT_BY_USER && query->partitions.count)
        return gpustat_misuse(error, "the log does not split users by partition; leave -p out");
    if (query->by != GPUSTAT_BY_USER && query->users.count)
        return gpustat_misuse(error, "a filter on users needs --by user");
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    const struct gpustat_history *history = inputs->history;
    struct gpustat_list types = {0};
    gpustat_name_report(&view, history->query, report);
    if (check_names(history, &types, &report->warnings, error) < 0)
        return -1;

    if (!history->latest_ms) {
        gpustat_warn(report->pool, &report->warnings, "the log has no samples in that period");
        return 0;
    }

    report->time = history->latest_ms / 1000;
    report->since = history->since_ms / 1000;
    report->until = (history->until_ms + 999) / 1000;
    struct gpustat_log_tracks lines = add_rows(history, &types, report);
    choose_columns(&lines, report);
    note_what_lacks(history, report);

    bool by_user = history->query->by == GPUSTAT_BY_USER;
    if (gpustat_sort(report,
                     by_user ? "cluster,-mean_used,user,type"
                             : "cluster,partition,type,type_inferred",
                     error) < 0)
        return -1;

    if (lines.count)
        gpustat_chart_history(history, lines, report);
    gpustat_note(report, "From %s to %s",
                 gpustat_time_text(report->pool, report->since, GPUSTAT_LOCAL),
                 gpustat_time_text(report->pool, report->until, GPUSTAT_LOCAL));
    return 0;
}

const struct gpustat_view_entry gpustat_history_entry = {
    .view = &view,
    .help = "use and demand over time, from the log that record writes",
    .takes =
        GPUSTAT_OUTPUT_SETTINGS GPUSTAT_PERIOD "log,by,partition,type,user,me,clusters,by-model",
    .required = "log",
    .by = "partition,user",
    .needs = GPUSTAT_NEEDS_LOG,
    .refine = refine,
    .build = build,
};
