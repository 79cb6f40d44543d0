/* One running ssh or srun, and what it has printed so far. */
#ifndef GPUSTAT_LIVE_PROBE_CONNECTION_H
#define GPUSTAT_LIVE_PROBE_CONNECTION_H

#include "live/live.h"
#include "transport.h"
#include "util/pool.h"

#include <poll.h>
#include <sys/types.h>

/* The script that runs on each host. Marker lines part its output, and fence it off from login
 * banners:
 *
 *     begin SAMPLES;STEP;SLURM'S INDICES;VISIBLE DEVICES
 *     login UID CGROUP
 *
 * and then, for each sample and each vendor that is present,
 *
 *     gpus VENDOR          the first command's output follows
 *     processes STATUS     that command's status; the second one's output follows
 *     end STATUS
 *     PID UID CGROUP       for each process
 */

#define GPUSTAT_MARK "@slurm-gpustat "

/* The pause between two samples. */
#define GPUSTAT_SAMPLE_SECONDS 1

/* For sh -c. A query that hangs is ended after `seconds`, and the script with it. So do the signals
 * that a job may be sent. Its exit status is always 0, since Slurm makes a step's part of the job's
 * own record. */
const char *gpustat_probe_script(struct gpustat_pool *pool, int seconds, int samples);

enum gpustat_stream {
    GPUSTAT_OUT,
    GPUSTAT_ERR,
    GPUSTAT_STREAMS,
};

struct gpustat_connection {
    struct gpustat_host *host; /* NULL while it is closed */
    const struct gpustat_transport *transport;
    bool is_retry;
    pid_t pid;
    struct pollfd *streams; /* borrowed from the array that the caller polls */
    struct gpustat_buffer text[GPUSTAT_STREAMS];
};

/* Makes a closed connection, which keeps its pipes in GPUSTAT_STREAMS entries of `streams`. */
void gpustat_connection_init(struct gpustat_connection *connection,
                             const struct gpustat_transport *transport, struct pollfd *streams);

/* Returns 0, or an errno value and leaves it closed. */
int gpustat_connection_open(struct gpustat_connection *connection, struct gpustat_host *host,
                            bool is_retry);

/* Reads what the last poll found. False once there is more than GPUSTAT_MAX_HOST_OUTPUT. */
bool gpustat_connection_receive(struct gpustat_connection *connection);

/* Whether the transport has printed all that it will. */
bool gpustat_connection_has_ended(struct gpustat_connection *connection);

/* Kills the process and all that it started, and reads nothing. */
void gpustat_connection_kill(struct gpustat_connection *connection);
/* Kills the transport with all that it started, and fills the host from its output. `failure` is
 * why it is cut off, or NULL. Returns whether the host is worth another try. */
bool gpustat_connection_close(struct gpustat_pool *pool, struct gpustat_connection *connection,
                              const char *failure);

/* Fills the host from what the script printed. `failure` is what is known to have gone wrong, or
 * NULL. If the script never ran and that is NULL, the caller has to give the host its failure. */
void gpustat_read_outcome(struct gpustat_pool *pool, struct gpustat_span out, const char *failure,
                          struct gpustat_host *host);

#endif
