/* The metrics of the latest round of `sample`: a row for each partition and type, and a total for
 * the round itself. */
#include "sample.h"

#include "cluster/allocs.h"

enum {
    CLUSTER,
    PARTITION,
    TYPE,
    INFERRED,
    GPUS,
    MEAN,
    IDLE,
    HOSTS,
    SILENT_HOSTS,
    UNWRITTEN,
    AGE
};

#define FIGURE(key, help, name) GPUSTAT_COLUMN(key, key, GPUSTAT_INTEGER, 0, help, .metric = (name))

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [GPUS] = FIGURE("gpus", "allocated GPUs that the latest round has read", "gpus"),
    [MEAN] = GPUSTAT_COLUMN("mean_util_pct", "UTIL%", GPUSTAT_REAL, 0, "their mean utilisation",
                            .metric = "mean_utilization_ratio", .scale = 0.01),
    [IDLE] = FIGURE("idle_allocated", "those of them that do nothing", "idle_allocated_gpus"),
    [HOSTS] = FIGURE("hosts", "hosts with a job to sample", "hosts"),
    [SILENT_HOSTS] = FIGURE("silent_hosts", "those of them that gave no reading", "silent_hosts"),
    [UNWRITTEN] = FIGURE("unwritten", "ended runs that wait for slurmdbd", "unwritten_runs"),
    [AGE] = FIGURE("age_s", "the age of the latest round", "age_seconds"),
};

static const struct gpustat_view view = {
    .name = "sample",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "sampled",
    .total_metrics = "sampler",
};

struct use {
    const char *partition;
    const struct gpustat_type *type;
    int64_t gpus, idle;
    double util_sum;
};

/* Where a job has GPUs of several types on a node, each gets its part of the readings. */
static void add_use(struct gpustat_pool *pool, struct gpustat_groups *uses,
                    const struct gpustat_gres_alloc *held, const struct gpustat_node_sums *node)
{
    const struct gpustat_type *type = held->node_gres->type;
    const char *key[3] = {held->job->partition, type->name, type->inferred ? "~" : NULL};
    struct use *use = gpustat_group(pool, uses, sizeof *use, key, &(bool){false});

    use->partition = held->job->partition;
    use->type = type;
    use->gpus += held->gpus;
    use->idle += node->last_idle * held->gpus / node->gpus;
    use->util_sum += (double)(node->last_util_sum * held->gpus) / (double)node->gpus;
}

static void add_rows(const struct gpustat_sums *sums, const struct gpustat_gpu_nodes *gpu_nodes,
                     struct gpustat_report *report)
{
    struct gpustat_groups uses = {0};
    struct gpustat_gres_allocs allocs;
    gpustat_find_gres_allocs(report->pool, gpu_nodes, &allocs, &(struct gpustat_list){0});

    for (const struct gpustat_gres_alloc *held = allocs.at; held < allocs.at + allocs.count;
         held++) {
        const struct gpustat_run_sums *run =
            gpustat_sums_of_job(sums, gpu_nodes->cluster, held->job, gpu_nodes->time);
        const struct gpustat_node_sums *node =
            run ? gpustat_sums_on(run, held->node->node->name) : NULL;
        if (node && node->was_read && held->gpus)
            add_use(report->pool, &uses, held, node);
    }

    for (size_t i = 0; i < uses.count; i++) {
        const struct use *use = uses.items[i];
        struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

        row[CLUSTER] = gpustat_text(gpu_nodes->cluster->name);
        row[PARTITION] = gpustat_text(use->partition);
        row[TYPE] = gpustat_text(use->type->name);
        row[INFERRED] = gpustat_integer(use->type->inferred);
        row[GPUS] = gpustat_integer(use->gpus);
        row[MEAN] = gpustat_real(use->util_sum / (double)use->gpus, 1);
        row[IDLE] = gpustat_integer(use->idle);
    }
}

static void add_total(const struct gpustat_sums *sums, int64_t now, struct gpustat_report *report)
{
    struct gpustat_cell *total = gpustat_add_row(report, &report->totals);
    int64_t unwritten = 0;
    for (size_t i = 0; i < sums->count; i++)
        unwritten += sums->runs[i]->state == GPUSTAT_RUN_GONE;

    total[CLUSTER] = gpustat_text(sums->cluster);
    total[HOSTS] = gpustat_integer(sums->hosts);
    total[SILENT_HOSTS] = gpustat_integer(sums->silent_hosts);
    total[UNWRITTEN] = gpustat_integer(unwritten);
    total[AGE] = gpustat_integer(gpustat_max(0, now - sums->time));
}

int gpustat_report_round(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                         struct gpustat_error *error)
{
    const struct gpustat_sums *sums = inputs->sums;
    int64_t now = report->time;
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &clusters, error) < 0)
        return -1;

    /* 0 before the first round, so that a `sample` that has never worked is as stale as any. */
    report->time = sums->time;
    if (!sums->cluster)
        return 0;

    report->clusters = (struct gpustat_list){0};
    gpustat_list_add(report->pool, &report->clusters, sums->cluster);
    for (size_t c = 0; inputs->state->has_jobs && c < clusters.count; c++)
        add_rows(sums, &clusters.at[c], report);
    add_total(sums, now, report);
    return 0;
}
