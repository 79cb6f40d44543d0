#include "live_join.h"

#include <inttypes.h>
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
/* The driver itself may keep this much of an unused GPU. */
#define IDLE_MEMORY_MIB 1024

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
    "live", "GPU activity", columns, GPUSTAT_COUNT(columns), "live", "overall_live",
};

/* Readings, in the order of their columns. Unknown ones stay out. */
enum {
    READINGS = MEM_TOTAL - POWER + 1
};
struct means {
    double sum[READINGS];
    int64_t count[READINGS];
};

static void add_readings(struct means *means, const struct gpustat_device *device)
{
    const double values[READINGS] = {device->power_w, device->util_pct, device->mem_used_mib,
                                     device->mem_total_mib};
    for (size_t i = 0; i < READINGS; i++)
        if (!isnan(values[i])) {
            means->sum[i] += values[i];
            means->count[i]++;
        }
}

static void set_means(struct gpustat_cell *row, const struct means *means)
{
    for (size_t i = 0; i < READINGS; i++) {
        if (means->count[i] == 0)
            continue;
        double mean = means->sum[i] / (double)means->count[i];
        row[POWER + i] = columns[POWER + i].kind == GPUSTAT_REAL ? gpustat_real(mean, 2)
                                                                 : gpustat_integer(llround(mean));
    }
}

enum activity {
    IDLE,
    BUSY,
    IN_DOUBT,
};

/* nvidia-smi lists neither graphics processes (EGL, Vulkan) nor those of another PID namespace, so
 * an empty list alone proves nothing. */
static enum activity activity_of(const struct gpustat_device *device)
{
    if (device->processes > 0 || device->util_pct > 0)
        return BUSY;
    if (device->processes == 0 && device->util_pct == 0 && device->mem_used_mib <= IDLE_MEMORY_MIB)
        return IDLE;
    return IN_DOUBT;
}

/* Slurm's indices need not be nvidia-smi's, so only counts are compared: at most `may_be_busy` of
 * the node's GPUs are at work, and whoever holds more than that leaves one idle. */
struct idleness {
    int64_t may_be_busy;
    bool exact;
};

static struct idleness find_idleness(const struct gpustat_host *host,
                                     const struct gpustat_joined_node *joined)
{
    int64_t idle = 0, unknown = 0, seen = (int64_t)host->device_count;
    bool mig = joined->mig;
    for (size_t i = 0; i < host->device_count; i++) {
        idle += activity_of(&host->devices[i]) == IDLE;
        unknown += activity_of(&host->devices[i]) == IN_DOUBT;
        mig |= host->devices[i].mig;
    }
    /* A session may see only some slices of a card, so an idle card proves nothing. */
    if (mig || joined->node->unreadable)
        return (struct idleness){joined->total, false};
    return (struct idleness){gpustat_max(joined->total, seen) - idle,
                             !unknown && seen >= joined->total};
}

static void set_jobs(struct gpustat_report *report, struct gpustat_cell *row,
                     const struct gpustat_joined_node *joined, const struct idleness *idleness)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_list lists[4] = {0}; /* in the order of the columns from JOBS on */
    int64_t held = 0;
    for (const struct gpustat_holding *h = joined->holdings; h; h = h->next_on_node) {
        held += h->gpus;
        if (h->next_on_node && h->next_on_node->job == h->job)
            continue;
        bool idle = idleness && gpustat_max(held, 1) > idleness->may_be_busy;
        for (size_t i = 0; i < (idle ? 4U : 2U); i += 2) {
            gpustat_list_add(pool, &lists[i], gpustat_job_name(pool, h->job));
            gpustat_list_add_once(pool, &lists[i + 1], h->job->user);
        }
        held = 0;
    }
    for (size_t i = 0; i < (idleness ? 4U : 2U); i++) {
        gpustat_list_sort(&lists[i]);
        row[JOBS + i] = gpustat_list_cell(report, lists[i]);
    }
}

static void warn_of_doubt(struct gpustat_report *report, const struct gpustat_host *host)
{
    for (size_t i = 0; i < host->device_count; i++) {
        const struct gpustat_device *device = &host->devices[i];
        if (device->processes != 0 || activity_of(device) != IN_DOUBT)
            continue;

        const char *cause = "hold memory for a process that nvidia-smi does not list";
        if (isnan(device->util_pct) || isnan(device->mem_used_mib))
            cause = "give no reading of utilisation or memory";
        gpustat_warn(report->pool, &report->warnings, "some GPUs %s; they are not counted as idle",
                     cause);
    }
}

