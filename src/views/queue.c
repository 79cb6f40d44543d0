/* queue: pending demand for GPUs, beside what is available. */
#include "common.h"
#include "sched/queue/backlog.h"

enum {
    CLUSTER,
    PARTITION,
    TYPE,
    INFERRED,
    WAITING_JOBS,
    WAITING_GPUS,
    BLOCKED_JOBS,
    BLOCKED_GPUS,
    AVAILABLE,
    NEXT_FREE,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [WAITING_JOBS] =
        GPUSTAT_COLUMN("waiting_jobs", "WAITING", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                       "jobs and array tasks that only need room", .metric = "waiting_jobs"),
    [WAITING_GPUS] = GPUSTAT_COLUMN("waiting_gpus", "WAIT_GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                    "GPUs that waiting jobs ask for", .metric = "waiting_gpus"),
    [BLOCKED_JOBS] = GPUSTAT_COLUMN("blocked_jobs", "BLOCKED", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                    "held, dependent, deferred, throttled or over a limit",
                                    .metric = "blocked_jobs"),
    [BLOCKED_GPUS] = GPUSTAT_COLUMN("blocked_gpus", "BLK_GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                    "GPUs that blocked jobs ask for", .metric = "blocked_gpus"),
    [AVAILABLE] =
        GPUSTAT_COLUMN("available", "AVAIL", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                       "GPUs available now", .metric = "available_gpus"),
    [NEXT_FREE] = GPUSTAT_COLUMN("next_free", "NEXT FREE", GPUSTAT_TIME, GPUSTAT_SHOWN,
                                 "the earliest time limit among the jobs holding this type",
                                 .metric = "next_free_timestamp_seconds"),
};

static const struct gpustat_view view = {
    .name = "queue",
    .title = "GPU queue",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "queue",
    .total_metrics = "cluster_queue",
};

static void add_row(struct gpustat_report *report, const struct gpustat_cluster *cluster,
                    const struct gpustat_backlog_line *line)
{
    const struct gpustat_wanted *wanted = line->wanted;
    struct gpustat_cell *row =
        gpustat_add_row(report, line->partition ? &report->rows : &report->totals);

    row[CLUSTER] = gpustat_text(cluster->name);
    row[TYPE] = gpustat_text(wanted->name);
    row[INFERRED] = gpustat_inferred_cell(report, wanted->type && wanted->type->inferred);
    if (line->partition)
        row[PARTITION] = gpustat_text(line->partition->name);

    row[WAITING_JOBS] = gpustat_integer(line->waiting_jobs);
    row[WAITING_GPUS] = gpustat_integer(line->waiting_gpus);
    row[BLOCKED_JOBS] = gpustat_integer(line->blocked_jobs);
    row[BLOCKED_GPUS] = gpustat_integer(line->blocked_gpus);
    row[NEXT_FREE] = gpustat_time_cell(line->next_free);

    /* No node of the type makes 0. Only nodes that cannot be read make it unknown. */
    bool is_known = line->supply.nodes || !line->supply.unknown_nodes;
    row[AVAILABLE] = gpustat_integer_if(is_known, line->supply.available);

    if (wanted->is_any)
        gpustat_note(report,
                     GPUSTAT_ANY_TYPE ": jobs that name no type, beside the GPUs of all types");
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, inputs->query, report, &clusters, error) < 0)
        return -1;

    for (size_t s = 0; s < clusters.count; s++) {
        struct gpustat_backlog backlog;
        gpustat_find_backlog(report->pool, &clusters.at[s], &backlog, &report->warnings);

        for (size_t i = 0; i < backlog.count; i++)
            add_row(report, clusters.at[s].cluster, backlog.lines[i]);
    }

    return gpustat_sort(report, "cluster,partition,type,type_inferred", error);
}

const struct gpustat_view_entry gpustat_queue_entry = {
    .view = &view,
    .help = "pending demand for GPUs, beside what is available",
    .takes = GPUSTAT_STATE_SETTINGS GPUSTAT_JOB_FILTERS GPUSTAT_THRESHOLDS,
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS,
    .build = build,
};
