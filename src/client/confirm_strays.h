#ifndef GPUSTAT_CLIENT_CONFIRM_STRAYS_H
#define GPUSTAT_CLIENT_CONFIRM_STRAYS_H

#include "readers.h"

/* If GPUs seem to be in use with no allocation, asks Slurm again, and marks the hosts on which a
 * job may have started while they were probed. */
int gpustat_confirm_strays(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                           struct gpustat_error *error);

#endif
