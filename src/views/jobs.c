/* jobs: the jobs that hold GPUs. */
#include "holders.h"
#include "sample.h"

enum {
    CLUSTER,
    JOB,
    USER,
    ACCOUNT,
    PARTITION,
    TYPE,
    INFERRED,
    GPUS,
    SHARES,
    STATE,
    END_TIME,
    TIME_LEFT,
    NODELIST,
    DEVICES,
    MEAN,
    IDLE,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [JOB] = GPUSTAT_NAME_COLUMN("job", "JOB", "the job, as squeue names it"),
    [USER] = GPUSTAT_NAME_COLUMN("user", "USER", "its user"),
    [ACCOUNT] = GPUSTAT_COLUMN("account", "ACCOUNT", GPUSTAT_TEXT,
                               GPUSTAT_IF_ANY | GPUSTAT_LABEL | GPUSTAT_ROWS_ONLY, "its account"),
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition it came through"),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [GPUS] = GPUSTAT_HELD_GPUS_COLUMN,
    [SHARES] = GPUSTAT_HELD_SHARES_COLUMN,
    [STATE] = GPUSTAT_COLUMN("state", "STATE", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_ROWS_ONLY,
                             "running, suspended or configuring"),
    [END_TIME] = GPUSTAT_COLUMN("end_time", "END", GPUSTAT_TIME, GPUSTAT_ROWS_ONLY,
                                "when its time limit runs out", .metric = "end_timestamp_seconds"),
    [TIME_LEFT] = GPUSTAT_COLUMN("time_left", "LEFT", GPUSTAT_SECONDS,
                                 GPUSTAT_SHOWN | GPUSTAT_ROWS_ONLY, "the seconds until then"),
    [NODELIST] = GPUSTAT_COLUMN("nodelist", "NODELIST", GPUSTAT_HOSTS, GPUSTAT_ROWS_ONLY,
                                "the nodes where it holds this type"),
    [DEVICES] =
        GPUSTAT_COLUMN("devices", "NODE:INDEX", GPUSTAT_LIST, GPUSTAT_SHOWN | GPUSTAT_ROWS_ONLY,
                       "each node with Slurm's indices of the devices"),
    [MEAN] = GPUSTAT_SAMPLED_MEAN_COLUMN(GPUSTAT_IF_ANY),
    [IDLE] = GPUSTAT_IDLE_TIME_COLUMN,
};

static const struct gpustat_view view = {
    .name = "jobs",
    .title = "Jobs holding GPUs",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "job",
    .total_metrics = "all_jobs",
};

static const char *job_state(const struct gpustat_job *job)
{
    if (job->flags & GPUSTAT_JOB_SUSPENDED)
        return "suspended";
    if (job->flags & GPUSTAT_JOB_CONFIGURING)
        return "configuring";
    return "running";
}

static void fill_places(struct gpustat_report *report, struct gpustat_cell *row,
                        const struct gpustat_holder *holder)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_list nodes = {0};
    struct gpustat_list devices = {0};

    for (size_t i = 0; i < holder->gres_alloc_count; i++) {
        const struct gpustat_gres_alloc *gres_alloc = holder->gres_allocs[i];
        const char *node = gres_alloc->node->node->name;

        /* Merged by model, a job can have several allocations on one node. */
        if (nodes.count == 0 || nodes.items[nodes.count - 1] != node)
            gpustat_list_add(pool, &nodes, node);

        if (gres_alloc->indices.length)
            gpustat_list_add(
                pool, &devices,
                gpustat_print(pool, "%s:%.*s", node, GPUSTAT_SPAN_ARGS(gres_alloc->indices)));
        else
            gpustat_list_add(pool, &devices, node);
    }

    gpustat_list_sort(&nodes);
    gpustat_list_sort(&devices);
    row[NODELIST] = gpustat_list_cell(report, nodes);
    row[DEVICES] = gpustat_list_cell(report, devices);
}

static void fill_job(struct gpustat_cell *row, const struct gpustat_job *job, int64_t now)
{
    row[USER] = gpustat_text(job->user);
    row[ACCOUNT] = gpustat_text(job->account);
    row[PARTITION] = gpustat_text(job->partition);
    row[STATE] = gpustat_text(job_state(job));

    /* A job can run past its limit, by OverTimeLimit or until Slurm next looks. */
    if (job->end_time > 0) {
        row[END_TIME] = gpustat_integer(job->end_time);
        row[TIME_LEFT] = gpustat_integer(gpustat_max(0, job->end_time - now));
    }
}

static void fill_samples(struct gpustat_report *report, struct gpustat_cell *row,
                         const struct gpustat_run_sums *run)
{
    if (!run)
        return;

    row[MEAN] = gpustat_real(gpustat_run_mean(run, run->seen), 1);
    row[IDLE] = gpustat_idle_time_cell(report, run);
}

static void fill(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_cell *row, const struct gpustat_gpu_nodes *gpu_nodes,
                 const struct gpustat_holder *holder, bool is_total)
{
    row[CLUSTER] = gpustat_text(gpu_nodes->cluster->name);
    row[TYPE] = gpustat_text(holder->type->name);
    row[INFERRED] = gpustat_inferred_cell(report, holder->type->inferred);
    row[GPUS] = gpustat_integer(holder->gpus);
    row[SHARES] = gpustat_integer_if(!holder->shares_unknown, holder->shares);
    if (is_total)
        return;

    row[JOB] = gpustat_text(holder->name);
    fill_places(report, row, holder);

    const struct gpustat_job *job = holder->last_job;
    if (!job) {
        row[USER] = gpustat_text(GPUSTAT_HIDDEN);
        return;
    }

    fill_job(row, job, gpu_nodes->time);
    fill_samples(report, row,
                 gpustat_sums_of_job(inputs->sums, gpu_nodes->cluster, job, gpu_nodes->time));
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    const struct gpustat_holder_view holders = {&view, GPUSTAT_BY_JOB, fill};

    if (gpustat_report_holders(&holders, inputs, report, error) < 0)
        return -1;
    return gpustat_sort(report, "cluster,job,type,type_inferred", error);
}

const struct gpustat_view_entry gpustat_jobs_entry = {
    .view = &view,
    .help = "the jobs that hold GPUs",
    .takes = GPUSTAT_STATE_SETTINGS GPUSTAT_JOB_FILTERS "sample-dir",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_SUMS,
    .build = build,
};
