/* Probing hosts over ssh, with a count of those that are done. */
#ifndef GPUSTAT_PROBE_SSH_H
#define GPUSTAT_PROBE_SSH_H

#include "gpustat/live.h"

struct gpustat_host_counter {
    void (*count)(void *context, size_t done, size_t all); /* may be NULL */
    void *context;
};

/* As gpustat_probe_hosts, for a caller whose progress function needs a context. */
int gpustat_probe_and_count(struct gpustat_pool *pool, const struct gpustat_ssh *ssh,
                            struct gpustat_host_counter counter, struct gpustat_hosts *hosts,
                            struct gpustat_error *error);

#endif
