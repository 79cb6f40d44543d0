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
    const struct gpustat_gpu_nodes *gpu_nodes;
    struct gpustat_map feature_lists; /* a comma list -> its cell's list */

    /* With --who. */
    struct gpustat_gres_allocs gres_allocs;
    const struct gpustat_job_alloc **job_allocs;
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
    gpustat_map_put(pool, &lister->feature_lists, gpustat_span_of(text), cell.list);
    return cell;
}

static struct gpustat_cell partitions_cell(struct lister *lister,
                                           const struct gpustat_gpu_node *node)
{
    const struct gpustat_gpu_nodes *gpu_nodes = lister->gpu_nodes;
    struct gpustat_list names = {0};

    for (size_t i = 0; i < node->partitions.count; i++) {
        size_t p = node->partitions.at[i];
        if (gpu_nodes->visible[p])
            gpustat_list_add(lister->report->pool, &names, gpu_nodes->cluster->partitions[p].name);
    }
    return gpustat_list_cell(lister->report, names);
}

static bool has_hidden_jobs(const struct gpustat_gpu_node *node, const struct gpustat_type *shown,
                            const struct gpustat_gres_alloc *first_on_node)
{
    for (size_t i = 0; i < node->gres_count; i++) {
        const struct gpustat_node_gres *node_gres = &node->gres_list[i];
        if (node_gres->type->shown == shown && gpustat_is_chosen(node_gres) &&
            gpustat_unexplained(first_on_node, node_gres, &(int64_t){0}, &(int64_t){0}))
            return true;
    }
    return false;
}

static struct gpustat_cell users_cell(struct lister *lister, const struct gpustat_gpu_node *node,
                                      const struct gpustat_type *shown)
{
    struct gpustat_pool *pool = lister->report->pool;
    const struct gpustat_gres_alloc *first =
        lister->gres_allocs.by_node[node - lister->gpu_nodes->nodes];
    struct gpustat_list users = {0};

    for (const struct gpustat_gres_alloc *held = first; held; held = held->next_on_node)
        if (held->node_gres->type->shown == shown)
            gpustat_list_add_once(pool, &users, held->job->user);
    gpustat_list_sort(&users);

    if (lister->gres_allocs.incomplete && has_hidden_jobs(node, shown, first))
        gpustat_list_add_once(pool, &users, GPUSTAT_HIDDEN);
    return gpustat_list_cell(lister->report, users);
}

static bool is_visible(const struct lister *lister, const struct gpustat_job *job)
{
    const struct gpustat_partition *partition = gpustat_partition_of(&lister->partitions, job);
    return !partition ||
           lister->gpu_nodes->visible[partition - lister->gpu_nodes->cluster->partitions];
}

/* `cause` is GPUSTAT_NO_CAUSE where nothing is stranded. */
static void set_stranders(struct lister *lister, struct gpustat_cell *row,
                          const struct gpustat_gpu_node *node, enum gpustat_cause cause)
{
    struct gpustat_pool *pool = lister->report->pool;
    size_t id = (size_t)(node->node - lister->gpu_nodes->cluster->nodes);
    struct gpustat_list jobs = {0};
    struct gpustat_list users = {0};

    for (const struct gpustat_job_alloc *at = lister->job_allocs[id]; at; at = at->next) {
        if (!gpustat_strands(at, node, cause) || !is_visible(lister, at->job))
            continue;
        gpustat_list_add(pool, &jobs, gpustat_job_name(pool, at->job));
        gpustat_list_add_once(pool, &users, at->job->user);
    }

    bool has_culprit = cause != GPUSTAT_NO_CAUSE && cause != GPUSTAT_CAUSE_COMPLETING;
    if (has_culprit && jobs.count == 0 && lister->gres_allocs.incomplete) {
        gpustat_list_add(pool, &jobs, GPUSTAT_HIDDEN);
        gpustat_list_add(pool, &users, GPUSTAT_HIDDEN);
    }

    row[STRANDED_BY] = gpustat_list_cell(lister->report, jobs);
    row[STRANDING_USERS] = gpustat_list_cell(lister->report, users);
}

static void find_jobs(struct lister *lister)
{
    struct gpustat_report *report = lister->report;
    const struct gpustat_cluster *cluster = lister->gpu_nodes->cluster;

    lister->job_allocs = gpustat_find_job_allocs(report->pool, cluster);
    lister->partitions = gpustat_index_partitions(report->pool, cluster);
    gpustat_find_gres_allocs(report->pool, lister->gpu_nodes, &lister->gres_allocs,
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
    if (gpustat_unavailable(counts) || verdict->gpu_state == GPUSTAT_DOWN)
        return gpustat_explain(lister->report->pool, lister->gpu_nodes, node, verdict);

    if (node->node->flags && strcmp(gpustat_node_state(node->node), "powering_up") == 0)
        return "booting: its jobs start once it is up";
    return NULL;
}

static void add_row(struct lister *lister, const struct gpustat_gpu_node *node,
                    const struct gpustat_type *type, const struct gpustat_verdict *verdict,
                    const struct gpustat_counts *counts)
{
    const struct gpustat_gpu_nodes *gpu_nodes = lister->gpu_nodes;
    struct gpustat_report *report = lister->report;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

    row[CLUSTER] = gpustat_text(gpu_nodes->cluster->name);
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
        row[AVAILABLE_UNTIL] = gpustat_time_cell(gpustat_free_until(gpu_nodes, node));
    if (lister->job_allocs) {
        row[USERS] = users_cell(lister, node, type);
        set_stranders(lister, row, node, counts->stranded ? verdict->cause : GPUSTAT_NO_CAUSE);
    }
}

static void add_node(struct lister *lister, const struct gpustat_gpu_node *node)
{
    const struct gpustat_gpu_nodes *gpu_nodes = lister->gpu_nodes;
    struct gpustat_verdict verdict = gpustat_judge_best(gpu_nodes, node, NULL);

    for (size_t i = 0; i < node->gres_count; i++) {
        struct gpustat_counts counts;
        if (!gpustat_count(gpu_nodes, node, i, &verdict, &counts))
            continue;

        if (counts.available || !gpu_nodes->query->only_available)
            add_row(lister, node, node->gres_list[i].type->shown, &verdict, &counts);
    }
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    (void)error;
    if (plan->query.who)
        plan->needs |= GPUSTAT_NEEDS_JOBS;
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &clusters, error) < 0)
        return -1;

    for (size_t s = 0; s < clusters.count; s++) {
        const struct gpustat_gpu_nodes *gpu_nodes = &clusters.at[s];
        struct lister lister = {.report = report, .gpu_nodes = gpu_nodes};
        if (inputs->query->who)
            find_jobs(&lister);

        for (size_t n = 0; n < gpu_nodes->node_count; n++)
            if (gpu_nodes->nodes[n].selected)
                add_node(&lister, &gpu_nodes->nodes[n]);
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
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_MAX_TIME,
    .names_reservations = true,
    .refine = refine,
    .build = build,
};
