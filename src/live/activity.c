#include "activity.h"

#include <inttypes.h>
#include <math.h>

/* At most `may_be_busy` of the node's GPUs are at work. */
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
        .unallocated_busy = GPUSTAT_NOT_KNOWN,
    };
}

static struct idleness find_idleness(const struct gpustat_probed *probed)
{
    const struct gpustat_host *host = &probed->host;
    int64_t total = probed->joined->total;

    /* A login may see only some slices of a card, so an idle card proves nothing. */
    if (gpustat_counts_differ(probed))
        return (struct idleness){.may_be_busy = total};

    int64_t idle = 0;
    int64_t in_doubt = 0;
    for (size_t i = 0; i < host->device_count; i++) {
        enum gpustat_device_use use = gpustat_use_of(&host->devices[i]);
        if (use == GPUSTAT_IDLE)
            idle++;
        if (use == GPUSTAT_IN_DOUBT)
            in_doubt++;
    }

    int64_t seen = (int64_t)host->device_count;
    return (struct idleness){
        .may_be_busy = gpustat_max(total, seen) - idle,
        .exact = in_doubt == 0 && seen >= total,
    };
}

static void add_name(struct gpustat_pool *pool, struct gpustat_job_names *names,
                     const struct gpustat_job *job)
{
    gpustat_list_add(pool, &names->jobs, gpustat_job_name(pool, job));
    gpustat_list_add_once(pool, &names->users, job->user);
}

static void close_names(struct gpustat_job_names *names)
{
    names->known = true;
    gpustat_list_sort(&names->jobs);
    gpustat_list_sort(&names->users);
}

static void warn_of_doubt(struct gpustat_pool *pool, const struct gpustat_host *host,
                          struct gpustat_list *warnings)
{
    for (size_t i = 0; i < host->device_count; i++) {
        const struct gpustat_device *device = &host->devices[i];
        if (device->processes != 0 || gpustat_use_of(device) != GPUSTAT_IN_DOUBT)
            continue;

        const char *cause = "hold memory for a process that the driver does not list";
        if (isnan(device->util_pct) || isnan(device->mem_used_mib))
            cause = "give no reading of utilisation or memory";
        gpustat_warn(pool, warnings, "some GPUs %s; they are not counted as idle", cause);
    }
}

static void compare_with_slurm(struct gpustat_pool *pool, const struct gpustat_probed *probed,
                               struct gpustat_activity *activity, struct gpustat_list *warnings)
{
    const struct gpustat_joined_node *joined = probed->joined;
    int64_t idle_in_jobs = 0;

    for (size_t i = 0; i < probed->jobs.count; i++) {
        const struct gpustat_job_gpus *job_gpus = &probed->jobs.at[i];
        if (job_gpus->idle > 0)
            add_name(pool, &activity->idlers, job_gpus->job);
        if (job_gpus->idle > 0 && !job_gpus->is_share)
            idle_in_jobs += job_gpus->idle;
    }
    close_names(&activity->idlers);

    /* A lower bound of zero says nothing. */
    struct idleness idleness = find_idleness(probed);
    int64_t idle = gpustat_max(idle_in_jobs, joined->allocated - idleness.may_be_busy);
    if (idle > 0 || idleness.exact || activity->allocated == 0)
        activity->idle_allocated = idle;
    else
        warn_of_doubt(pool, &probed->host, warnings);

    /* pam_slurm_adopt puts a login into a job's cgroup, which shows that job's GPUs alone. */
    if (!activity->trouble && !gpustat_counts_differ(probed) && activity->gpus < joined->total)
        activity->trouble = gpustat_print(pool, "this session sees %" PRId64 " of %" PRId64 " GPUs",
                                          activity->gpus, joined->total);
}

struct gpustat_activity gpustat_host_activity(struct gpustat_pool *pool,
                                              const struct gpustat_probed *probed,
                                              struct gpustat_list *warnings)
{
    const struct gpustat_host *host = &probed->host;
    struct gpustat_activity activity = gpustat_no_activity();
    activity.failure = host->failure;
    activity.trouble = host->trouble;
    activity.processes = host->processes;
    if (!host->failure)
        activity.gpus = (int64_t)host->device_count;
    for (size_t i = 0; i < host->device_count; i++)
        gpustat_add_readings(&activity.means, &host->devices[i]);

    if (!probed->joined)
        return activity;

    for (size_t i = 0; i < probed->jobs.count; i++)
        add_name(pool, &activity.holders, probed->jobs.at[i].job);
    close_names(&activity.holders);

    activity.cluster = probed->joined->cluster;
    activity.unallocated_busy = probed->unallocated.gpus;
    if (!probed->joined->node->unreadable)
        activity.allocated = probed->joined->allocated;
    if (!host->failure)
        compare_with_slurm(pool, probed, &activity, warnings);
    return activity;
}

/* 1, 0 or GPUSTAT_NOT_KNOWN. */
static int64_t is_allocated(const struct gpustat_probed *probed, size_t position)
{
    const struct gpustat_joined_node *joined = probed->joined;
    if (joined->node->unreadable)
        return GPUSTAT_NOT_KNOWN;

    bool jobs_have_all = joined->allocated == joined->total &&
                         (int64_t)probed->host.device_count <= joined->total &&
                         !probed->host.devices[position].mig;
    if (jobs_have_all || gpustat_is_owned(probed, position))
        return 1;
    return gpustat_is_rest_free(probed) ? 0 : GPUSTAT_NOT_KNOWN;
}

struct gpustat_activity gpustat_device_activity(struct gpustat_pool *pool,
                                                const struct gpustat_probed *probed,
                                                size_t position,
                                                const struct gpustat_activity *of_host)
{
    const struct gpustat_device *device = &probed->host.devices[position];
    struct gpustat_activity activity = gpustat_no_activity();
    activity.gpus = 1;
    activity.processes = device->processes;
    activity.trouble = of_host->trouble;
    activity.cluster = of_host->cluster;
    gpustat_add_readings(&activity.means, device);

    if (!probed->joined)
        return activity;

    for (size_t i = 0; i < probed->jobs.count; i++)
        if (gpustat_may_hold(probed, &probed->jobs.at[i], position))
            add_name(pool, &activity.holders, probed->jobs.at[i].job);
    close_names(&activity.holders);

    enum gpustat_device_use use = gpustat_use_of(device);
    activity.allocated = is_allocated(probed, position);
    if (activity.allocated == 1 && use == GPUSTAT_IDLE)
        activity.idle_allocated = 1;
    else if (activity.allocated == 0 || (use == GPUSTAT_BUSY && !probed->joined->node->unreadable))
        activity.idle_allocated = 0;

    if (gpustat_has_device(probed->unallocated.devices, position))
        activity.unallocated_busy = 1;
    else if (probed->unallocated.gpus == (int64_t)probed->unallocated.devices.count)
        activity.unallocated_busy = 0;
    return activity;
}

static void add_count(int64_t *total, int64_t part)
{
    if (part != GPUSTAT_NOT_KNOWN)
        *total = gpustat_max(*total, 0) + part;
}

void gpustat_add_activity(struct gpustat_activity *total, const struct gpustat_activity *part)
{
    add_count(&total->gpus, part->gpus);
    add_count(&total->processes, part->processes);
    add_count(&total->allocated, part->allocated);
    add_count(&total->idle_allocated, part->idle_allocated);
    add_count(&total->unallocated_busy, part->unallocated_busy);
    gpustat_add_means(&total->means, &part->means);
}
