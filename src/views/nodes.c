#include "common.h"

#include "gpustat/holdings.h"

#include <string.h>

enum {
    CLUSTER,
    NODE,
    ARCH,
    FEATURES,
    PARTITIONS,
    TYPE,
    COUNTS = TYPE + 2,
    CPUS_FREE = COUNTS + GPUSTAT_COUNT_WIDTH,
    MEM_FREE,
    STATE,
    AVAILABLE_UNTIL,
    USERS,
    REASON,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [NODE] = GPUSTAT_NAME_COLUMN("node", "NODE", "the node"),
    [ARCH] = GPUSTAT_COLUMN("arch", "ARCH", GPUSTAT_TEXT, GPUSTAT_SHOWN, "its CPU architecture"),
    [FEATURES] =
        GPUSTAT_COLUMN("features", "FEATURES", GPUSTAT_LIST, GPUSTAT_SHOWN, "its features, for -C"),
    [PARTITIONS] = GPUSTAT_COLUMN("partitions", "PARTITIONS", GPUSTAT_LIST, GPUSTAT_SHOWN,
                                  "the partitions that hold it"),
    [TYPE] = GPUSTAT_TYPE_COLUMNS,
    [COUNTS] = GPUSTAT_COUNT_COLUMNS,
    [CPUS_FREE] =
        GPUSTAT_COLUMN("cpus_free", "CPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                       "CPUs that no job or core reservation holds", .metric = "cpus_free"),
    [MEM_FREE] =
        GPUSTAT_COLUMN("mem_free_mib", "MEM", GPUSTAT_MIB, GPUSTAT_SHOWN,
                       "memory that no job holds", .metric = "memory_free_bytes", .scale = 1048576),
    [STATE] = GPUSTAT_COLUMN("state", "STATE", GPUSTAT_TEXT, 0, "the node's state in one word"),
    [AVAILABLE_UNTIL] = GPUSTAT_COLUMN("available_until", "UNTIL", GPUSTAT_TIME, GPUSTAT_IF_ANY,
                                       "when a reservation takes the available GPUs",
                                       .metric = "available_until_timestamp_seconds"),
    [USERS] = GPUSTAT_COLUMN("users", "USERS", GPUSTAT_LIST, GPUSTAT_SHOWN,
                             "who holds its GPUs (with --who)", .modes = GPUSTAT_MODE_WHO),
    [REASON] = GPUSTAT_COLUMN("reason", "WHY UNAVAILABLE", GPUSTAT_TEXT,
                              GPUSTAT_SHOWN | GPUSTAT_PROSE, "why its idle GPUs cannot be had"),
};

const struct gpustat_view gpustat_nodes_view = {
    "nodes", "GPU nodes", columns, GPUSTAT_COUNT(columns), "node", NULL,
};

struct context {
    struct gpustat_report *report;
    const struct gpustat_survey *survey;
    struct gpustat_holdings holdings;
    struct gpustat_map features; /* a comma list -> its cell's list */
};

static struct gpustat_cell features_cell(struct context *c, const char *text)
{
    const struct gpustat_list *known = gpustat_map_get(&c->features, gpustat_span_of(text));
    if (known)
        return (struct gpustat_cell){.known = true, .list = known};
    struct gpustat_list features = {0};
    gpustat_list_split(c->report->pool, &features, text);
    struct gpustat_cell cell = gpustat_list_cell(c->report, features);
    if (cell.known)
        gpustat_map_put(c->report->pool, &c->features, gpustat_span_of(text), cell.list);
    return cell;
}

static struct gpustat_cell partitions_cell(struct context *c, const struct gpustat_gpu_node *node)
{
    struct gpustat_list names = {0};
    for (size_t i = 0; i < node->partitions.count; i++)
        if (c->survey->visible[node->partitions.at[i]])
            gpustat_list_add(c->report->pool, &names,
                             c->survey->cluster->partitions[node->partitions.at[i]].name);
    return gpustat_list_cell(c->report, names);
}

static struct gpustat_list find_users(struct context *c, const struct gpustat_gpu_node *node,
                                      const struct gpustat_type *shown)
{
    const struct gpustat_holding *first = c->holdings.by_node[node - c->survey->nodes];
    struct gpustat_list users = {0};
    for (const struct gpustat_holding *h = first; h; h = h->next_on_node)
        if (h->stock->type->shown == shown)
            gpustat_list_add_once(c->report->pool, &users, h->job->user);
    gpustat_list_sort(&users);
    int64_t gpus = 0, shares = 0;
    for (size_t i = 0; c->holdings.incomplete && i < node->stock_count; i++)
        if (node->stocks[i].type->shown == shown && node->stocks[i].type->selected &&
            gpustat_unexplained(first, &node->stocks[i], &gpus, &shares))
            gpustat_list_add_once(c->report->pool, &users, GPUSTAT_HIDDEN);
    return users;
}

static bool is_booting(const struct gpustat_node *node)
{
    return node->flags && strcmp(gpustat_node_state(node), "powering_up") == 0;
}

static void add_node(struct context *c, const struct gpustat_gpu_node *node)
{
    const struct gpustat_survey *survey = c->survey;
    struct gpustat_report *report = c->report;
    struct gpustat_verdict verdict = gpustat_judge_best(survey, node, NULL);
    for (size_t i = 0; i < node->stock_count; i++) {
        struct gpustat_counts counts;
        if (!gpustat_count(survey, node, i, &verdict, &counts) ||
            (survey->query->only_available && counts.available == 0))
            continue;
        struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
        if (!row)
            return;
        const struct gpustat_type *type = node->stocks[i].type->shown;
        int64_t until = counts.available ? gpustat_next_reservation(survey, node) : 0;
        row[CLUSTER] = gpustat_text(survey->cluster->name);
        row[NODE] = gpustat_text(node->node->name);
        row[ARCH] = gpustat_text(node->node->arch);
        row[FEATURES] = features_cell(c, node->node->features);
        row[PARTITIONS] = partitions_cell(c, node);
        gpustat_set_type(report, &row[TYPE], type->name, type->inferred);
        gpustat_set_counts(&row[COUNTS], &counts);
        row[CPUS_FREE] = gpustat_integer(verdict.cpus_free);
        row[MEM_FREE] = gpustat_integer(verdict.mem_free_mib);
        row[STATE] = gpustat_text(gpustat_node_state(node->node));
        row[AVAILABLE_UNTIL] = gpustat_integer_if(until != 0, until);
        if (c->holdings.by_node)
            row[USERS] = gpustat_list_cell(report, find_users(c, node, type));
        if (node->unreadable)
            row[REASON] = gpustat_text("its GRES text cannot be read");
        else if (counts.total > counts.used + counts.available || verdict.standing == GPUSTAT_DOWN)
            row[REASON] = gpustat_text(gpustat_explain(report->pool, survey, node, &verdict));
        else if (is_booting(node->node))
            row[REASON] = gpustat_text("booting: its jobs start once it is up");
    }
}

int gpustat_nodes(const struct gpustat_state *state, const struct gpustat_query *query,
                  struct gpustat_report *report, struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    if (gpustat_begin_report(&gpustat_nodes_view, state, query, report, &surveys, error) < 0)
        return -1;
    for (size_t s = 0; s < surveys.count; s++) {
        struct context c = {.report = report, .survey = &surveys.at[s]};
        if (query->who &&
            gpustat_find_holdings(report->pool, c.survey, &c.holdings, &report->warnings) < 0)
            return gpustat_no_memory(error);
        for (size_t n = 0; n < c.survey->node_count; n++)
            if (c.survey->nodes[n].selected)
                add_node(&c, &c.survey->nodes[n]);
    }
    if (report->rows.count)
        gpustat_note(report, "CPUS and MEM are what is free on the node");
    else if (query->only_available)
        gpustat_note(report, "No GPU is available. See why: slurm-gpustat nodes");
    return gpustat_sort(report, "cluster,node,type", error);
}
