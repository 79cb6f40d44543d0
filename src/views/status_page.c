/* The page of `status`, from its rows and its sections. */
#include "history.h"
#include "output/charts.h"
#include "status.h"
#include "util/pool.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_OUTAGES 100
#define MOST_OPEN_ROWS 24
/* On a cluster with more groups of like nodes, further ones do not differ by their reasons. */
#define MOST_GROUPS_BY_REASON 300
/* A stranded node's reason has its own amounts, so only a small cluster shows it. */
#define FEW_NODES 200

static const struct gpustat_column queue_columns[] = {
    GPUSTAT_CLUSTER_COLUMN,
    GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    GPUSTAT_TYPE_COLUMN,
    GPUSTAT_COLUMN("waiting_jobs", "WAITING JOBS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                   "jobs that only need room"),
    GPUSTAT_COLUMN("waiting_gpus", "THEIR GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                   "GPUs that these ask for"),
    GPUSTAT_COLUMN("blocked_jobs", "BLOCKED JOBS", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                   "jobs that are held, dependent or over a limit"),
};

static const struct gpustat_view queue_view = {.name = "queue",
                                               .title = "The queue",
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
    [DOWN_GPUS] = GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                                 "their idle GPUs"),
    [DOWN_SINCE] = GPUSTAT_COLUMN("since", "SINCE", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_PROSE,
                                  "when the first got this reason"),
    [DOWN_REASON] = GPUSTAT_COLUMN("reason", "REASON", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_PROSE,
                                   "why they take no jobs"),
};

static const struct gpustat_view down_view = {
    .name = "down", .columns = down_columns, .column_count = GPUSTAT_COUNT(down_columns)};

/* Nodes that are down for one reason, since one day. */
struct outage {
    const char *cluster, *reason;
    struct gpustat_list nodes;
    int64_t gpus, since;
};

static void add_queue(struct gpustat_report *report, const struct gpustat_report *queue)
{
    struct gpustat_report *panel = gpustat_add_table(report, &queue_view);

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

    gpustat_last_block(report)->is_folded = panel->rows.count > MOST_OPEN_ROWS;
    if (panel->rows.count == 0)
        gpustat_note(panel, "No job waits for these GPUs.");
    else
        gpustat_note(panel, "Waiting jobs only need room. Blocked ones are held, dependent or over "
                            "a limit.");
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

    struct gpustat_buffer text = {0};
    gpustat_put_time(&text, since, GPUSTAT_LOCAL_MINUTE);
    gpustat_put(&text, " (");
    gpustat_put_age(&text, gpustat_max(0, report->time - since));
    gpustat_put(&text, ")");
    return gpustat_buffer_keep(&text, report->pool);
}

static int largest_first(const void *first, const void *second)
{
    const struct outage *a = *(void *const *)first;
    const struct outage *b = *(void *const *)second;

    const int orders[] = {gpustat_order(b->gpus, a->gpus),
                          gpustat_order((int64_t)b->nodes.count, (int64_t)a->nodes.count),
                          strverscmp(a->nodes.items[0], b->nodes.items[0])};
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders));
}

/* It is also the link near the top of the page. */
static const char *count_outages(struct gpustat_pool *pool, const struct gpustat_groups *outages)
{
    int64_t nodes = 0;
    int64_t gpus = 0;

    for (size_t i = 0; i < outages->count; i++) {
        const struct outage *outage = outages->items[i];
        nodes += (int64_t)outage->nodes.count;
        gpus += outage->gpus;
    }
    return gpustat_print(pool, "Down or draining: %" PRId64 " node%s, %" PRId64 " GPU%s", nodes,
                         gpustat_plural(nodes), gpus, gpustat_plural(gpus));
}

static void add_outages(struct gpustat_report *report, const struct gpustat_report *nodes)
{
    struct gpustat_groups outages = find_outages(nodes);
    if (outages.count == 0)
        return;

    struct gpustat_report *panel = gpustat_add_table(report, &down_view);
    gpustat_last_block(report)->title = count_outages(report->pool, &outages);
    qsort(outages.items, outages.count, sizeof(void *), largest_first);
    if (outages.count > MOST_OUTAGES)
        gpustat_note(panel, "%zu more are left out: slurm-gpustat nodes",
                     outages.count - MOST_OUTAGES);

    for (size_t i = 0; i < outages.count && i < MOST_OUTAGES; i++) {
        const struct outage *outage = outages.items[i];
        struct gpustat_cell *row = gpustat_add_row(panel, &panel->rows);

        row[DOWN_CLUSTER] = gpustat_text(outage->cluster);
        row[DOWN_NODES] = gpustat_list_cell(panel, outage->nodes);
        row[DOWN_GPUS] = gpustat_integer(outage->gpus);
        row[DOWN_SINCE] = gpustat_text(describe_since(report, outage->since));
        row[DOWN_REASON] = gpustat_text(outage->reason);
    }
}

/* The nodes of each type, by what their GPUs are doing. */
struct grouping {
    const struct gpustat_report *nodes;
    size_t state_columns[GPUSTAT_SHOWN_STATES];
    struct gpustat_map maps;   /* by their titles */
    struct gpustat_map groups; /* to the position in its map */
    struct gpustat_buffer key;
    bool has_stranded;
};

/* With --who, a name has its users. Blanks set one name off from the next. */
static const char *name_on_map(const struct gpustat_report *nodes, const struct gpustat_cell *row)
{
    const char *name = gpustat_text_in(nodes, row, "node");
    struct gpustat_cell users = gpustat_report_cell(nodes, row, "users");

    if (!users.known || users.list->count == 0)
        return name;
    return gpustat_print(nodes->pool, "%s(%s)", name,
                         gpustat_list_join(nodes->pool, users.list, ","));
}

