/* Means of readings, over devices or over time. Unknown readings stay out. */
#ifndef GPUSTAT_LIVE_MEAN_H
#define GPUSTAT_LIVE_MEAN_H

#include "live.h"

struct gpustat_mean {
    double sum;
    int64_t count;
};

struct gpustat_means {
    struct gpustat_mean power_w, util_pct, mem_used_mib, mem_total_mib;
};

void gpustat_add_readings(struct gpustat_means *means, const struct gpustat_device *device);
void gpustat_add_means(struct gpustat_means *total, const struct gpustat_means *part);

/* NAN without a reading. */
double gpustat_mean_value(struct gpustat_mean mean);

#endif
