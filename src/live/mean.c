#include "live.h"

#include <math.h>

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
