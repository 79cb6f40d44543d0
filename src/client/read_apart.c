/* Reads Slurm in a child process, where a failure or a hang costs the caller nothing. */
#include "client/worker/worker.h"
#include "readers.h"
#include "store/snapshot.h"
#include "util/text.h"

/* In the worker, whose parent keeps the deadline and libslurm's stderr. */
static int send_state(void *context, int unused, struct gpustat_result *result,
                      struct gpustat_error *error)
{
    (void)unused;
    struct gpustat_reading *reading = context;
    reading->client->frontend = (struct gpustat_door){.captures_stderr = true};

    if (gpustat_read_state(reading, error) < 0)
        return -1;
    return gpustat_write_snapshot(reading->inputs.state, &result->out, error);
}

int gpustat_read_state_apart(struct gpustat_reading *reading, struct gpustat_state *state,
                             struct gpustat_error *error)
{
    struct gpustat_worker worker = {
        .task = send_state,
        .context = reading,
        .server = GPUSTAT_SERVER(reading->query.clusters.count),
    };
    struct gpustat_result reply = {0};

    int result = gpustat_worker_call(&worker, 0, reading->settings->timeout.seconds, &reply, error);
    if (result == 0)
        result = gpustat_parse_snapshot(reading->pool, gpustat_buffer_span(&reply.out), "of Slurm",
                                        state, error);

    gpustat_worker_stop(&worker);
    gpustat_result_release(&reply);
    return result;
}
