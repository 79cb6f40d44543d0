/* GPUs in use with no allocation. Someone is blamed for each, so doubt clears them. */
#include "strays.h"

/* Outside any job's cgroup only the user tells, since a site may keep no cgroups at all. */
static bool may_belong_to(const struct gpustat_process *process, const struct gpustat_job *job)
{
    if (!gpustat_is_in_some_job(process->cgroup))
        return process->uid == GPUSTAT_NOT_KNOWN || process->uid == job->uid;

    /* A snapshot has no SLUIDs. */
    return gpustat_is_in_job(process->cgroup, job) || (process->cgroup.sluid && !job->sluid);
}

static bool is_stray(const struct gpustat_probed *probed, const struct gpustat_process *process)
{
    if (!process->cgroup.is_known || probed->joined->has_unseen_jobs)
        return false;

    for (size_t i = 0; i < probed->stakes.count; i++)
        if (may_belong_to(process, probed->stakes.at[i].job))
            return false;
    return true;
}

/* Adds those on the device that have no allocation there. Returns whether there are any. */
static bool add_processes(struct gpustat_pool *pool, const struct gpustat_probed *probed,
                          size_t position, bool is_free, struct gpustat_processes *strays)
{
    struct gpustat_processes all = probed->host.evidence->processes;
    size_t before = strays->count;

    for (size_t i = 0; i < all.count; i++)
        if (all.at[i].device == position && (is_free || is_stray(probed, &all.at[i])))
            gpustat_add_process(pool, strays, all.at[i]);
    return strays->count > before;
}

struct gpustat_strays gpustat_find_strays(struct gpustat_pool *pool,
                                          const struct gpustat_probed *probed)
{
    const struct gpustat_host *host = &probed->host;
    struct gpustat_strays strays = {.gpus = GPUSTAT_NOT_KNOWN};
    if (probed->joined->node->unreadable)
        return strays;

    bool is_rest_free = gpustat_is_rest_free(probed);
    int64_t busy = 0;

    for (size_t i = 0; i < host->device_count; i++) {
        if (gpustat_use_of(&host->devices[i]) != GPUSTAT_BUSY)
            continue;
        busy++;

        bool is_free = is_rest_free && !gpustat_is_claimed(probed, i);
        if (add_processes(pool, probed, i, is_free, &strays.processes) || is_free)
            gpustat_ids_add(pool, &strays.devices, i);
    }

    strays.gpus = gpustat_max((int64_t)strays.devices.count, busy - probed->joined->allocated);
    return strays;
}
