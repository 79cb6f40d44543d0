#include "holders.h"

enum {
    CLUSTER,
    JOB,
    USER,
    ACCOUNT,
    PARTITION,
    TYPE,
    GPUS = TYPE + 2,
    SHARES,
    STATE,
    END_TIME,
    TIME_LEFT,
    NODELIST,
    DEVICES,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [JOB] = GPUSTAT_NAME_COLUMN("job", "JOB", "the job, as squeue names it"),
    [USER] = GPUSTAT_NAME_COLUMN("user", "USER", "its user"),
    [ACCOUNT] = GPUSTAT_COLUMN("account", "ACCOUNT", GPUSTAT_TEXT,
                               GPUSTAT_IF_ANY | GPUSTAT_LABEL | GPUSTAT_ROWS_ONLY, "its account"),
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition it came through"),
    [TYPE] = GPUSTAT_TYPE_COLUMNS,
    [GPUS] = GPUSTAT_HELD_COLUMNS,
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
};

const struct gpustat_view gpustat_jobs_view = {
    "jobs", "Jobs holding GPUs", columns, GPUSTAT_COUNT(columns), "job", "all_jobs",
};

static const char *job_state(const struct gpustat_job *job)
{
    if (job->flags & GPUSTAT_JOB_SUSPENDED)
        return "suspended";
    return job->flags & GPUSTAT_JOB_CONFIGURING ? "configuring" : "running";
}

static void set_places(struct gpustat_report *report, struct gpustat_cell *row,
                       const struct gpustat_holder *holder)
{
    struct gpustat_list nodes = {0}, devices = {0};
    for (size_t i = 0; i < holder->holding_count; i++) {
        const struct gpustat_holding *holding = holder->holdings[i];
        const char *node = holding->node->node->name;
        if (nodes.count == 0 || nodes.items[nodes.count - 1] != node)
            gpustat_list_add(report->pool, &nodes, node);
        if (holding->indices.length)
            node =
                gpustat_print(report->pool, "%s:%.*s", node, GPUSTAT_SPAN_ARGS(holding->indices));
        gpustat_list_add(report->pool, &devices, node);
    }
    gpustat_list_sort(&nodes);
    gpustat_list_sort(&devices);
    row[NODELIST] = gpustat_list_cell(report, nodes);
    row[DEVICES] = gpustat_list_cell(report, devices);
}

static void add_row(struct gpustat_report *report, const struct gpustat_survey *survey,
                    const struct gpustat_holder *holder)
{
    struct gpustat_cell *row = gpustat_add_holder(report, survey, holder, TYPE);
    if (!row || holder->is_total)
        return;
    const struct gpustat_job *job = holder->last_job;
    row[JOB] = gpustat_text(holder->name);
    row[USER] = gpustat_text(job ? job->user : GPUSTAT_HIDDEN);
    set_places(report, row, holder);
    if (!job)
        return;
    row[ACCOUNT] = gpustat_text(job->account);
    row[PARTITION] = gpustat_text(job->partition);
    row[STATE] = gpustat_text(job_state(job));
    row[END_TIME] = gpustat_integer_if(job->end_time > 0, job->end_time);
    row[TIME_LEFT] =
        gpustat_integer_if(job->end_time > 0, gpustat_max(0, job->end_time - survey->time));
}

int gpustat_jobs(const struct gpustat_state *state, const struct gpustat_query *query,
                 struct gpustat_report *report, struct gpustat_error *error)
{
    if (gpustat_report_holders(&gpustat_jobs_view, state, query, GPUSTAT_BY_JOB, add_row, report,
                               error) < 0)
        return -1;
    return gpustat_sort(report, "cluster,job,type,type_inferred", error);
}
