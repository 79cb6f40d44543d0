#include "live.h"
#include "util/map.h"

void gpustat_add_process(struct gpustat_pool *pool, struct gpustat_processes *processes,
                         struct gpustat_process process)
{
    struct gpustat_process *added = GPUSTAT_APPEND(pool, processes->at, processes->count);
    if (added)
        *added = process;
}

int64_t gpustat_count_processes(struct gpustat_pool *pool, struct gpustat_processes processes)
{
    struct gpustat_map seen = {0};
    int64_t count = 0;

    for (size_t i = 0; i < processes.count; i++) {
        const struct gpustat_process *process = &processes.at[i];
        struct gpustat_span key = gpustat_number_key(&process->pid);

        if (process->pid == GPUSTAT_NOT_KNOWN || !gpustat_map_get(&seen, key))
            count++;
        gpustat_map_put(pool, &seen, key, process);
    }
    return count;
}

/* Outside any job's cgroup only the user tells, since a site may keep no cgroups at all. */
bool gpustat_may_belong_to(const struct gpustat_process *process, const struct gpustat_job *job)
{
    if (!gpustat_is_in_some_job(process->cgroup))
        return process->uid == GPUSTAT_NOT_KNOWN || process->uid == job->uid;

    /* A snapshot has no SLUIDs. */
    return gpustat_is_in_job(process->cgroup, job) || (process->cgroup.sluid && !job->sluid);
}
