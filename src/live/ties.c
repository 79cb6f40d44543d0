/* Ties a node's devices to its jobs, where that is certain. Slurm's indices play no part: they
 * follow gres.conf, and need not be the driver's. */
#include "job_gpus.h"

#include <inttypes.h>

/* GPUs in use with no allocation. Someone is blamed for each, so doubt clears them. */

/* An unused GPU can show a percent or two. */
static bool is_surely_in_use(const struct gpustat_device *device)
{
    return device->processes > 0 ||
           (device->util_pct > 0 && device->mem_used_mib > GPUSTAT_IDLE_MEMORY_MIB);
}

static bool has_no_allocation(const struct gpustat_probed *probed,
                              const struct gpustat_process *process)
{
    if (!process->cgroup.is_known || gpustat_is_service(process) || probed->joined->has_unseen_jobs)
        return false;

    for (size_t i = 0; i < probed->jobs.count; i++)
        if (gpustat_may_belong_to(process, probed->jobs.at[i].job))
            return false;
    return true;
}

/* Adds those on the device that have no allocation there. Returns whether there are any. */
static bool add_processes(struct gpustat_pool *pool, const struct gpustat_probed *probed,
                          size_t position, bool is_free, struct gpustat_processes *unallocated)
{
    struct gpustat_processes all = probed->host.evidence->processes;
    size_t before = unallocated->count;

    for (size_t i = 0; i < all.count; i++)
        if (all.at[i].device == position && (is_free || has_no_allocation(probed, &all.at[i])))
            gpustat_add_process(pool, unallocated, all.at[i]);
    return unallocated->count > before;
}

/* For a node of Slurm's that has answered, once its devices are tied to its jobs. */
static struct gpustat_unallocated find_unallocated(struct gpustat_pool *pool,
                                                   const struct gpustat_probed *probed)
{
    const struct gpustat_host *host = &probed->host;
    struct gpustat_unallocated unallocated = {.gpus = GPUSTAT_NOT_KNOWN};
    if (probed->joined->node->unreadable || host->evidence->has_new_job)
        return unallocated;

    bool is_rest_free = gpustat_is_rest_free(probed);
    int64_t busy = 0;

    for (size_t i = 0; i < host->device_count; i++) {
        if (!is_surely_in_use(&host->devices[i]))
            continue;
        busy++;

        bool is_free = is_rest_free && !gpustat_is_owned(probed, i);
        if (add_processes(pool, probed, i, is_free, &unallocated.processes) || is_free)
            gpustat_ids_add(pool, &unallocated.devices, i);
    }

    unallocated.gpus =
        gpustat_max((int64_t)unallocated.devices.count, busy - probed->joined->allocated);
    return unallocated;
}

static bool holds_gpus_on(const struct gpustat_joined_node *joined, int64_t job_id)
{
    for (const struct gpustat_gres_alloc *held = joined->gres_allocs; held;
         held = held->next_on_node)
        if (held->job->id == job_id)
            return true;
    return false;
}

bool gpustat_has_gained_a_job(const struct gpustat_joined_node *before,
                              const struct gpustat_joined_node *after)
{
    for (const struct gpustat_gres_alloc *held = after->gres_allocs; held;
         held = held->next_on_node)
        if (!holds_gpus_on(before, held->job->id))
            return true;

    /* For the jobs that this reader cannot see. */
    return after->allocated > before->allocated;
}

struct gpustat_presence gpustat_presence_on(const struct gpustat_host *host, size_t position,
                                            const struct gpustat_job *job)
{
    struct gpustat_processes processes = host->evidence->processes;
    struct gpustat_presence presence = {0};

    for (size_t i = 0; i < processes.count; i++) {
        const struct gpustat_process *process = &processes.at[i];
        if (process->device != position || gpustat_is_service(process))
            continue;

        if (gpustat_is_in_job(process->cgroup, job))
            presence.own = true;
        else if (!gpustat_may_belong_to(process, job))
            presence.other = true;
    }
    return presence;
}

/* The job holds all the node's GPUs, or pam_slurm_adopt has put the login into its cgroup, which
 * shows its GPUs alone. */
static bool has_all_in_sight(const struct gpustat_probed *probed,
                             const struct gpustat_job_gpus *job_gpus)
{
    int64_t seen = (int64_t)probed->host.device_count;
    if (job_gpus->is_share || gpustat_counts_differ(probed))
        return false;

    if (job_gpus->gpus == probed->joined->total)
        return seen <= job_gpus->gpus;
    return seen == job_gpus->gpus && gpustat_is_in_job(probed->host.evidence->login, job_gpus->job);
}

