/* The page of `status`, from its rows and its sections. */
#include "output/charts.h"
#include "status.h"
#include "util/pool.h"
#include "util/units.h"

#include <inttypes.h>
#include <string.h>

#define RELOAD_SECONDS 60

static const struct gpustat_column queue_columns[] = {
    GPUSTAT_CLUSTER_COLUMN,
    GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    GPUSTAT_TYPE_COLUMN,
    GPUSTAT_COLUMN("waiting_jobs", "JOBS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                   "jobs that only need room"),
    GPUSTAT_COLUMN("waiting_gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                   "GPUs that these ask for"),
    GPUSTAT_COLUMN("blocked_jobs", "BLOCKED", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                   "jobs that are held, dependent or over a limit"),
};

static const struct gpustat_view queue_view = {.name = "queue",
                                               .title = "Waiting",
                                               .columns = queue_columns,
                                               .column_count = GPUSTAT_COUNT(queue_columns)};

enum {
    DOWN_CLUSTER,
    DOWN_NODES,
    DOWN_GPUS,
    DOWN_SINCE,
    DOWN_REASON
};

static const struct gpustat_column down_columns[] = {
    [DOWN_CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [DOWN_NODES] = GPUSTAT_COLUMN("nodes", "NODES", GPUSTAT_HOSTS, GPUSTAT_SHOWN, "the nodes"),
    [DOWN_GPUS] = GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN, "their idle GPUs"),
    [DOWN_SINCE] = GPUSTAT_COLUMN("since", "SINCE", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_PROSE,
                                  "when the first got this reason"),
    [DOWN_REASON] = GPUSTAT_COLUMN("reason", "REASON", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_PROSE,
                                   "why they take no jobs"),
};

static const struct gpustat_view down_view = {.name = "down",
                                              .title = "Down or draining",
                                              .columns = down_columns,
                                              .column_count = GPUSTAT_COUNT(down_columns)};

/* Nodes that are down for one reason, since one day. */
struct outage {
    const char *cluster, *reason;
    struct gpustat_list nodes;
    int64_t gpus, since;
};

static void add_tiles(struct gpustat_report *report)
{
    struct gpustat_charts *charts = report->charts;

    for (size_t i = 0; i < report->rows.count; i++) {
        const struct gpustat_cell *row = report->rows.at[i];
        struct gpustat_cell bar = gpustat_report_cell(report, row, "usage");
        struct gpustat_tile *tile = GPUSTAT_APPEND(report->pool, charts->tiles, charts->tile_count);

        *tile = (struct gpustat_tile){gpustat_type_label(report, row), "unknown", NULL, NULL};
        if (!bar.known)
            continue;

        tile->value = gpustat_print(report->pool, "%" PRId64 " of %" PRId64 " free",
                                    bar.bar->available, gpustat_number_in(report, row, "total"));
        tile->remark = gpustat_text_in(report, row, "free_until");
        tile->bar = bar.bar;
    }
}

static struct gpustat_report *add_panel(struct gpustat_report *report,
                                        const struct gpustat_view *view)
{
    struct gpustat_report *panel =
        GPUSTAT_APPEND(report->pool, report->charts->panels, report->charts->panel_count);

    *panel =
        (struct gpustat_report){.pool = report->pool, .view = view, .clusters = report->clusters};
    return panel;
}

static void add_queue(struct gpustat_report *report, const struct gpustat_report *queue)
{
    struct gpustat_report *panel = add_panel(report, &queue_view);

    for (size_t i = 0; i < queue->rows.count; i++) {
        const struct gpustat_cell *source = queue->rows.at[i];
        if (gpustat_number_in(queue, source, "waiting_jobs") +
                gpustat_number_in(queue, source, "blocked_jobs") ==
            0)
            continue;

        struct gpustat_cell *row = gpustat_add_row(panel, &panel->rows);
        for (size_t column = 0; column < GPUSTAT_COUNT(queue_columns); column++)
            row[column] = gpustat_report_cell(queue, source, queue_columns[column].key);
    }

    if (panel->rows.count == 0)
        gpustat_note(panel, "No job waits for a GPU.");
}

static struct gpustat_groups find_outages(const struct gpustat_report *nodes)
{
    struct gpustat_pool *pool = nodes->pool;
    struct gpustat_groups outages = {0};

    for (size_t i = 0; i < nodes->rows.count; i++) {
        const struct gpustat_cell *row = nodes->rows.at[i];
        int64_t gpus = gpustat_number_in(nodes, row, "down");
        int64_t since = gpustat_number_in(nodes, row, "down_since");
        if (!gpus && !since)
            continue;

        const char *time = gpustat_time_text(pool, since, GPUSTAT_LOCAL);
        const char *key[3] = {gpustat_text_in(nodes, row, "cluster"),
                              gpustat_text_in(nodes, row, "reason"),
                              gpustat_copy(pool, time, strcspn(time, "T"))};
        bool is_new = false;
        struct outage *outage = gpustat_group(pool, &outages, sizeof *outage, key, &is_new);
        if (is_new)
            *outage = (struct outage){.cluster = key[0], .reason = key[1], .since = since};

        /* A node has a row for each of its types. */
        const char *node = gpustat_text_in(nodes, row, "node");
        if (is_new || strcmp(outage->nodes.items[outage->nodes.count - 1], node) != 0)
            gpustat_list_add(pool, &outage->nodes, node);
        outage->gpus += gpus;
        outage->since = gpustat_min(outage->since, since);
    }
    return outages;
}

/* "2026-12-25 06:00 (3 days)" */
static const char *describe_since(const struct gpustat_report *report, int64_t since)
{
    if (!since)
        return "-";

    const char *time = gpustat_time_text(report->pool, since, GPUSTAT_LOCAL);
    struct gpustat_span clock = gpustat_span_of(time);
    struct gpustat_span day = clock;
    gpustat_span_next(&clock, 'T', &day);

    struct gpustat_buffer text = {0};
    gpustat_putf(&text, "%.*s %.*s (", GPUSTAT_SPAN_ARGS(day), GPUSTAT_SPAN_ARGS(clock));
    gpustat_put_age(&text, gpustat_max(0, report->time - since));
    gpustat_put(&text, ")");
    return gpustat_buffer_keep(&text, report->pool);
}

static void add_outages(struct gpustat_report *report, const struct gpustat_report *nodes)
{
    struct gpustat_groups outages = find_outages(nodes);
    struct gpustat_report *panel = outages.count ? add_panel(report, &down_view) : NULL;

    for (size_t i = 0; panel && i < outages.count; i++) {
        const struct outage *outage = outages.items[i];
        struct gpustat_cell *row = gpustat_add_row(panel, &panel->rows);

        row[DOWN_CLUSTER] = gpustat_text(outage->cluster);
        row[DOWN_NODES] = gpustat_list_cell(panel, outage->nodes);
        row[DOWN_GPUS] = gpustat_integer(outage->gpus);
        row[DOWN_SINCE] = gpustat_text(describe_since(report, outage->since));
        row[DOWN_REASON] = gpustat_text(outage->reason);
    }
}

static struct gpustat_mapped_node map_node(const struct gpustat_report *nodes,
                                           const struct gpustat_cell *row)
{
    struct gpustat_pool *pool = nodes->pool;
    struct gpustat_mapped_node node = {
        .name = gpustat_copy_of(pool, gpustat_text_in(nodes, row, "node")),
        .remark = gpustat_copy_if_any(pool, gpustat_text_in(nodes, row, "reason")),
    };
    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++)
        node.gpus[state] = gpustat_number_in(nodes, row, gpustat_gpu_state_keys[state]);

    struct gpustat_cell users = gpustat_report_cell(nodes, row, "users");
    if (users.known && users.list->count)
        node.name =
            gpustat_print(pool, "%s (%s)", node.name, gpustat_list_join(pool, users.list, ", "));
    return node;
}

/* In the order of the tiles. */
static void add_maps(struct gpustat_report *report, const struct gpustat_report *nodes)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_charts *charts = report->charts;
    struct gpustat_map by_label = {0};

    charts->maps = gpustat_alloc(pool, charts->tile_count, sizeof *charts->maps);
    for (size_t i = 0; i < charts->tile_count; i++) {
        charts->maps[charts->map_count++].title = charts->tiles[i].label;
        gpustat_map_put(pool, &by_label, gpustat_span_of(charts->tiles[i].label), &charts->maps[i]);
    }

    for (size_t i = 0; i < nodes->rows.count; i++) {
        const char *label = gpustat_type_label(nodes, nodes->rows.at[i]);
        struct gpustat_node_map *map = gpustat_map_get(&by_label, gpustat_span_of(label));
        if (map)
            *GPUSTAT_APPEND(pool, map->nodes, map->count) = map_node(nodes, nodes->rows.at[i]);
    }
}

