/* Chooses hosts, from a hostfile or from Slurm, and probes their GPUs. */
#include "readers.h"

#include "base/buffer_span.h"
#include "gpustat/files.h"
#include "gpustat/snapshot.h"
#include "guard/guard.h"
#include "model/live/join.h"
#include "sources/probe/ssh.h"
#include "sources/slurm/load.h"
#include "store/privacy.h"
#include "views/common.h"

#include <stdio.h>
#include <time.h>

static int read_hostfile(struct gpustat_pool *pool, const char *path, struct gpustat_hosts *hosts,
                         struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};

    int result = gpustat_read_file(path, "hostfile", GPUSTAT_MAX_HOSTFILE_BYTES, &text, error);
    if (result == 0)
        result = gpustat_parse_hostfile(pool, gpustat_buffer_span(&text), gpustat_input_name(path),
                                        hosts, error);

    gpustat_buffer_release(&text);
    return result;
}

/* In the worker, whose parent keeps the deadline and libslurm's stderr. */
static int send_state(void *context, int unused, struct gpustat_result *result,
                      struct gpustat_error *error)
{
    (void)unused;
    struct gpustat_reading *reading = context;
    reading->client->door = (struct gpustat_door){.captures_stderr = true};

    if (gpustat_read_state(reading, error) < 0)
        return -1;
    return gpustat_write_snapshot(reading->inputs.state, &result->out, error);
}

static int read_state_apart(struct gpustat_reading *reading, struct gpustat_state *state,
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

/* With a hostfile Slurm is a bonus, so it is asked from a child process, which may hang or die. */
static void try_slurm(struct gpustat_reading *reading)
{
    struct gpustat_state *state = gpustat_alloc(reading->pool, 1, sizeof *state);
    struct gpustat_error problem = {0};
    if (!state || !gpustat_has_slurm_conf())
        return;

    if (read_state_apart(reading, state, &problem) == 0) {
        reading->inputs.state = state;
        reading->report->is_private = gpustat_private_kinds(state) != 0;
    } else {
        gpustat_warn(reading->pool, &reading->report->warnings, "jobs are not shown: %s",
                     gpustat_error_text(&problem));
    }
    gpustat_error_clear(&problem);
}

int gpustat_choose_hosts(const struct gpustat_state *state, const struct gpustat_query *query,
                         struct gpustat_hosts *hosts, struct gpustat_report *report,
                         struct gpustat_error *error)
{
    if (hosts->count == 0) {
        struct gpustat_surveys surveys;
        if (gpustat_begin_report(&gpustat_live_view, state, query, report, &surveys, error) < 0)
            return -1;
        gpustat_add_surveyed_hosts(report->pool, &surveys, hosts);
    }

    struct gpustat_join join;
    if (gpustat_join_state(report->pool, state, query, &join, error) < 0)
        return -1;

    gpustat_sift_hosts(&join, query, hosts, &report->warnings);
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}

static int find_hosts(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                      struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    const char *hostfile = settings->hostfile.text;
    if (hostfile && read_hostfile(reading->pool, hostfile, hosts, error) < 0)
        return -1;

    reading->needs |= GPUSTAT_NEEDS_JOBS;
    if (hostfile && !settings->from.is_set)
        try_slurm(reading);
    else if (gpustat_read_state(reading, error) < 0)
        return -1;

    return gpustat_choose_hosts(reading->inputs.state, &reading->query, hosts, reading->report,
                                error);
}

static void count_hosts(void *client, size_t done, size_t all)
{
    char text[80];
    (void)snprintf(text, sizeof text, "%zu of %zu hosts", done, all);
    gpustat_tell_progress(client, text);
}

static int probe(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                 struct gpustat_error *error)
{
    const struct gpustat_door *door = &reading->client->door;
    struct gpustat_ssh ssh = {
        .command = reading->settings->ssh.text,
        .fanout = (size_t)reading->settings->fanout.number,
        .timeout = reading->settings->host_timeout.seconds,
        .interrupt = -1,
    };

    if (door->before_probes) {
        ssh.interrupt = door->before_probes(door->context, error);
        if (ssh.interrupt < 0)
            return -1;
    }

    struct gpustat_host_counter counter = {.count = count_hosts, .context = reading->client};
    int result = gpustat_probe_and_count(reading->pool, &ssh, counter, hosts, error);
    gpustat_tell_progress(reading->client, NULL);

    if (door->after_probes)
        door->after_probes(door->context);
    return result;
}

int gpustat_read_probes(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_hosts *hosts = gpustat_alloc(reading->pool, 1, sizeof *hosts);
    if (!hosts)
        return gpustat_no_memory(error);
    if (find_hosts(reading, hosts, error) < 0)
        return -1;

    reading->inputs.hosts = hosts;
    reading->report->time = time(NULL);
    return probe(reading, hosts, error);
}
