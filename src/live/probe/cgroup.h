#ifndef GPUSTAT_LIVE_PROBE_CGROUP_H
#define GPUSTAT_LIVE_PROBE_CGROUP_H

#include "live/evidence.h"

/* From one line of /proc/PID/cgroup. An empty one is unknown. */
struct gpustat_cgroup gpustat_read_cgroup(struct gpustat_span line);

#endif
