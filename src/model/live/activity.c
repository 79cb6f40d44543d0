#include "activity.h"

#include <inttypes.h>
#include <math.h>

/* The driver itself may keep this much of an unused GPU. */
#define IDLE_MEMORY_MIB 1024

enum use {
    IDLE,
    BUSY,
    IN_DOUBT,
};

/* Slurm's indices need not be nvidia-smi's, so only counts are compared: at most `may_be_busy` of
 * the node's GPUs are at work, and whoever holds more than that leaves one idle. */
struct idleness {
    int64_t may_be_busy;
    bool exact;
};

struct gpustat_activity gpustat_no_activity(void)
{
    return (struct gpustat_activity){
        .gpus = GPUSTAT_NOT_KNOWN,
        .processes = GPUSTAT_NOT_KNOWN,
        .allocated = GPUSTAT_NOT_KNOWN,
        .idle_allocated = GPUSTAT_NOT_KNOWN,
    };
}

double gpustat_mean_value(struct gpustat_mean mean)
{
    return mean.count ? mean.sum / (double)mean.count : NAN;
}

static void add_reading(struct gpustat_mean *mean, double reading)
{
    if (isnan(reading))
        return;
    mean->sum += reading;
    mean->count++;
}

static void add_readings(struct gpustat_activity *activity, const struct gpustat_device *device)
{
    add_reading(&activity->power_w, device->power_w);
    add_reading(&activity->util_pct, device->util_pct);
    add_reading(&activity->mem_used_mib, device->mem_used_mib);
    add_reading(&activity->mem_total_mib, device->mem_total_mib);
}

/* nvidia-smi lists neither graphics processes (EGL, Vulkan) nor those of another PID namespace, so
 * an empty list alone proves nothing. */
static enum use use_of(const struct gpustat_device *device)
{
    if (device->processes > 0 || device->util_pct > 0)
        return BUSY;
    if (device->processes == 0 && device->util_pct == 0 && device->mem_used_mib <= IDLE_MEMORY_MIB)
        return IDLE;
    return IN_DOUBT;
}

static struct idleness find_idleness(const struct gpustat_host *host,
                                     const struct gpustat_joined_node *joined)
{
    int64_t idle = 0;
    int64_t in_doubt = 0;
    bool sliced = joined->mig;
    for (size_t i = 0; i < host->device_count; i++) {
        enum use use = use_of(&host->devices[i]);
        if (use == IDLE)
            idle++;
        if (use == IN_DOUBT)
            in_doubt++;
        if (host->devices[i].mig)
            sliced = true;
    }

    /* A login may see only some slices of a card, so an idle card proves nothing. */
    if (sliced || joined->node->unreadable)
        return (struct idleness){.may_be_busy = joined->total};

    int64_t seen = (int64_t)host->device_count;
    return (struct idleness){
        .may_be_busy = gpustat_max(joined->total, seen) - idle,
        .exact = in_doubt == 0 && seen >= joined->total,
    };
}

/* The jobs that hold more than `most` of the node's GPUs. Shares count as one GPU. */
static struct gpustat_job_names
jobs_holding_over(struct gpustat_pool *pool, const struct gpustat_joined_node *joined, int64_t most)
{
    struct gpustat_job_names names = {.known = true};
    int64_t gpus = 0;

    for (const struct gpustat_holding *held = joined->holdings; held; held = held->next_on_node) {
        /* A job's holdings are next to each other. */
        gpus += held->gpus;
        if (held->next_on_node && held->next_on_node->job == held->job)
            continue;

        if (gpustat_max(gpus, 1) > most) {
            gpustat_list_add(pool, &names.jobs, gpustat_job_name(pool, held->job));
            gpustat_list_add_once(pool, &names.users, held->job->user);
        }
        gpus = 0;
    }

    gpustat_list_sort(&names.jobs);
    gpustat_list_sort(&names.users);
    return names;
}

static void warn_of_doubt(struct gpustat_pool *pool, const struct gpustat_host *host,
                          struct gpustat_list *warnings)
{
    for (size_t i = 0; i < host->device_count; i++) {
        const struct gpustat_device *device = &host->devices[i];
        if (device->processes != 0 || use_of(device) != IN_DOUBT)
            continue;

        const char *cause = "hold memory for a process that nvidia-smi does not list";
        if (isnan(device->util_pct) || isnan(device->mem_used_mib))
            cause = "give no reading of utilisation or memory";
        gpustat_warn(pool, warnings, "some GPUs %s; they are not counted as idle", cause);
    }
}

