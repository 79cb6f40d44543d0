/* summary: GPUs by partition and type. */
#include "cluster/count.h"
#include "common.h"
#include "counts.h"
#include "util/text.h"

#include <inttypes.h>

enum {
    CLUSTER,
    PARTITION,
    IS_DEFAULT,
    TYPE,
    INFERRED,
    GPUSTAT_COUNT_NAMES,
    NODES,
    UNKNOWN_NODES,
    MAX_PER_NODE,
    USAGE,
    GPU_MEM,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [IS_DEFAULT] = GPUSTAT_DEFAULT_COLUMN,
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    GPUSTAT_COUNT_COLUMNS,
    [NODES] = GPUSTAT_COLUMN("nodes", "NODES", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                             "nodes with GPUs of this type", .metric = "nodes"),
    [UNKNOWN_NODES] = GPUSTAT_COLUMN("unknown_nodes", "UNKNOWN", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                                     "nodes left out because their GRES could not be read",
                                     .metric = "unknown_nodes"),
    [MAX_PER_NODE] =
        GPUSTAT_COLUMN("max_per_node", "MAX/NODE", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                       "the most GPUs available on one node", .metric = "max_gpus_per_node"),
    [USAGE] = GPUSTAT_COLUMN("usage", "USAGE", GPUSTAT_BAR, GPUSTAT_SHOWN,
                             "used, unavailable and available as a bar"),
    [GPU_MEM] = GPUSTAT_GPU_MEM_COLUMN(0),
};

static const struct gpustat_count_columns count_columns = {GPUSTAT_COUNT_NAMES};

static const struct gpustat_view view = {
    .name = "summary",
    .title = "GPU availability",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "partition",
    .total_metrics = "cluster",
};

/* Without a partition, a total. */
static void add_row(struct gpustat_report *report, const struct gpustat_gpu_nodes *gpu_nodes,
                    const struct gpustat_partition *partition, const struct gpustat_type *type,
                    const struct gpustat_counts *counts)
{
    if (counts->nodes + counts->unknown_nodes == 0)
        return;

    struct gpustat_cell *row = gpustat_add_row(report, partition ? &report->rows : &report->totals);
    struct gpustat_bar *bar = gpustat_alloc(report->pool, 1, sizeof *bar);

    row[CLUSTER] = gpustat_text(gpu_nodes->cluster->name);
    row[TYPE] = gpustat_text(type->name);
    row[INFERRED] = gpustat_inferred_cell(report, type->inferred);
    if (partition) {
        row[PARTITION] = gpustat_text(partition->name);
        row[IS_DEFAULT] = gpustat_default_cell(partition);
    }

    gpustat_set_counts(row, &count_columns, counts);
    row[GPU_MEM] = gpustat_memory_cell(counts->gpu_mem_mib);
    row[NODES] = gpustat_integer(counts->nodes);
    row[UNKNOWN_NODES] = gpustat_integer(counts->unknown_nodes);
    row[MAX_PER_NODE] = gpustat_integer_if(counts->nodes > 0, counts->max_per_node);

    bar->used = counts->used;
    bar->unavailable = gpustat_unavailable(counts);
    bar->available = counts->available;
    row[USAGE] = (struct gpustat_cell){.known = counts->nodes > 0, .bar = bar};
}

/* What the footer sums up. */
struct remarks {
    struct gpustat_counts all;
    int64_t reserved_later, first_reservation;
    int64_t outside_partitions;
    bool lacks_plan;
};

static void remark_on(const struct gpustat_gpu_nodes *gpu_nodes,
                      const struct gpustat_gpu_node *node, struct remarks *remarks)
{
    int64_t reserved_from = gpustat_next_reservation(gpu_nodes, node);
    bool is_outside = node->partitions.count == 0;
    if (!reserved_from && !is_outside)
        return;

    struct gpustat_verdict verdict = gpustat_judge_best(gpu_nodes, node, NULL);
    for (size_t i = 0; i < node->gres_count; i++) {
        struct gpustat_counts counts;
        if (!gpustat_count(gpu_nodes, node, i, &verdict, &counts))
            continue;

        if (is_outside)
            remarks->outside_partitions += counts.total;
        if (counts.available == 0)
            continue;

        remarks->reserved_later += counts.available;
        if (!remarks->first_reservation || reserved_from < remarks->first_reservation)
            remarks->first_reservation = reserved_from;
    }
}

