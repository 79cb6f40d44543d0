#ifndef GPUSTAT_PROBE_CGROUP_H
#define GPUSTAT_PROBE_CGROUP_H

#include "model/live/evidence.h"

/* From one line of /proc/PID/cgroup. An empty one is unknown. */
struct gpustat_cgroup gpustat_read_cgroup(struct gpustat_span line);

#endif