static void tie_all(struct gpustat_pool *pool, const struct gpustat_host *host,
                    struct gpustat_job_gpus *job_gpus)
{
    job_gpus->is_tied = true;
    for (size_t i = 0; i < host->device_count; i++) {
        gpustat_ids_add(pool, &job_gpus->devices, i);
        if (gpustat_presence_on(host, i, job_gpus->job).other) {
            job_gpus->is_tied = false;
            job_gpus->trouble = "a process that is not its own is on its GPUs";
        }
    }

    if (!job_gpus->trouble && (int64_t)host->device_count < job_gpus->gpus)
        job_gpus->trouble = gpustat_print(pool, "only %zu of its %" PRId64 " GPUs are in sight",
                                          host->device_count, job_gpus->gpus);
}

static void tie_by_processes(struct gpustat_pool *pool, const struct gpustat_host *host,
                             struct gpustat_job_gpus *job_gpus)
{
    struct gpustat_ids alone_on = {0};
    int64_t used = 0;

    for (size_t i = 0; i < host->device_count; i++) {
        struct gpustat_presence presence = gpustat_presence_on(host, i, job_gpus->job);
        if (presence.own)
            used++;
        if (presence.own && !presence.other && !host->devices[i].mig)
            gpustat_ids_add(pool, &alone_on, i);
    }

    /* Without device cgroups, nothing keeps a job off the GPUs of others. */
    if (used > job_gpus->gpus && !job_gpus->is_share) {
        job_gpus->trouble = gpustat_print(pool, "it runs on %" PRId64 " GPUs, but holds %" PRId64,
                                          used, job_gpus->gpus);
        return;
    }

    job_gpus->devices = alone_on;
    job_gpus->is_tied = (int64_t)alone_on.count == gpustat_max(used, job_gpus->gpus);
}

/* If just as many devices are left as the job still lacks, they are its own. */
static void tie_the_rest(struct gpustat_pool *pool, const struct gpustat_probed *probed,
                         struct gpustat_job_gpus *job_gpus)
{
    const struct gpustat_host *host = &probed->host;
    if (job_gpus->is_tied || job_gpus->is_share ||
        (int64_t)host->device_count != probed->joined->total || gpustat_counts_differ(probed))
        return;

    struct gpustat_ids devices = {0};
    for (size_t i = 0; i < host->device_count; i++) {
        if (!gpustat_has_device(job_gpus->devices, i) && gpustat_is_owned(probed, i))
            continue;
        if (gpustat_presence_on(host, i, job_gpus->job).other)
            return;
        gpustat_ids_add(pool, &devices, i);
    }

    if ((int64_t)devices.count == job_gpus->gpus) {
        job_gpus->devices = devices;
        job_gpus->is_tied = true;
    }
}

static const char *why_untied(const struct gpustat_probed *probed,
                              const struct gpustat_job_gpus *job_gpus)
{
    if (job_gpus->is_share)
        return "it shares its GPU";
    if (gpustat_counts_differ(probed))
        return "the node's GPUs are cut into slices";
    return "its processes do not show which GPUs it has";
}

static void tie_jobs(struct gpustat_pool *pool, struct gpustat_probed *probed)
{
    struct gpustat_node_jobs jobs = probed->jobs;

    for (size_t i = 0; i < jobs.count; i++) {
        jobs.at[i].trouble = probed->host.trouble;
        if (has_all_in_sight(probed, &jobs.at[i]))
            tie_all(pool, &probed->host, &jobs.at[i]);
        else
            tie_by_processes(pool, &probed->host, &jobs.at[i]);
    }

    for (size_t i = 0; i < jobs.count; i++) {
        tie_the_rest(pool, probed, &jobs.at[i]);
        if (!jobs.at[i].is_tied && !jobs.at[i].trouble)
            jobs.at[i].trouble = why_untied(probed, &jobs.at[i]);
    }
}

struct gpustat_probed gpustat_tie_devices(struct gpustat_pool *pool,
                                          const struct gpustat_host *host,
                                          const struct gpustat_joined_node *joined)
{
    static struct gpustat_evidence no_evidence;

    struct gpustat_probed probed = {
        .host = *host,
        .joined = joined,
        .jobs = gpustat_jobs_on(pool, joined),
        .unallocated.gpus = GPUSTAT_NOT_KNOWN,
    };
    if (!host->evidence)
        probed.host.evidence = &no_evidence;

    for (size_t i = 0; i < probed.jobs.count; i++)
        probed.jobs.at[i].failure = host->failure;
    if (!joined || host->failure)
        return probed;

    tie_jobs(pool, &probed);
    gpustat_count_idle(&probed);
    probed.unallocated = find_unallocated(pool, &probed);
    return probed;
}
