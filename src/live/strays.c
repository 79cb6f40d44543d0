/* GPUs in use with no allocation. Someone is blamed for each, so doubt clears them. */
#include "job_gpus.h"

/* An unused GPU can show a percent or two. */
static bool is_surely_in_use(const struct gpustat_device *device)
{
    return device->processes > 0 ||
           (device->util_pct > 0 && device->mem_used_mib > GPUSTAT_IDLE_MEMORY_MIB);
}

static bool is_stray(const struct gpustat_probed *probed, const struct gpustat_process *process)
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
        if (all.at[i].device == position && (is_free || is_stray(probed, &all.at[i])))
            gpustat_add_process(pool, unallocated, all.at[i]);
    return unallocated->count > before;
}

struct gpustat_unallocated gpustat_find_unallocated(struct gpustat_pool *pool,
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
