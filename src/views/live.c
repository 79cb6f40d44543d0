/* live: what the GPUs are doing now. */
#include "common.h"

#include "base/plural.h"
#include "model/live/activity.h"

#include <math.h>

enum {
    CLUSTER,
    NODE,
    GPU,
    NAME,
    UUID,
    STATUS,
    GPUS,
    PROCESSES,
    POWER,
    UTIL,
    MEM_USED,
    MEM_TOTAL,
    ALLOCATED,
    IDLE_ALLOCATED,
    JOBS,
    USERS,
    IDLE_JOBS,
    IDLE_USERS,
    REASON,
};

#define ROW GPUSTAT_ROWS_ONLY

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [NODE] = GPUSTAT_NAME_COLUMN("node", "NODE", "the host"),
    [GPU] = GPUSTAT_COLUMN("gpu", "GPU", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_LABEL | ROW,
                           "nvidia-smi's index (with --per-gpu)", .modes = GPUSTAT_MODE_PER_GPU),
    [NAME] = GPUSTAT_COLUMN("name", "NAME", GPUSTAT_TEXT, GPUSTAT_SHOWN | ROW,
                            "the device's name (with --per-gpu)", .modes = GPUSTAT_MODE_PER_GPU),
    [UUID] = GPUSTAT_COLUMN("uuid", "UUID", GPUSTAT_TEXT, ROW, "its UUID (with --per-gpu)",
                            .modes = GPUSTAT_MODE_PER_GPU),
    [STATUS] = GPUSTAT_COLUMN("status", "STATUS", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT | ROW,
                              "ok, partial or failed"),
    [GPUS] = GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                            "GPUs that nvidia-smi lists", .metric = "gpus"),
    [PROCESSES] = GPUSTAT_COLUMN("processes", "PROCS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                 "compute processes", .metric = "processes"),
    [POWER] = GPUSTAT_COLUMN("mean_power_w", "WATTS", GPUSTAT_REAL, GPUSTAT_SHOWN,
                             "mean power per GPU", .metric = "mean_power_watts"),
    [UTIL] = GPUSTAT_COLUMN("mean_util_pct", "UTIL%", GPUSTAT_REAL, GPUSTAT_SHOWN,
                            "mean utilisation", .metric = "mean_utilization_ratio", .scale = 0.01),
    [MEM_USED] = GPUSTAT_COLUMN("mean_mem_used_mib", "MEM", GPUSTAT_MIB, GPUSTAT_SHOWN,
                                "mean memory in use per GPU", .metric = "mean_memory_used_bytes",
                                .scale = 1048576),
    [MEM_TOTAL] =
        GPUSTAT_COLUMN("mean_mem_total_mib", "OF", GPUSTAT_MIB, GPUSTAT_SHOWN,
                       "mean memory per GPU", .metric = "mean_memory_bytes", .scale = 1048576),
    [ALLOCATED] = GPUSTAT_COLUMN("allocated", "ALLOC", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                                 "GPUs that Slurm has given to jobs", .metric = "allocated_gpus"),
    [IDLE_ALLOCATED] = GPUSTAT_COLUMN("idle_allocated", "IDLE", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                                      "allocated GPUs that do nothing, at the least",
                                      .metric = "idle_allocated_gpus"),
    [JOBS] =
        GPUSTAT_COLUMN("jobs", "JOBS", GPUSTAT_LIST, ROW, "the jobs that hold GPUs on the node"),
    [USERS] = GPUSTAT_COLUMN("users", "USERS", GPUSTAT_LIST, GPUSTAT_IF_ANY | ROW, "their users"),
    [IDLE_JOBS] = GPUSTAT_COLUMN("idle_jobs", "IDLE_JOBS", GPUSTAT_LIST, GPUSTAT_IF_ANY | ROW,
                                 "those that certainly leave a GPU idle"),
    [IDLE_USERS] =
        GPUSTAT_COLUMN("idle_users", "IDLE_USERS", GPUSTAT_LIST, ROW, "the users of those"),
    [REASON] = GPUSTAT_COLUMN("reason", "REASON", GPUSTAT_TEXT,
                              GPUSTAT_IF_ANY | GPUSTAT_PROSE | ROW, "why the status is not ok"),
};

