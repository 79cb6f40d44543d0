/* Writing to the host command's stdout or stderr without changing how the host ends. */
#ifndef GPUSTAT_PLUGIN_STREAM_H
#define GPUSTAT_PLUGIN_STREAM_H

#include "client/frontend.h"

struct gpustat_stream {
    int fd;
    bool job_follows; /* the host and its job will write here too, so room is left for them */
    double deadline;  /* by gpustat_monotonic; it holds only if a job follows */
    int interrupt;    /* a descriptor that ends the wait when it becomes readable, or -1 */
};

/* Whether the descriptor is the one that the host was started with. If that was closed, the number
 * may now belong to one of the host's own files or sockets. */
bool gpustat_stream_is_inherited(int fd);

/* Returns 0 or an errno value. Raises no signal, and leaves none pending. */
int gpustat_stream_write(const struct gpustat_stream *stream, const struct gpustat_buffer *text);

#endif