static void fill_host(struct gpustat_report *report, struct gpustat_cell *row,
                      const struct gpustat_host *host, const struct gpustat_joined_node *joined)
{
    const char *trouble = host->trouble;
    struct means means = {0};
    struct idleness idleness = {0};
    row[NODE] = gpustat_text(host->name);
    for (size_t i = 0; i < host->device_count; i++)
        add_readings(&means, &host->devices[i]);
    set_means(row, &means);
    row[GPUS] = gpustat_integer_if(!host->failure, (int64_t)host->device_count);
    row[PROCESSES] = gpustat_integer_if(host->processes >= 0, host->processes);
    if (joined && !host->failure) {
        idleness = find_idleness(host, joined);
        int64_t idle = gpustat_max(0, joined->allocated - idleness.may_be_busy);
        bool known = idle || idleness.exact || (!joined->allocated && !joined->node->unreadable);
        row[IDLE_ALLOCATED] = gpustat_integer_if(known, idle);
        if (!known)
            warn_of_doubt(report, host);

        bool slices = joined->mig || host->devices[0].mig;
        if (!trouble && !slices && (int64_t)host->device_count < joined->total)
            trouble = gpustat_print(report->pool, "this session sees %zu of %" PRId64 " GPUs",
                                    host->device_count, joined->total);
    }
    if (joined) {
        row[CLUSTER] = gpustat_text(joined->cluster);
        row[ALLOCATED] = gpustat_integer_if(!joined->node->unreadable, joined->allocated);
        set_jobs(report, row, joined, host->failure ? NULL : &idleness);
    }
    row[STATUS] = gpustat_text(host->failure ? "failed" : trouble ? "partial" : "ok");
    row[REASON] = gpustat_text(host->failure ? host->failure : trouble);
}

/* One device's row, from its host's. */
static void add_device(struct gpustat_report *report, const struct gpustat_cell *host_row,
                       const struct gpustat_device *device,
                       const struct gpustat_joined_node *joined)
{
    static const size_t inherited[] = {CLUSTER, NODE, STATUS, JOBS, USERS, REASON};
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
    struct means means = {0};
    if (!row)
        return;
    for (size_t i = 0; i < GPUSTAT_COUNT(inherited); i++)
        row[inherited[i]] = host_row[inherited[i]];
    row[GPU] = gpustat_integer(device->index);
    row[NAME] = gpustat_text(device->name);
    row[UUID] = gpustat_text(device->uuid);
    row[GPUS] = gpustat_integer(1);
    row[PROCESSES] = gpustat_integer_if(device->processes >= 0, device->processes);
    add_readings(&means, device);
    set_means(row, &means);
    if (!host_row[ALLOCATED].known)
        return;
    /* Which device a job has is certain only when jobs have all of them, or none. */
    bool all = joined->allocated == joined->total && host_row[GPUS].integer <= joined->total &&
               !device->mig;
    row[ALLOCATED] = gpustat_integer_if(all || !joined->allocated, all);
    bool idle = all && activity_of(device) == IDLE;
    row[IDLE_ALLOCATED] =
        gpustat_integer_if(idle || activity_of(device) == BUSY || !joined->allocated, idle);
}

static void add_to_total(struct gpustat_cell *total, const struct gpustat_cell *row)
{
    static const size_t summed[] = {GPUS, PROCESSES, ALLOCATED, IDLE_ALLOCATED};
    for (size_t i = 0; i < GPUSTAT_COUNT(summed); i++)
        if (row[summed[i]].known)
            total[summed[i]] = gpustat_integer(total[summed[i]].integer + row[summed[i]].integer);
}

int gpustat_live(const struct gpustat_state *state, const struct gpustat_query *query,
                 const struct gpustat_hosts *hosts, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_join join;
    struct gpustat_rows host_rows = {0};
    struct means overall = {0};
    size_t answered = 0;
    report->view = &gpustat_live_view;
    report->mode = gpustat_mode(query);
    report->from_snapshot = false;
    if (gpustat_join_state(report->pool, state, query, &join, error) < 0)
        return -1;
    if (hosts->count == 0)
        return 0;
    struct gpustat_cell *total = gpustat_add_row(report, &report->totals);
    for (size_t h = 0; total && h < hosts->count; h++) {
        const struct gpustat_host *host = &hosts->at[h];
        const struct gpustat_joined_node *joined = gpustat_joined(&join, host);
        struct gpustat_cell *row =
            gpustat_add_row(report, query->per_gpu && !host->failure ? &host_rows : &report->rows);
        if (!row)
            break;
        fill_host(report, row, host, joined);
        if (host->failure)
            continue;
        answered++;
        add_to_total(total, row);
        for (size_t i = 0; i < host->device_count; i++) {
            add_readings(&overall, &host->devices[i]);
            if (query->per_gpu)
                add_device(report, row, &host->devices[i], joined);
        }
    }
    if (!total)
        return gpustat_no_memory(error);
    set_means(total, &overall);
    total[CLUSTER] = gpustat_text(report->clusters.count == 1 ? report->clusters.items[0] : NULL);
    gpustat_note(report, "%zu of %zu host%s answered; WATTS, UTIL%% and MEM are means per GPU",
                 answered, hosts->count, gpustat_plural((int64_t)hosts->count));
    if (total[IDLE_ALLOCATED].integer)
        gpustat_note(report,
                     "IDLE: GPUs that are allocated, run no process and are at 0%% utilisation");
    return gpustat_sort(report, query->per_gpu ? "node,cluster,gpu" : "node,cluster", error);
}