static void add_cluster(struct gpustat_report *report, const struct gpustat_gpu_nodes *gpu_nodes,
                        struct remarks *remarks)
{
    struct gpustat_supply supply;
    gpustat_count_supply(report->pool, gpu_nodes, &supply);

    for (size_t p = 0; p < gpu_nodes->cluster->partition_count; p++)
        for (size_t i = 0; i < supply.by_partition[p].count; i++) {
            const struct gpustat_type_counts *sum = supply.by_partition[p].at[i];
            add_row(report, gpu_nodes, &gpu_nodes->cluster->partitions[p], sum->type, &sum->counts);
        }

    for (size_t t = 0; t < gpu_nodes->types.count; t++) {
        add_row(report, gpu_nodes, NULL, gpu_nodes->types.items[t], &supply.by_type[t]);
        gpustat_counts_add(&remarks->all, &supply.by_type[t]);
    }

    if (!gpu_nodes->cluster->schedule)
        remarks->lacks_plan = true;
    for (size_t n = 0; n < gpu_nodes->node_count; n++)
        if (gpu_nodes->nodes[n].selected)
            remark_on(gpu_nodes, &gpu_nodes->nodes[n], remarks);
}

/* "6 down, 4 reserved" */
static const char *list_causes(struct gpustat_pool *pool, const struct gpustat_counts *all)
{
    const struct {
        int64_t count;
        const char *name;
    } causes[] = {{all->down, "down"}, {all->reserved, "reserved"}, {all->stranded, "stranded"}};

    struct gpustat_list parts = {0};
    for (size_t i = 0; i < GPUSTAT_COUNT(causes); i++)
        if (causes[i].count)
            gpustat_list_add(
                pool, &parts,
                gpustat_print(pool, "%" PRId64 " %s", causes[i].count, causes[i].name));
    return gpustat_list_join(pool, &parts, ", ");
}

static void add_footer(struct gpustat_report *report, const struct remarks *remarks)
{
    /* Without the plan, only Slurm's flag tells, and that misses nodes that are partly in use. */
    if (remarks->all.planned)
        gpustat_note(report, "Planned for a waiting job: %" PRId64 "%s of the available GPUs",
                     remarks->all.planned, remarks->lacks_plan ? " or more" : "");

    if (remarks->reserved_later)
        gpustat_note(report, "Reserved later: %" PRId64 " of the available GPUs, the first at %s",
                     remarks->reserved_later,
                     gpustat_time_text(report->pool, remarks->first_reservation, GPUSTAT_LOCAL));

    if (remarks->outside_partitions)
        gpustat_note(report, "The totals include %" PRId64 " GPU%s in no partition",
                     remarks->outside_partitions, gpustat_plural(remarks->outside_partitions));

    if (gpustat_unavailable(&remarks->all)) {
        report->unavailable = list_causes(report->pool, &remarks->all);
        gpustat_note(report, "See why: slurm-gpustat nodes");
    }

    if (remarks->all.total)
        gpustat_note(report, "What you can start now: slurm-gpustat free");
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &clusters, error) < 0)
        return -1;

    struct remarks remarks = {0};
    for (size_t s = 0; s < clusters.count; s++)
        add_cluster(report, &clusters.at[s], &remarks);

    add_footer(report, &remarks);
    return gpustat_sort(report, "cluster,partition,type,type_inferred", error);
}

const struct gpustat_view_entry gpustat_summary_entry = {
    .view = &view,
    .help = "GPUs by partition and type (the default)",
    .takes = GPUSTAT_STATE_SETTINGS GPUSTAT_THRESHOLDS "exclude,public",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_MAX_TIME,
    .build = build,
};
