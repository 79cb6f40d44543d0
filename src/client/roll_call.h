#ifndef GPUSTAT_CLIENT_ROLL_CALL_H
#define GPUSTAT_CLIENT_ROLL_CALL_H

#include "client.h"
#include "live/live.h"

/* Fails each host whose slurmd does not answer in its time. Each host has a job to be probed in. */
int gpustat_call_roll(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                      struct gpustat_error *error);

#endif
