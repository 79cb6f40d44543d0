/* Probes the GPUs, over ssh or inside the caller's jobs. */
#include "live/job_gpus.h"
#include "live/live.h"
#include "live/probe/transport.h"
#include "readers.h"
#include "slurm/libslurm.h"
#include "util/pool.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static void count_hosts(const void *client, size_t done, size_t all)
{
    char text[80];
    (void)snprintf(text, sizeof text, "%zu of %zu hosts", done, all);
    gpustat_tell_progress(client, text);
}

/* `sample` has no --samples. */
static int samples_of(const struct gpustat_settings *settings)
{
    return (int)gpustat_max(1, settings->samples.number);
}

static int probe(struct gpustat_reading *reading, const struct gpustat_transport *transport,
                 struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    const struct gpustat_door *frontend = &reading->client->frontend;
    struct gpustat_probing probing = {
        .fanout = (size_t)reading->settings->fanout.number,
        .timeout = reading->settings->host_timeout.seconds,
        .samples = samples_of(reading->settings),
        .interrupt = -1,
        .progress = count_hosts,
        .context = reading->client,
    };

    if (frontend->before_probes) {
        probing.interrupt = frontend->before_probes(frontend->context, error);
        if (probing.interrupt < 0)
            return -1;
    }

    GPUSTAT_ON_UNWIND(gpustat_end_probes, reading->client);

    int result = gpustat_run_probes(reading->pool, transport, &probing, hosts, error);
    gpustat_tell_progress(reading->client, NULL);
    gpustat_end_probes(reading->client);
    return result;
}

int gpustat_probe_over_ssh(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                           struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_transport ssh;

    if (gpustat_ssh_transport(reading->pool, settings->ssh.text, settings->host_timeout.seconds,
                              samples_of(settings), &ssh, error) < 0)
        return -1;
    return probe(reading, &ssh, hosts, error);
}

static const char *job_key(struct gpustat_pool *pool, const struct gpustat_host *host)
{
    return gpustat_print(pool, "%s %" PRId64, host->cluster, host->evidence->job->id);
}

/* Each probe is a step, and a job that has used up MaxStepCount can start none of its own. So a
 * client that keeps asking leaves a job alone once half of them are gone. */
static void spare_if_short_of_steps(struct gpustat_reading *reading,
                                    const struct gpustat_host *host)
{
    struct gpustat_client *client = reading->client;
    const char *key = job_key(reading->pool, host);
    int64_t most = gpustat_most_steps(client->slurm);
    if (2 * (host->evidence->step_id + 1) < most || gpustat_list_has(&client->spared_jobs, key))
        return;

    gpustat_list_add(&client->pool, &client->spared_jobs, gpustat_copy_of(&client->pool, key));
    gpustat_warn(
        reading->pool, &reading->report->warnings,
        "job %s has used half or more of its %" PRId64
        " steps (MaxStepCount), and each look takes one on each node; add --ssh to spare them",
        gpustat_job_name(reading->pool, host->evidence->job), most);
}

static int probe_inside(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                        struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    struct gpustat_client *client = reading->client;
    if (hosts->count && gpustat_steps_reset_clocks(client->slurm))
        return gpustat_fail(error, "this site sets GpuFreqDef, so a step would change the clocks "
                                   "of your job's GPUs; add --ssh");

    for (size_t i = 0; i < hosts->count; i++)
        if (gpustat_list_has(&client->spared_jobs, job_key(reading->pool, &hosts->at[i])))
            hosts->at[i].failure =
                GPUSTAT_NOT_TRIED ": the job has used half of the steps that MaxStepCount allows";

    /* libslurm knows the ports of this cluster's nodes alone. */
    bool is_elsewhere = reading->query.clusters.count > 0;
    if (!is_elsewhere && gpustat_ping_slurmds(reading, hosts, error) < 0)
        return -1;

    struct gpustat_transport srun = gpustat_srun_transport(
        reading->pool, settings->host_timeout.seconds, samples_of(settings), is_elsewhere);
    if (probe(reading, &srun, hosts, error) < 0)
        return -1;

    for (size_t i = 0; i < hosts->count; i++)
        spare_if_short_of_steps(reading, &hosts->at[i]);
    return 0;
}

int gpustat_read_probes(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_hosts *hosts = gpustat_alloc(reading->pool, 1, sizeof *hosts);
    if (gpustat_find_hosts(reading, hosts, error) < 0)
        return -1;

    reading->inputs.hosts = hosts;
    reading->report->time = time(NULL);
    if (reading->needs & GPUSTAT_NEEDS_INSIDE)
        return probe_inside(reading, hosts, error);
    if (gpustat_probe_over_ssh(reading, hosts, error) < 0)
        return -1;
    return reading->settings->from.is_set ? 0 : gpustat_confirm_unallocated(reading, hosts, error);
}
