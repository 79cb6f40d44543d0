#ifndef GPUSTAT_LIVE_PROBED_H
#define GPUSTAT_LIVE_PROBED_H

#include "stakes.h"

struct gpustat_probed_nodes {
    size_t count;
    struct gpustat_probed *at;
    bool is_inside; /* they were probed inside jobs */
};

/* One for each host, or for each run of hosts that stand for the jobs on one node. */
struct gpustat_probed_nodes gpustat_study_probes(const struct gpustat_join *join,
                                                 const struct gpustat_hosts *hosts);

#endif