const struct gpustat_view gpustat_live_view = {
    .name = "live",
    .title = "GPU activity",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "live",
    .total_metrics = "overall_live",
};

static struct gpustat_cell count_cell(int64_t count)
{
    return gpustat_integer_if(count >= 0, count);
}

static struct gpustat_cell size_cell(struct gpustat_mean mib)
{
    if (mib.count == 0)
        return (struct gpustat_cell){0};
    return gpustat_integer(llround(gpustat_mean_value(mib)));
}

/* What rows and the total have alike. */
static void fill_figures(struct gpustat_cell *row, const struct gpustat_activity *activity)
{
    row[CLUSTER] = gpustat_text(activity->cluster);
    row[GPUS] = count_cell(activity->gpus);
    row[PROCESSES] = count_cell(activity->processes);
    row[ALLOCATED] = count_cell(activity->allocated);
    row[IDLE_ALLOCATED] = count_cell(activity->idle_allocated);

    row[POWER] = gpustat_real(gpustat_mean_value(activity->power_w), 2);
    row[UTIL] = gpustat_real(gpustat_mean_value(activity->util_pct), 2);
    row[MEM_USED] = size_cell(activity->mem_used_mib);
    row[MEM_TOTAL] = size_cell(activity->mem_total_mib);
}

static const char *status_of(const struct gpustat_activity *activity)
{
    if (activity->failure)
        return "failed";
    return activity->trouble ? "partial" : "ok";
}

/* For one device, or for the whole host if that is NULL. */
static void add_row(struct gpustat_report *report, const struct gpustat_host *host,
                    const struct gpustat_device *device, const struct gpustat_activity *activity)
{
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
    if (!row)
        return;

    fill_figures(row, activity);
    row[NODE] = gpustat_text(host->name);
    row[STATUS] = gpustat_text(status_of(activity));
    row[REASON] = gpustat_text(activity->failure ? activity->failure : activity->trouble);

    if (device) {
        row[GPU] = gpustat_integer(device->index);
        row[NAME] = gpustat_text(device->name);
        row[UUID] = gpustat_text(device->uuid);
    }
    if (activity->holders.known) {
        row[JOBS] = gpustat_list_cell(report, activity->holders.jobs);
        row[USERS] = gpustat_list_cell(report, activity->holders.users);
    }
    if (activity->idlers.known) {
        row[IDLE_JOBS] = gpustat_list_cell(report, activity->idlers.jobs);
        row[IDLE_USERS] = gpustat_list_cell(report, activity->idlers.users);
    }
}

static void add_host(struct gpustat_report *report, const struct gpustat_host *host,
                     const struct gpustat_joined_node *joined, bool per_gpu,
                     struct gpustat_activity *total)
{
    struct gpustat_activity activity =
        gpustat_host_activity(report->pool, host, joined, &report->warnings);
    if (!host->failure)
        gpustat_add_activity(total, &activity);

    if (host->failure || !per_gpu) {
        add_row(report, host, NULL, &activity);
        return;
    }

    for (size_t i = 0; i < host->device_count; i++) {
        struct gpustat_activity one = gpustat_device_activity(&host->devices[i], &activity, joined);
        add_row(report, host, &host->devices[i], &one);
    }
}

static size_t count_answers(const struct gpustat_hosts *hosts)
{
    size_t answers = 0;
    for (size_t i = 0; i < hosts->count; i++)
        if (!hosts->at[i].failure)
            answers++;
    return answers;
}

static void add_total(struct gpustat_report *report, const struct gpustat_hosts *hosts,
                      struct gpustat_activity *total)
{
    struct gpustat_cell *row = gpustat_add_row(report, &report->totals);
    if (!row)
        return;

