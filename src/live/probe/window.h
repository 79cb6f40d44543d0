/* Probing many hosts, some at a time. */
#ifndef GPUSTAT_LIVE_PROBE_WINDOW_H
#define GPUSTAT_LIVE_PROBE_WINDOW_H

#include "carrier.h"

struct gpustat_probing {
    size_t fanout;
    double timeout; /* for each sample of each host */
    int samples;
    int interrupt; /* a descriptor that ends the run when it becomes readable, or -1 */

    void (*progress)(const void *context, size_t done, size_t all);
    const void *context;
};

/* Probes each host that has not failed already. No child is left when it returns. */
int gpustat_run_probes(struct gpustat_pool *pool, const struct gpustat_carrier *carrier,
                       const struct gpustat_probing *probing, struct gpustat_hosts *hosts,
                       struct gpustat_error *error);

#endif
