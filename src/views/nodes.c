/* nodes: GPUs by node and type, and why idle ones cannot be had. */
#include "cluster/allocs.h"
#include "cluster/lookup.h"
#include "common.h"
#include "counts.h"

#include <string.h>

enum {
    CLUSTER,
    NODE,
    ARCH,
    FEATURES,
    PARTITIONS,
    TYPE,
    INFERRED,
    GPUSTAT_COUNT_NAMES,
    CPUS_FREE,
    MEM_FREE,
    STATE,
    AVAILABLE_UNTIL,
    USERS,
    REASON,
    GPU_MEM,
    STRANDED_BY,
    STRANDING_USERS,
    DOWN_SINCE,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [NODE] = GPUSTAT_NAME_COLUMN("node", "NODE", "the node"),
    [ARCH] = GPUSTAT_COLUMN("arch", "ARCH", GPUSTAT_TEXT, GPUSTAT_SHOWN, "its CPU architecture"),
    [FEATURES] =
        GPUSTAT_COLUMN("features", "FEATURES", GPUSTAT_LIST, GPUSTAT_SHOWN, "its features, for -C"),
    [PARTITIONS] = GPUSTAT_COLUMN("partitions", "PARTITIONS", GPUSTAT_LIST, GPUSTAT_SHOWN,
                                  "the partitions that hold it"),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    GPUSTAT_COUNT_COLUMNS,
    [CPUS_FREE] =
        GPUSTAT_COLUMN("cpus_free", "CPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                       "CPUs that no job or core reservation holds", .metric = "cpus_free"),
    [MEM_FREE] =
        GPUSTAT_COLUMN("mem_free_mib", "MEM", GPUSTAT_MIB, GPUSTAT_SHOWN,
                       "memory that no job holds", .metric = "memory_free_bytes", .scale = 1048576),
    [STATE] = GPUSTAT_COLUMN("state", "STATE", GPUSTAT_TEXT, 0, "the node's state in one word"),
    [AVAILABLE_UNTIL] =
        GPUSTAT_COLUMN("available_until", "UNTIL", GPUSTAT_TIME, GPUSTAT_IF_ANY | GPUSTAT_FROM_PLAN,
                       "when a reservation or a planned job takes the node",
                       .metric = "available_until_timestamp_seconds"),
    [USERS] = GPUSTAT_COLUMN("users", "USERS", GPUSTAT_LIST, GPUSTAT_SHOWN,
                             "who holds its GPUs (with --who)", .modes = GPUSTAT_MODE_WHO),
    [REASON] = GPUSTAT_COLUMN("reason", "WHY UNAVAILABLE", GPUSTAT_TEXT,
                              GPUSTAT_SHOWN | GPUSTAT_PROSE, "why its idle GPUs cannot be had"),
    [GPU_MEM] = GPUSTAT_GPU_MEM_COLUMN(0),
    [STRANDED_BY] = GPUSTAT_COLUMN("stranded_by", "STRANDED BY", GPUSTAT_LIST, GPUSTAT_IF_ANY,
                                   "the jobs that strand its idle GPUs (with --who)",
                                   .modes = GPUSTAT_MODE_WHO),
    [STRANDING_USERS] =
        GPUSTAT_COLUMN("stranding_users", "OF USERS", GPUSTAT_LIST, GPUSTAT_IF_ANY,
                       "whose jobs those are (with --who)", .modes = GPUSTAT_MODE_WHO),
    [DOWN_SINCE] = GPUSTAT_COLUMN("down_since", "SINCE", GPUSTAT_TIME, 0,
                                  "when a node that takes no jobs got its reason"),
};

static const struct gpustat_count_columns count_columns = {GPUSTAT_COUNT_NAMES};

static const struct gpustat_view view = {
    .name = "nodes",
    .title = "GPU nodes",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "node",
};

/* For the rows of one cluster. */
struct lister {
    struct gpustat_report *report;
    const struct gpustat_survey *survey;
    struct gpustat_map feature_lists; /* a comma list -> its cell's list */

    /* With --who. */
    struct gpustat_holdings holdings;
    const struct gpustat_tenancy **tenancies;
    struct gpustat_map partitions;
};

/* Thousands of nodes share a few lists of features. */
static struct gpustat_cell features_cell(struct lister *lister, const char *text)
{
    struct gpustat_pool *pool = lister->report->pool;
    const struct gpustat_list *known =
        gpustat_map_get(&lister->feature_lists, gpustat_span_of(text));
    if (known)
        return (struct gpustat_cell){.known = true, .list = known};

