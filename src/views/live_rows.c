/* The columns of `live`, and its rows by job. */
#include "live.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>
#include <pwd.h>

#define ROW GPUSTAT_ROWS_ONLY
#define BY_JOB .modes = GPUSTAT_MODE_JOB
#define NOT_BY_JOB .not_in = GPUSTAT_MODE_JOB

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

/* live --by job: a row for each job, and one for each node's GPUs in use with no allocation. */

#define MAX_PROCESSES_NAMED 3

static void add_job(struct gpustat_report *report, const struct gpustat_job_activity *job)
{
    struct gpustat_cell *row = gpustat_add_live_row(report, &report->rows, &job->activity);

    row[LIVE_JOB] = gpustat_text(gpustat_job_name(report->pool, job->job));
    row[LIVE_USER] = gpustat_text(job->job->user);
    row[LIVE_NODELIST] = gpustat_list_cell(report, job->nodes);
}

static const char *user_name(struct gpustat_pool *pool, int64_t uid)
{
    const struct passwd *entry = uid <= UINT32_MAX ? getpwuid((uid_t)uid) : NULL;
    if (entry)
        return gpustat_print(pool, "%s", entry->pw_name);
    return gpustat_print(pool, "%" PRId64, uid);
}

/* NULL if none is known. */
static const char *users_of(struct gpustat_pool *pool, struct gpustat_processes processes)
{
    struct gpustat_list users = {0};
    for (size_t i = 0; i < processes.count; i++)
        if (processes.at[i].uid != GPUSTAT_NOT_KNOWN)
            gpustat_list_add_once(pool, &users, user_name(pool, processes.at[i].uid));

    gpustat_list_sort(&users);
    return users.count ? gpustat_list_join(pool, &users, ",") : NULL;
}

static const char *explain_unallocated(struct gpustat_pool *pool,
                                       struct gpustat_processes processes)
{
    struct gpustat_list names = {0};

    for (size_t i = 0; i < processes.count; i++) {
        const struct gpustat_process *process = &processes.at[i];
        const char *name = gpustat_print(pool, "pid %" PRId64, process->pid);
        if (process->cgroup.job_id)
            name = gpustat_print(pool, "%s of job %" PRId64, name, process->cgroup.job_id);
        if (process->pid != GPUSTAT_NOT_KNOWN)
            gpustat_list_add_once(pool, &names, name);
    }

    bool has_more = names.count > MAX_PROCESSES_NAMED;
    if (has_more)
        names.count = MAX_PROCESSES_NAMED;
    return gpustat_print(pool, "in use with no allocation%s%s%s", names.count ? ": " : "",
                         gpustat_list_join(pool, &names, ", "), has_more ? " and more" : "");
}

static void add_unallocated(struct gpustat_report *report, const struct gpustat_probed *probed)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_activity activity = gpustat_unallocated_activity(pool, probed);
    struct gpustat_cell *row = gpustat_add_live_row(report, &report->rows, &activity);

    struct gpustat_list nodes = {0};
    gpustat_list_add(pool, &nodes, probed->host.name);

    row[LIVE_USER] = gpustat_text(users_of(pool, probed->unallocated.processes));
    row[LIVE_STATUS] = gpustat_text("unallocated");
    row[LIVE_NODELIST] = gpustat_list_cell(report, nodes);
    row[LIVE_REASON] = gpustat_text(explain_unallocated(pool, probed->unallocated.processes));
}

/* The GPUs that are in no job's row. */
static void add_the_jobless(struct gpustat_report *report, const struct gpustat_probed_nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++) {
        const struct gpustat_probed *probed = &nodes->at[i];
        if (probed->unallocated.gpus > 0)
            add_unallocated(report, probed);

        if (probed->joined && probed->joined->has_unseen_jobs)
            gpustat_warn(report->pool, &report->warnings,
                         "some GPUs are held by jobs that are not shown: those of hidden "
                         "partitions, which --all adds, or those that PrivateData hides");
    }
}

struct gpustat_activity gpustat_add_live_jobs(struct gpustat_report *report,
                                              const struct gpustat_probed_nodes *nodes,
                                              const struct gpustat_wanted_jobs *wanted)
{
    struct gpustat_groups jobs = gpustat_job_activities(report->pool, nodes, wanted);
    struct gpustat_activity total = gpustat_no_activity();
    int64_t untied = 0;

    for (size_t i = 0; i < jobs.count; i++) {
        const struct gpustat_job_activity *job = jobs.items[i];
        add_job(report, job);
        gpustat_add_activity(&total, &job->activity);
        if (job->is_untied)
            untied++;
    }

    if (gpustat_wants_all_jobs(wanted))
        add_the_jobless(report, nodes);

    if (untied)
        gpustat_warn(report->pool, &report->warnings,
                     "no readings are certain for %" PRId64 " job%s; %s", untied,
                     gpustat_plural(untied),
                     nodes->is_inside ? "--per-gpu shows the GPUs that are shared"
                                      : "--per-gpu shows every device, and a job's owner can run "
                                        "'slurm-gpustat live -j JOB'");
    return total;
}
