/* One running carrier, and what it has printed so far. */
#ifndef GPUSTAT_LIVE_PROBE_CONNECTION_H
#define GPUSTAT_LIVE_PROBE_CONNECTION_H

#include "carrier.h"

#include <poll.h>
#include <sys/types.h>

enum gpustat_stream {
    GPUSTAT_OUT,
    GPUSTAT_ERR,
    GPUSTAT_STREAMS,
};

struct gpustat_connection {
    struct gpustat_host *host; /* NULL while it is closed */
    const struct gpustat_carrier *carrier;
    bool is_retry;
    pid_t pid;
    struct pollfd *streams; /* borrowed from the array that the caller polls */
    struct gpustat_buffer text[GPUSTAT_STREAMS];
};

/* Makes a closed connection, which keeps its pipes in GPUSTAT_STREAMS entries of `streams`. */
void gpustat_connection_init(struct gpustat_connection *connection,
                             const struct gpustat_carrier *carrier, struct pollfd *streams);

/* Returns 0, or an errno value and leaves it closed. */
int gpustat_connection_open(struct gpustat_connection *connection, struct gpustat_host *host,
                            bool is_retry);

/* Reads what the last poll found. False once there is more than GPUSTAT_MAX_HOST_OUTPUT. */
bool gpustat_connection_receive(struct gpustat_connection *connection);

/* Whether the carrier has printed all that it will. */
bool gpustat_connection_has_ended(struct gpustat_connection *connection);

/* Kills the carrier with all that it started, and fills the host from its output. `failure` is why
 * it is cut off, or NULL. Returns whether the host is worth another try. */
bool gpustat_connection_close(struct gpustat_pool *pool, struct gpustat_connection *connection,
                              const char *failure);

#endif