    if (report->clusters.count == 1)
        total->cluster = report->clusters.items[0];
    fill_figures(row, total);

    gpustat_note(report, "%zu of %zu host%s answered; WATTS, UTIL%% and MEM are means per GPU",
                 count_answers(hosts), hosts->count, gpustat_plural((int64_t)hosts->count));
    if (total->idle_allocated > 0)
        gpustat_note(report,
                     "IDLE: GPUs that are allocated, run no process and are at 0%% utilisation");
}

int gpustat_live(const struct gpustat_state *state, const struct gpustat_query *query,
                 const struct gpustat_hosts *hosts, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    /* The readings are of the present, wherever the jobs came from. */
    gpustat_name_report(&gpustat_live_view, query, report);
    report->from_snapshot = false;

    struct gpustat_join join;
    if (gpustat_join_state(report->pool, state, query, &join, error) < 0)
        return -1;
    if (hosts->count == 0)
        return 0;

    struct gpustat_activity total = gpustat_no_activity();
    for (size_t i = 0; i < hosts->count; i++)
        add_host(report, &hosts->at[i], gpustat_joined(&join, &hosts->at[i]), query->per_gpu,
                 &total);
    add_total(report, hosts, &total);

    return gpustat_sort(report, query->per_gpu ? "node,cluster,gpu" : "node,cluster", error);
}

/* How far a host got that gave no readings. */
enum progress {
    NOT_TRIED,
    NOT_REACHED,
    LOGGED_IN,
};

static enum progress progress_of(const struct gpustat_host *host)
{
    struct gpustat_span failure = gpustat_span_of(host->failure);

    if (host->logged_in)
        return LOGGED_IN;
    return gpustat_span_skip(&failure, GPUSTAT_NOT_TRIED) ? NOT_TRIED : NOT_REACHED;
}

/* The advice is about the furthest that any host got. */
static void warn_of_silence(struct gpustat_report *report, const struct gpustat_hosts *hosts)
{
    static const char *const advice[] = {
        [NOT_TRIED] = "'slurm-gpustat nodes' shows their state",
        [NOT_REACHED] = "check that ssh reaches them without a prompt",
        [LOGGED_IN] = "the login works, so run nvidia-smi there to see what is wrong",
    };

    const struct gpustat_host *furthest = &hosts->at[0];
    for (size_t i = 1; i < hosts->count; i++)
        if (progress_of(&hosts->at[i]) > progress_of(furthest))
            furthest = &hosts->at[i];

    gpustat_warn(report->pool, &report->warnings, "no host answered (%s: %s); %s", furthest->name,
                 furthest->failure, advice[progress_of(furthest)]);
}

static int refine(struct gpustat_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_query *query = &plan->query;
    bool filters_nodes =
        query->partitions.count || query->types.count || query->nodes.count || query->constraint;
    bool filters_jobs = query->users.count || query->accounts.count;

    if (plan->settings.hostfile.is_set && (filters_nodes || filters_jobs))
        return gpustat_misuse(error, "--hostfile names the hosts already; leave the filters out");
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    if (inputs->hosts->count && count_answers(inputs->hosts) == 0) {
        warn_of_silence(report, inputs->hosts);
        report->status = GPUSTAT_FAILURE;
    }

    if (inputs->settings->from.is_set)
        gpustat_note(report, "Jobs are as of %s",
                     gpustat_time_text(report->pool, inputs->state->time, GPUSTAT_LOCAL));

    return gpustat_live(inputs->state, inputs->query, inputs->hosts, report, error);
}

const struct gpustat_view_entry gpustat_live_entry = {
    .view = &gpustat_live_view,
    .help = "power, utilisation and processes now, from nvidia-smi over ssh",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_SNAPSHOT_SETTINGS
        GPUSTAT_NODE_FILTERS GPUSTAT_JOB_FILTERS "hostfile,per-gpu,ssh,fanout,host-timeout",
    .needs = GPUSTAT_NEEDS_PROBES,
    .refine = refine,
    .build = build,
};