static void compare_with_slurm(struct gpustat_pool *pool, const struct gpustat_host *host,
                               const struct gpustat_joined_node *joined,
                               struct gpustat_activity *activity, struct gpustat_list *warnings)
{
    struct idleness idleness = find_idleness(host, joined);
    int64_t idle = gpustat_max(0, joined->allocated - idleness.may_be_busy);
    activity->idlers = jobs_holding_over(pool, joined, idleness.may_be_busy);

    /* A lower bound of zero says nothing. */
    if (idle > 0 || idleness.exact || activity->allocated == 0)
        activity->idle_allocated = idle;
    else
        warn_of_doubt(pool, host, warnings);

    /* pam_slurm_adopt puts a login into a job's cgroup, which shows that job's GPUs alone. */
    bool sliced = joined->mig || host->devices[0].mig;
    if (!activity->trouble && !sliced && activity->gpus < joined->total)
        activity->trouble = gpustat_print(pool, "this session sees %" PRId64 " of %" PRId64 " GPUs",
                                          activity->gpus, joined->total);
}

struct gpustat_activity gpustat_host_activity(struct gpustat_pool *pool,
                                              const struct gpustat_host *host,
                                              const struct gpustat_joined_node *joined,
                                              struct gpustat_list *warnings)
{
    struct gpustat_activity activity = gpustat_no_activity();
    activity.failure = host->failure;
    activity.trouble = host->trouble;
    activity.processes = host->processes;
    if (!host->failure)
        activity.gpus = (int64_t)host->device_count;
    for (size_t i = 0; i < host->device_count; i++)
        add_readings(&activity, &host->devices[i]);

    if (!joined)
        return activity;

    activity.cluster = joined->cluster;
    activity.holders = jobs_holding_over(pool, joined, 0);
    if (!joined->node->unreadable)
        activity.allocated = joined->allocated;
    if (!host->failure)
        compare_with_slurm(pool, host, joined, &activity, warnings);
    return activity;
}

struct gpustat_activity gpustat_device_activity(const struct gpustat_device *device,
                                                const struct gpustat_activity *of_host,
                                                const struct gpustat_joined_node *joined)
{
    struct gpustat_activity activity = gpustat_no_activity();
    activity.gpus = 1;
    activity.processes = device->processes;
    activity.trouble = of_host->trouble;
    activity.cluster = of_host->cluster;
    activity.holders = of_host->holders;
    add_readings(&activity, device);

    if (!joined || of_host->allocated == GPUSTAT_NOT_KNOWN)
        return activity;

    /* Which device a job has is certain only when jobs have all of them, or none. */
    bool all_allocated =
        joined->allocated == joined->total && of_host->gpus <= joined->total && !device->mig;
    if (all_allocated)
        activity.allocated = 1;
    else if (joined->allocated == 0)
        activity.allocated = 0;

    enum use use = use_of(device);
    if (all_allocated && use == IDLE)
        activity.idle_allocated = 1;
    else if (use == BUSY || joined->allocated == 0)
        activity.idle_allocated = 0;
    return activity;
}

static void add_count(int64_t *total, int64_t part)
{
    if (part != GPUSTAT_NOT_KNOWN)
        *total = gpustat_max(*total, 0) + part;
}

static void add_mean(struct gpustat_mean *total, struct gpustat_mean part)
{
    total->sum += part.sum;
    total->count += part.count;
}

void gpustat_add_activity(struct gpustat_activity *total, const struct gpustat_activity *part)
{
    add_count(&total->gpus, part->gpus);
    add_count(&total->processes, part->processes);
    add_count(&total->allocated, part->allocated);
    add_count(&total->idle_allocated, part->idle_allocated);

    add_mean(&total->power_w, part->power_w);
    add_mean(&total->util_pct, part->util_pct);
    add_mean(&total->mem_used_mib, part->mem_used_mib);
    add_mean(&total->mem_total_mib, part->mem_total_mib);
}
