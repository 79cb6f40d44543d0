/* From a vendor's samples to one set of readings. */
#ifndef GPUSTAT_LIVE_PROBE_SAMPLES_H
#define GPUSTAT_LIVE_PROBE_SAMPLES_H

#include "vendor.h"

struct gpustat_samples {
    size_t count;
    struct gpustat_sample *at;
};

/* Makes its odd readings unknown, and counts each device's processes. A sample of other devices
 * than the first's is left out. */
void gpustat_add_sample(struct gpustat_pool *pool, struct gpustat_samples *samples,
                        struct gpustat_sample sample);

/* Fills a host that has `evidence` from at least one sample: the means of the readings, the most
 * processes at one time, and every process that was seen. */
void gpustat_merge_samples(struct gpustat_pool *pool, const struct gpustat_samples *samples,
                           struct gpustat_host *host);

#endif