    struct gpustat_list features = {0};
    gpustat_list_split(pool, &features, text);

    struct gpustat_cell cell = gpustat_list_cell(lister->report, features);
    if (cell.known)
        gpustat_map_put(pool, &lister->feature_lists, gpustat_span_of(text), cell.list);
    return cell;
}

static struct gpustat_cell partitions_cell(struct lister *lister,
                                           const struct gpustat_gpu_node *node)
{
    const struct gpustat_survey *survey = lister->survey;
    struct gpustat_list names = {0};

    for (size_t i = 0; i < node->partitions.count; i++) {
        size_t p = node->partitions.at[i];
        if (survey->visible[p])
            gpustat_list_add(lister->report->pool, &names, survey->cluster->partitions[p].name);
    }
    return gpustat_list_cell(lister->report, names);
}

static bool has_hidden_jobs(const struct gpustat_gpu_node *node, const struct gpustat_type *shown,
                            const struct gpustat_holding *first_on_node)
{
    for (size_t i = 0; i < node->stock_count; i++) {
        const struct gpustat_stock *stock = &node->stocks[i];
        if (stock->type->shown == shown && gpustat_is_chosen(stock) &&
            gpustat_unexplained(first_on_node, stock, &(int64_t){0}, &(int64_t){0}))
            return true;
    }
    return false;
}

static struct gpustat_cell users_cell(struct lister *lister, const struct gpustat_gpu_node *node,
                                      const struct gpustat_type *shown)
{
    struct gpustat_pool *pool = lister->report->pool;
    const struct gpustat_holding *first = lister->holdings.by_node[node - lister->survey->nodes];
    struct gpustat_list users = {0};

    for (const struct gpustat_holding *held = first; held; held = held->next_on_node)
        if (held->stock->type->shown == shown)
            gpustat_list_add_once(pool, &users, held->job->user);
    gpustat_list_sort(&users);

    if (lister->holdings.incomplete && has_hidden_jobs(node, shown, first))
        gpustat_list_add_once(pool, &users, GPUSTAT_HIDDEN);
    return gpustat_list_cell(lister->report, users);
}

static bool is_visible(const struct lister *lister, const struct gpustat_job *job)
{
    const struct gpustat_partition *partition = gpustat_partition_of(&lister->partitions, job);
    return !partition || lister->survey->visible[partition - lister->survey->cluster->partitions];
}

/* `cause` is GPUSTAT_NO_CAUSE where nothing is stranded. */
static void set_stranders(struct lister *lister, struct gpustat_cell *row,
                          const struct gpustat_gpu_node *node, enum gpustat_cause cause)
{
    struct gpustat_pool *pool = lister->report->pool;
    size_t id = (size_t)(node->node - lister->survey->cluster->nodes);
    struct gpustat_list jobs = {0};
    struct gpustat_list users = {0};

    for (const struct gpustat_tenancy *at = lister->tenancies[id]; at; at = at->next) {
        if (!gpustat_strands(at, node, cause) || !is_visible(lister, at->job))
            continue;
        gpustat_list_add(pool, &jobs, gpustat_job_name(pool, at->job));
        gpustat_list_add_once(pool, &users, at->job->user);
    }

    bool has_culprit = cause != GPUSTAT_NO_CAUSE && cause != GPUSTAT_CAUSE_COMPLETING;
    if (has_culprit && jobs.count == 0 && lister->holdings.incomplete) {
        gpustat_list_add(pool, &jobs, GPUSTAT_HIDDEN);
        gpustat_list_add(pool, &users, GPUSTAT_HIDDEN);
    }

    row[STRANDED_BY] = gpustat_list_cell(lister->report, jobs);
    row[STRANDING_USERS] = gpustat_list_cell(lister->report, users);
}

static int find_jobs(struct lister *lister)
{
    struct gpustat_report *report = lister->report;
    const struct gpustat_cluster *cluster = lister->survey->cluster;

    lister->tenancies = gpustat_find_tenancies(report->pool, cluster);
    lister->partitions = gpustat_index_partitions(report->pool, cluster);
    return gpustat_find_holdings(report->pool, lister->survey, &lister->holdings,
                                 &report->warnings);
}

/* NULL if nothing needs explaining. */
static const char *reason_for(struct lister *lister, const struct gpustat_gpu_node *node,
                              const struct gpustat_verdict *verdict,
                              const struct gpustat_counts *counts)
{
    if (node->unreadable)
        return "its GRES text cannot be read";

    /* A node that is draining gets its reason also while all its GPUs are in use. */
    if (gpustat_unavailable(counts) || verdict->standing == GPUSTAT_DOWN)
        return gpustat_explain(lister->report->pool, lister->survey, node, verdict);

    if (node->node->flags && strcmp(gpustat_node_state(node->node), "powering_up") == 0)
        return "booting: its jobs start once it is up";
    return NULL;
}

static void add_row(struct lister *lister, const struct gpustat_gpu_node *node,
                    const struct gpustat_type *type, const struct gpustat_verdict *verdict,
                    const struct gpustat_counts *counts)
{
    const struct gpustat_survey *survey = lister->survey;
    struct gpustat_report *report = lister->report;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
    if (!row)
        return;

    row[CLUSTER] = gpustat_text(survey->cluster->name);
    row[NODE] = gpustat_text(node->node->name);
    row[ARCH] = gpustat_text(node->node->arch);
    row[FEATURES] = features_cell(lister, node->node->features);
    row[PARTITIONS] = partitions_cell(lister, node);
    row[TYPE] = gpustat_text(type->name);
    row[INFERRED] = gpustat_inferred_cell(report, type->inferred);

    gpustat_set_counts(row, &count_columns, counts);
    row[GPU_MEM] = gpustat_memory_cell(counts->gpu_mem_mib);
    row[CPUS_FREE] = gpustat_integer(verdict->cpus_free);
    row[MEM_FREE] = gpustat_integer(verdict->mem_free_mib);
    row[STATE] = gpustat_text(gpustat_node_state(node->node));
    row[REASON] = gpustat_text(reason_for(lister, node, verdict, counts));

    if (verdict->cause == GPUSTAT_CAUSE_NODE_STATE)
        row[DOWN_SINCE] = gpustat_time_cell(node->node->reason_time);
    if (counts->available)
        row[AVAILABLE_UNTIL] = gpustat_time_cell(gpustat_free_until(survey, node));
    if (lister->tenancies) {
        row[USERS] = users_cell(lister, node, type);
        set_stranders(lister, row, node, counts->stranded ? verdict->cause : GPUSTAT_NO_CAUSE);
    }
}

static void add_node(struct lister *lister, const struct gpustat_gpu_node *node)
{
    const struct gpustat_survey *survey = lister->survey;
    struct gpustat_verdict verdict = gpustat_judge_best(survey, node, NULL);

    for (size_t i = 0; i < node->stock_count; i++) {
        struct gpustat_counts counts;
        if (!gpustat_count(survey, node, i, &verdict, &counts))
            continue;

        if (counts.available || !survey->query->only_available)
            add_row(lister, node, node->stocks[i].type->shown, &verdict, &counts);
    }
}

static int refine(struct gpustat_plan *plan, struct gpustat_error *error)
{
    (void)error;
    if (plan->query.who)
        plan->needs |= GPUSTAT_NEEDS_JOBS;
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &surveys, error) < 0)
        return -1;

    for (size_t s = 0; s < surveys.count; s++) {
        const struct gpustat_survey *survey = &surveys.at[s];
        struct lister lister = {.report = report, .survey = survey};
        if (inputs->query->who && find_jobs(&lister) < 0)
            return gpustat_no_memory(error);

        for (size_t n = 0; n < survey->node_count; n++)
            if (survey->nodes[n].selected)
                add_node(&lister, &survey->nodes[n]);
    }

    if (report->rows.count)
        gpustat_note(report, "CPUS and MEM are what is free on the node");
    else if (inputs->query->only_available)
        gpustat_note(report, "No GPU is available. See why: slurm-gpustat nodes");
    return gpustat_sort(report, "cluster,node,type", error);
}

const struct gpustat_view_entry gpustat_nodes_entry = {
    .view = &view,
    .help = "GPUs by node, and why idle ones cannot be had",
    .takes = GPUSTAT_STATE_SETTINGS GPUSTAT_THRESHOLDS "available,who,public",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_WINDOWS,
    .names_reservations = true,
    .refine = refine,
    .build = build,
};
