#include "vendor.h"

#include <math.h>

extern const struct gpustat_vendor gpustat_nvidia, gpustat_amd;

/* NVIDIA is first, as a host with its cards may also have AMD graphics in its processor. */
const struct gpustat_vendor *const gpustat_vendors[] = {&gpustat_nvidia, &gpustat_amd, NULL};

struct gpustat_device gpustat_unread_device(void)
{
    return (struct gpustat_device){
        .power_w = NAN, .util_pct = NAN, .mem_used_mib = NAN, .mem_total_mib = NAN};
}

struct gpustat_device *gpustat_add_device(struct gpustat_pool *pool, struct gpustat_sample *sample,
                                          int64_t index)
{
    if (sample->device_count == GPUSTAT_MAX_DEVICES)
        return NULL;

    struct gpustat_device *device = GPUSTAT_APPEND(pool, sample->devices, sample->device_count);
    if (!device)
        return NULL;

    *device = gpustat_unread_device();
    device->index = index;
    return device;
}

void gpustat_list_process(struct gpustat_pool *pool, struct gpustat_sample *sample, size_t device,
                          int64_t pid)
{
    struct gpustat_process process = {.device = device, .pid = pid, .uid = GPUSTAT_NOT_KNOWN};
    gpustat_add_process(pool, &sample->processes, process);
}