static bool has_row_for(const struct gpustat_report *report, const char *cluster, const char *type)
{
    for (size_t i = 0; i < report->rows.count; i++)
        if (strcmp(gpustat_text_in(report, report->rows.at[i], "cluster"), cluster) == 0 &&
            strcmp(gpustat_text_in(report, report->rows.at[i], "type"), type) == 0)
            return true;
    return false;
}

/* Of the types that the page shows: the log's totals, or with -p those partitions. */
static void add_trends(const struct gpustat_history *history, struct gpustat_report *report)
{
    const struct gpustat_list *partitions = &history->query->partitions;

    for (size_t c = 0; c < history->timelines.count; c++) {
        const struct gpustat_timeline *timeline = history->timelines.items[c];

        for (size_t t = 0; t < timeline->tracks.count; t++) {
            const struct gpustat_track *track = timeline->tracks.items[t];
            bool is_wanted =
                track->name ? gpustat_list_has(partitions, track->name) : !partitions->count;
            if (is_wanted && has_row_for(report, timeline->cluster, track->type))
                gpustat_chart_track(history, timeline, track, report);
        }
    }
}

void gpustat_chart_status(const struct gpustat_inputs *inputs, struct gpustat_report *report)
{
    report->charts = gpustat_alloc(report->pool, 1, sizeof *report->charts);

    report->charts->reload_seconds = RELOAD_SECONDS;
    report->charts->tiles_title = "Free now";
    report->charts->trends_title = "The last week";
    if (inputs->query->nodes.count || inputs->query->constraint)
        report->charts->trends_title = "The last week, on all nodes";
    add_tiles(report);

    const struct gpustat_report *nodes = &report->sections[GPUSTAT_NODES_SECTION];
    if (report->section_count > GPUSTAT_QUEUE_SECTION)
        add_queue(report, &report->sections[GPUSTAT_QUEUE_SECTION]);
    add_outages(report, nodes);
    add_maps(report, nodes);

    if (inputs->history)
        add_trends(inputs->history, report);
}
