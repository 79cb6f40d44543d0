#ifndef GPUSTAT_CLIENT_FIND_HOSTS_H
#define GPUSTAT_CLIENT_FIND_HOSTS_H

#include "client.h"
#include "live/live.h"

/* Also reads the state, where there is one. */
int gpustat_find_hosts(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                       struct gpustat_error *error);

#endif
