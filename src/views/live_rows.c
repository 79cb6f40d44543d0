#include "live.h"

#include <math.h>

#define ROW GPUSTAT_ROWS_ONLY
#define BY_JOB .modes = GPUSTAT_MODE_JOB
#define NOT_BY_JOB .modes = ~(unsigned)GPUSTAT_MODE_JOB

static const struct gpustat_column columns[] = {
    [LIVE_CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [LIVE_JOB] = GPUSTAT_NAME_COLUMN("job", "JOB", "the job (with --by job)", BY_JOB),
    [LIVE_USER] = GPUSTAT_NAME_COLUMN("user", "USER", "its user (with --by job)", BY_JOB),
    [LIVE_NODE] = GPUSTAT_NAME_COLUMN("node", "NODE", "the host", NOT_BY_JOB),
    [LIVE_GPU] =
        GPUSTAT_COLUMN("gpu", "GPU", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_LABEL | ROW,
                       "the device's index (with --per-gpu)", .modes = GPUSTAT_MODE_PER_GPU),
    [LIVE_NAME] =
        GPUSTAT_COLUMN("name", "NAME", GPUSTAT_TEXT, GPUSTAT_SHOWN | ROW,
                       "the device's name (with --per-gpu)", .modes = GPUSTAT_MODE_PER_GPU),
    [LIVE_UUID] = GPUSTAT_COLUMN("uuid", "UUID", GPUSTAT_TEXT, ROW, "its UUID (with --per-gpu)",
                                 .modes = GPUSTAT_MODE_PER_GPU),
    [LIVE_STATUS] =
        GPUSTAT_COLUMN("status", "STATUS", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT | ROW,
                       "ok, partial, failed or unallocated"),
    [LIVE_GPUS] = GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                 "GPUs that were read, or that the job holds", .metric = "gpus"),
    [LIVE_PROCESSES] = GPUSTAT_COLUMN("processes", "PROCS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                      "compute processes", .metric = "processes"),
    [LIVE_POWER] = GPUSTAT_COLUMN("mean_power_w", "WATTS", GPUSTAT_REAL, GPUSTAT_SHOWN,
                                  "mean power per GPU", .metric = "mean_power_watts"),
    [LIVE_UTIL] =
        GPUSTAT_COLUMN("mean_util_pct", "UTIL%", GPUSTAT_REAL, GPUSTAT_SHOWN, "mean utilisation",
                       .metric = "mean_utilization_ratio", .scale = 0.01),
    [LIVE_MEM_USED] = GPUSTAT_COLUMN("mean_mem_used_mib", "MEM", GPUSTAT_MIB, GPUSTAT_SHOWN,
                                     "mean memory in use per GPU",
                                     .metric = "mean_memory_used_bytes", .scale = 1048576),
    [LIVE_MEM_TOTAL] =
        GPUSTAT_COLUMN("mean_mem_total_mib", "OF", GPUSTAT_MIB, GPUSTAT_SHOWN,
                       "mean memory per GPU", .metric = "mean_memory_bytes", .scale = 1048576),
    [LIVE_ALLOCATED] =
        GPUSTAT_COLUMN("allocated", "ALLOC", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                       "GPUs that Slurm has given to jobs", .metric = "allocated_gpus", NOT_BY_JOB),
    [LIVE_IDLE_ALLOCATED] = GPUSTAT_COLUMN(
        "idle_allocated", "IDLE", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
        "allocated GPUs that do nothing, at the least", .metric = "idle_allocated_gpus"),
    [LIVE_JOBS] =
        GPUSTAT_COLUMN("jobs", "JOBS", GPUSTAT_LIST, GPUSTAT_IF_ANY | ROW,
                       "the jobs that hold GPUs on the node, or may hold this one", NOT_BY_JOB),
    [LIVE_USERS] = GPUSTAT_COLUMN("users", "USERS", GPUSTAT_LIST, GPUSTAT_IF_ANY | ROW,
                                  "their users", NOT_BY_JOB),
    [LIVE_IDLE_JOBS] = GPUSTAT_COLUMN("idle_jobs", "IDLE_JOBS", GPUSTAT_LIST, GPUSTAT_IF_ANY | ROW,
                                      "those that certainly leave a GPU idle", NOT_BY_JOB),
    [LIVE_IDLE_USERS] = GPUSTAT_COLUMN("idle_users", "IDLE_USERS", GPUSTAT_LIST, ROW,
                                       "the users of those", NOT_BY_JOB),
    [LIVE_NODELIST] =
        GPUSTAT_COLUMN("nodelist", "NODES", GPUSTAT_HOSTS, GPUSTAT_SHOWN | GPUSTAT_LABEL | ROW,
                       "the job's nodes (with --by job)", BY_JOB),
    [LIVE_REASON] =
        GPUSTAT_COLUMN("reason", "REASON", GPUSTAT_TEXT, GPUSTAT_IF_ANY | GPUSTAT_PROSE | ROW,
                       "why the status is not ok"),
    [LIVE_UNALLOCATED_BUSY] =
        GPUSTAT_COLUMN("unallocated_busy", "STRAY", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                       "GPUs in use with no allocation, at the least",
                       .metric = "unallocated_busy_gpus", NOT_BY_JOB),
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

static const char *status_of(const struct gpustat_activity *activity)
{
    if (activity->failure)
        return "failed";
    return activity->trouble ? "partial" : "ok";
}

static void fill_figures(struct gpustat_cell *row, const struct gpustat_activity *activity)
{
    row[LIVE_GPUS] = count_cell(activity->gpus);
    row[LIVE_PROCESSES] = count_cell(activity->processes);
    row[LIVE_ALLOCATED] = count_cell(activity->allocated);
    row[LIVE_IDLE_ALLOCATED] = count_cell(activity->idle_allocated);
    row[LIVE_UNALLOCATED_BUSY] = count_cell(activity->unallocated_busy);

    row[LIVE_POWER] = gpustat_real(gpustat_mean_value(activity->means.power_w), 2);
    row[LIVE_UTIL] = gpustat_real(gpustat_mean_value(activity->means.util_pct), 2);
    row[LIVE_MEM_USED] = size_cell(activity->means.mem_used_mib);
    row[LIVE_MEM_TOTAL] = size_cell(activity->means.mem_total_mib);
}

struct gpustat_cell *gpustat_add_live_row(struct gpustat_report *report, struct gpustat_rows *rows,
                                          const struct gpustat_activity *activity)
{
    struct gpustat_cell *row = gpustat_add_row(report, rows);
    if (!row)
        return NULL;

    row[LIVE_CLUSTER] = gpustat_text(activity->cluster);
    fill_figures(row, activity);
    if (rows == &report->totals)
        return row;

    row[LIVE_STATUS] = gpustat_text(status_of(activity));
    row[LIVE_REASON] = gpustat_text(activity->failure ? activity->failure : activity->trouble);
    if (activity->holders.known) {
        row[LIVE_JOBS] = gpustat_list_cell(report, activity->holders.jobs);
        row[LIVE_USERS] = gpustat_list_cell(report, activity->holders.users);
    }
    if (activity->idlers.known) {
        row[LIVE_IDLE_JOBS] = gpustat_list_cell(report, activity->idlers.jobs);
        row[LIVE_IDLE_USERS] = gpustat_list_cell(report, activity->idlers.users);
    }
    return row;
}
