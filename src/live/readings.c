/* The readings of devices, and their means. */
#include "live.h"
#include "util/map.h"

#include <math.h>

void gpustat_add_process(struct gpustat_pool *pool, struct gpustat_processes *processes,
                         struct gpustat_process process)
{
    *GPUSTAT_APPEND(pool, processes->at, processes->count) = process;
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

static void add_reading(struct gpustat_mean *mean, double reading)
{
    if (isnan(reading))
        return;
    mean->sum += reading;
    mean->count++;
}

void gpustat_add_readings(struct gpustat_means *means, const struct gpustat_device *device)
{
    add_reading(&means->power_w, device->power_w);
    add_reading(&means->util_pct, device->util_pct);
    add_reading(&means->mem_used_mib, device->mem_used_mib);
    add_reading(&means->mem_total_mib, device->mem_total_mib);
}

static void add_mean(struct gpustat_mean *total, struct gpustat_mean part)
{
    total->sum += part.sum;
    total->count += part.count;
}

void gpustat_add_means(struct gpustat_means *total, const struct gpustat_means *part)
{
    add_mean(&total->power_w, part->power_w);
    add_mean(&total->util_pct, part->util_pct);
    add_mean(&total->mem_used_mib, part->mem_used_mib);
    add_mean(&total->mem_total_mib, part->mem_total_mib);
}

double gpustat_mean_value(struct gpustat_mean mean)
{
    return mean.count ? mean.sum / (double)mean.count : NAN;
}
