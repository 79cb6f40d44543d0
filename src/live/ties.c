/* Ties a node's devices to its jobs, where that is certain. Slurm's indices play no part: they
 * follow gres.conf, and need not be the driver's. */
#include "job_gpus.h"

#include <inttypes.h>

/* Whether a process of the job is on the device, and whether one is that is surely not its own. */
struct presence {
    bool own, other;
};

static struct presence presence_on(const struct gpustat_host *host, size_t position,
                                   const struct gpustat_job *job)
{
    struct gpustat_processes processes = host->evidence->processes;
    struct presence presence = {0};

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
        if (presence_on(host, i, job_gpus->job).other) {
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
        struct presence presence = presence_on(host, i, job_gpus->job);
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
        if (presence_on(host, i, job_gpus->job).other)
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
    probed.unallocated = gpustat_find_unallocated(pool, &probed);
    return probed;
}
