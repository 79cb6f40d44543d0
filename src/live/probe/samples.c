#include "live/live.h"
#include "util/map.h"
#include "vendor.h"

#include <math.h>

/* Drivers give all ones, in 16 or 32 bits, for a sensor that they cannot read. */
#define MOST_PERCENT 100
#define MOST_WATTS 4000

static void drop_odd_readings(struct gpustat_device *device)
{
    if (device->util_pct > MOST_PERCENT)
        device->util_pct = NAN;
    if (device->power_w > MOST_WATTS)
        device->power_w = NAN;

    if (device->mem_total_mib == 0)
        device->mem_total_mib = device->mem_used_mib = NAN;
    if (device->mem_used_mib > device->mem_total_mib)
        device->mem_used_mib = NAN;
}

static void count_processes(struct gpustat_sample *sample)
{
    /* A process on an unlisted device, as MIG causes, may be on any GPU that seems to have none. */
    bool is_in_doubt = !sample->has_processes;
    if (!sample->has_processes)
        sample->processes.count = 0;

    for (size_t i = 0; i < sample->processes.count; i++) {
        size_t position = sample->processes.at[i].device;
        if (position == GPUSTAT_UNLISTED_DEVICE)
            is_in_doubt = true;
        else if (sample->devices[position].processes != GPUSTAT_NOT_KNOWN)
            sample->devices[position].processes++;
    }

    for (size_t i = 0; is_in_doubt && i < sample->device_count; i++)
        if (sample->devices[i].processes == 0)
            sample->devices[i].processes = GPUSTAT_NOT_KNOWN;
}

static bool has_same_devices(const struct gpustat_sample *a, const struct gpustat_sample *b)
{
    if (a->device_count != b->device_count)
        return false;

    for (size_t i = 0; i < a->device_count; i++)
        if (a->devices[i].index != b->devices[i].index)
            return false;
    return true;
}

void gpustat_add_sample(struct gpustat_pool *pool, struct gpustat_samples *samples,
                        struct gpustat_sample sample)
{
    if (samples->count && !has_same_devices(samples->at, &sample))
        return;

    for (size_t i = 0; i < sample.device_count; i++)
        drop_odd_readings(&sample.devices[i]);
    count_processes(&sample);

    struct gpustat_sample *added = GPUSTAT_APPEND(pool, samples->at, samples->count);
    if (added)
        *added = sample;
}

/* Only every sample together can show that there were none. */
static int64_t most_processes(int64_t a, int64_t b)
{
    int64_t most = gpustat_max(a, b);
    return most > 0 ? most : gpustat_min(a, b);
}

static struct gpustat_device merge_device(const struct gpustat_samples *samples, size_t position)
{
    struct gpustat_device merged = samples->at->devices[position];
    struct gpustat_means means = {0};

    for (size_t i = 0; i < samples->count; i++) {
        const struct gpustat_device *device = &samples->at[i].devices[position];
        gpustat_add_readings(&means, device);
        merged.processes = most_processes(merged.processes, device->processes);
        merged.card = gpustat_max(merged.card, device->card);
    }

    merged.power_w = gpustat_mean_value(means.power_w);
    merged.util_pct = gpustat_mean_value(means.util_pct);
    merged.mem_used_mib = gpustat_mean_value(means.mem_used_mib);
    merged.mem_total_mib = gpustat_mean_value(means.mem_total_mib);
    return merged;
}

static void add_new_processes(struct gpustat_pool *pool, struct gpustat_processes processes,
                              struct gpustat_map *seen, struct gpustat_processes *all)
{
    for (size_t i = 0; i < processes.count; i++) {
        const struct gpustat_process *process = &processes.at[i];
        const int64_t place[] = {process->pid, (int64_t)process->device};
        struct gpustat_span key = {(const char *)place, sizeof place};
        if (gpustat_map_get(seen, key))
            continue;

        gpustat_map_put(pool, seen, key, process);
        gpustat_add_process(pool, all, *process);
    }
}

void gpustat_merge_samples(struct gpustat_pool *pool, const struct gpustat_samples *samples,
                           struct gpustat_host *host)
{
    host->device_count = samples->at->device_count;
    host->devices = samples->at->devices;
    for (size_t i = 0; i < host->device_count; i++)
        host->devices[i] = merge_device(samples, i);

    struct gpustat_map seen = {0};
    host->processes = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct gpustat_sample *sample = &samples->at[i];
        int64_t count = GPUSTAT_NOT_KNOWN;
        if (sample->has_processes)
            count = gpustat_count_processes(pool, sample->processes);

        host->processes = most_processes(host->processes, count);
        add_new_processes(pool, sample->processes, &seen, &host->evidence->processes);

        /* The first trouble stands, since it is likely to be the cause of any other. */
        if (!host->trouble)
            host->trouble = sample->trouble;
    }
}