static void map_node(struct grouping *grouping, const struct gpustat_cell *row)
{
    const struct gpustat_report *nodes = grouping->nodes;
    struct gpustat_pool *pool = nodes->pool;
    const char *label = gpustat_type_label(nodes, row);
    struct gpustat_node_map *map = gpustat_map_get(&grouping->maps, gpustat_span_of(label));
    if (!map)
        return;

    struct gpustat_like_nodes like = {0};
    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++)
        like.gpus[state] = row[grouping->state_columns[state]].integer;
    grouping->has_stranded |= like.gpus[GPUSTAT_SHOWN_STRANDED] > 0;
    if (grouping->groups.count < MOST_GROUPS_BY_REASON &&
        (nodes->rows.count <= FEW_NODES || !like.gpus[GPUSTAT_SHOWN_STRANDED]))
        like.remark = gpustat_text_in(nodes, row, "reason");

    gpustat_buffer_truncate(&grouping->key, 0);
    gpustat_put_key(&grouping->key, like.gpus, GPUSTAT_SHOWN_STATES,
                    (const char *const[]){label, like.remark}, 2);
    size_t *position = gpustat_map_get(&grouping->groups, gpustat_buffer_span(&grouping->key));
    if (!position) {
        position = gpustat_alloc(pool, 1, sizeof *position);
        *position = map->count;
        *GPUSTAT_APPEND(pool, map->groups, map->count) = like;
        gpustat_map_put(pool, &grouping->groups, gpustat_buffer_span(&grouping->key), position);
    }
    gpustat_list_add(pool, &map->groups[*position].names, name_on_map(nodes, row));
}

static int most_available_first(const void *first, const void *second)
{
    const struct gpustat_like_nodes *a = first;
    const struct gpustat_like_nodes *b = second;

    const int orders[] = {
        gpustat_order(b->gpus[GPUSTAT_SHOWN_AVAILABLE], a->gpus[GPUSTAT_SHOWN_AVAILABLE]),
        gpustat_order(a->gpus[GPUSTAT_SHOWN_DOWN], b->gpus[GPUSTAT_SHOWN_DOWN]),
        gpustat_order((int64_t)b->names.count, (int64_t)a->names.count),
        strverscmp(a->names.items[0], b->names.items[0]),
    };
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders));
}

static void add_maps(struct gpustat_report *report, const struct gpustat_report *nodes)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_block *block = gpustat_add_block(report, "Nodes");
    struct grouping grouping = {.nodes = nodes};
    block->is_folded = nodes->rows.count > FEW_NODES;

    for (size_t state = 0; state < GPUSTAT_SHOWN_STATES; state++)
        grouping.state_columns[state] = (size_t)gpustat_find_column(
            nodes->view, nodes->mode, gpustat_span_of(gpustat_gpu_state_keys[state]), NULL);

    block->map_count = report->rows.count;
    block->maps = gpustat_alloc(pool, block->map_count, sizeof *block->maps);
    for (size_t i = 0; i < block->map_count; i++) {
        block->maps[i].title = gpustat_type_label(report, report->rows.at[i]);
        gpustat_map_put(pool, &grouping.maps, gpustat_span_of(block->maps[i].title),
                        &block->maps[i]);
    }

    for (size_t i = 0; i < nodes->rows.count; i++)
        map_node(&grouping, nodes->rows.at[i]);
    for (struct gpustat_node_map *map = block->maps; map < block->maps + block->map_count; map++)
        if (map->count > 1)
            qsort(map->groups, map->count, sizeof *map->groups, most_available_first);

    if (grouping.has_stranded)
        gpustat_list_add(pool, &block->notes,
                         "A stranded GPU is idle, but no further job can start on its node.");
    gpustat_buffer_release(&grouping.key);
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
static void add_week(const struct gpustat_history *history, struct gpustat_report *report)
{
    const struct gpustat_query *query = history->query;
    struct gpustat_log_tracks lines = {0};

    for (size_t c = 0; c < history->timelines.count; c++) {
        const struct gpustat_timeline *timeline = history->timelines.items[c];

        for (size_t t = 0; t < timeline->tracks.count; t++) {
            const struct gpustat_track *track = timeline->tracks.items[t];
            bool is_wanted = track->name ? gpustat_list_has(&query->partitions, track->name)
                                         : !query->partitions.count;
            if (is_wanted && has_row_for(report, timeline->cluster, track->type))
                *GPUSTAT_APPEND(report->pool, lines.at, lines.count) =
                    (struct gpustat_log_track){timeline, track};
        }
    }

    bool has_fewer_nodes = query->nodes.count || query->constraint || query->gpu_mem_mib;
    gpustat_chart_tracks(history, lines,
                         has_fewer_nodes ? "The last week, on all nodes" : "The last week", report);
}

void gpustat_chart_status(const struct gpustat_inputs *inputs,
                          const struct gpustat_places_to_ask *places, struct gpustat_report *report)
{
    const struct gpustat_report *nodes = &report->sections[GPUSTAT_NODES_SECTION];

    gpustat_chart_places(places, report);
    report->charts->renews_itself = true;

    if (report->section_count > GPUSTAT_QUEUE_SECTION)
        add_queue(report, &report->sections[GPUSTAT_QUEUE_SECTION]);
    else
        gpustat_note(report->charts->blocks->table,
                     "The queue is not shown, so waits are unknown.");

    add_outages(report, nodes);
    add_maps(report, nodes);
    if (inputs->history)
        add_week(inputs->history, report);
}
