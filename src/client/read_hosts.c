/* Which hosts `live` probes, and what it asks Slurm of them before and after. */
#include "client/worker/worker.h"
#include "live/job_gpus.h"
#include "live/live.h"
#include "readers.h"
#include "slurm/libslurm.h"
#include "store/snapshot.h"
#include "util/files.h"
#include "util/text.h"
#include "views/common.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* Reads Slurm in a child process, where a failure or a hang costs the caller nothing. */

/* In the worker, whose parent keeps the deadline and libslurm's stderr. */
static int send_state(void *context, int unused, struct gpustat_result *result,
                      struct gpustat_error *error)
{
    (void)unused;
    struct gpustat_reading *reading = context;
    reading->client->frontend = (struct gpustat_door){.captures_stderr = true};

    if (gpustat_read_state(reading, error) < 0)
        return -1;
    gpustat_write_snapshot(reading->inputs.state, &result->out);
    return 0;
}

/* As gpustat_read_state, but into `state`, and what the client has read so far stays valid. */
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

/* Chooses the hosts to probe, from a hostfile or from Slurm. */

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

/* With a hostfile Slurm is a bonus, so it is asked from a child process, which may hang or die. */
static void try_slurm(struct gpustat_reading *reading)
{
    struct gpustat_state *state = gpustat_alloc(reading->pool, 1, sizeof *state);
    struct gpustat_error problem = {0};
    if (!gpustat_has_slurm_conf())
        return;

    if (read_state_apart(reading, state, &problem) == 0)
        reading->inputs.state = state;
    else
        gpustat_warn(reading->pool, &reading->report->warnings, "jobs are not shown: %s",
                     gpustat_error_text(&problem));

    gpustat_error_clear(&problem);
}

int gpustat_choose_hosts(struct gpustat_reading *reading, struct gpustat_join *join,
                         struct gpustat_hosts *hosts, struct gpustat_error *error)
{
    const struct gpustat_state *state = reading->inputs.state;
    const struct gpustat_query *query = &reading->query;
    struct gpustat_report *report = reading->report;

    if (hosts->count == 0) {
        struct gpustat_gpu_clusters clusters;
        if (gpustat_begin_report(report->view, state, query, report, &clusters, error) < 0)
            return -1;
        gpustat_add_selected_hosts(reading->pool, &clusters, hosts);
    }

    if (gpustat_join_state(reading->pool, state, query, join, error) < 0)
        return -1;
    gpustat_sift_hosts(join, query, hosts, &report->warnings);
    return 0;
}

/* The id of the one job that is all there is to read, or 0. */
static uint32_t only_job(const struct gpustat_reading *reading)
{
    const struct gpustat_query *query = &reading->query;
    bool names_others = query->clusters.count || query->partitions.count || query->nodes.count ||
                        query->types.count;

    struct gpustat_job_id id;
    if (!(reading->needs & GPUSTAT_NEEDS_INSIDE) || names_others || query->jobs.count != 1 ||
        !gpustat_parse_job_id(query->jobs.items[0], &id) || id.id > INT32_MAX)
        return 0;
    return (uint32_t)id.id;
}

static int read_jobs(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = reading->settings;
    reading->needs |= GPUSTAT_NEEDS_JOBS;

    uint32_t job_id = only_job(reading);
    if (job_id)
        return gpustat_read_job(reading, job_id, error);

    if (!settings->hostfile.is_set || settings->from.is_set || reading->query.by == GPUSTAT_BY_JOB)
        return gpustat_read_state(reading, error);
    try_slurm(reading);
    return 0;
}

int gpustat_find_hosts(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                       struct gpustat_error *error)
{
    const char *hostfile = reading->settings->hostfile.text;
    if (hostfile && read_hostfile(reading->pool, hostfile, hosts, error) < 0)
        return -1;
    if (read_jobs(reading, error) < 0)
        return -1;

    const struct gpustat_state *state = reading->inputs.state;
    bool is_inside = reading->needs & GPUSTAT_NEEDS_INSIDE;
    int64_t owner = is_inside ? (int64_t)getuid() : GPUSTAT_NOT_KNOWN;
    if (gpustat_check_live_jobs(reading->pool, state, &reading->query, owner, error) < 0)
        return -1;

    struct gpustat_join join;
    if (gpustat_choose_hosts(reading, &join, hosts, error) < 0)
        return -1;
    if (is_inside)
        gpustat_part_hosts_by_job(&join, &reading->query, hosts);
    return 0;
}

static bool has_unallocated(const struct gpustat_probed_nodes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->at[i].unallocated.gpus > 0)
            return true;
    return false;
}

/* NULL if Slurm does not answer. */
static const struct gpustat_state *read_again(struct gpustat_reading *reading)
{
    struct gpustat_state *state = gpustat_alloc(reading->pool, 1, sizeof *state);
    struct gpustat_error problem = {0};

    if (read_state_apart(reading, state, &problem) < 0) {
        gpustat_warn(reading->pool, &reading->report->warnings,
                     "GPUs in use with no allocation are not shown: %s",
                     gpustat_error_text(&problem));
        state = NULL;
    }
    gpustat_error_clear(&problem);
    return state;
}

int gpustat_confirm_unallocated(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                                struct gpustat_error *error)
{
    struct gpustat_join before, after;
    if (gpustat_join_state(reading->pool, reading->inputs.state, &reading->query, &before, error) <
        0)
        return -1;

    struct gpustat_probed_nodes nodes = gpustat_match_probes(&before, hosts);
    if (!has_unallocated(&nodes))
        return 0;
    if (gpustat_join_state(reading->pool, read_again(reading), &reading->query, &after, error) < 0)
        return -1;

    for (size_t i = 0; i < nodes.count; i++) {
        const struct gpustat_probed *probed = &nodes.at[i];
        if (probed->unallocated.gpus <= 0)
            continue;

        const struct gpustat_joined_node *now = gpustat_joined(&after, &probed->host);
        probed->host.evidence->has_new_job = !now || gpustat_has_gained_a_job(probed->joined, now);
    }
    return 0;
}

#define MOST_AT_ONCE 64
#define PROGRESS_SECONDS 0.5

/* A step that cannot be launched stays in its job's record, as DerivedExitCode 0:53. So before a
 * probe becomes a step, its node is asked something that leaves no trace there. */
struct ping {
    const struct gpustat_slurm *slurm;
    const struct gpustat_hosts *hosts;
    _Atomic size_t next;
    _Atomic bool *has_answered; /* for each host, in memory that the worker shares */
};

static void *call_hosts(void *context)
{
    struct ping *ping = context;

    for (size_t i; (i = ping->next++) < ping->hosts->count;) {
        const struct gpustat_host *host = &ping->hosts->at[i];
        if (!host->failure)
            ping->has_answered[i] =
                gpustat_slurmd_answers(ping->slurm, host->name, host->evidence->job->id);
    }
    return NULL;
}

/* In the worker. */
static int call_all(void *context, int unused, struct gpustat_result *result,
                    struct gpustat_error *error)
{
    (void)unused, (void)result, (void)error;
    struct ping *ping = context;
    pthread_t threads[MOST_AT_ONCE];
    size_t count = 0;

    gpustat_learn_addresses(ping->slurm);
    while (count < MOST_AT_ONCE && count + 1 < ping->hosts->count &&
           pthread_create(&threads[count], NULL, call_hosts, ping) == 0)
        count++;

    call_hosts(ping);
    while (count)
        pthread_join(threads[--count], NULL);
    return 0;
}

int gpustat_ping_slurmds(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                         struct gpustat_error *error)
{
    struct ping ping = {.slurm = reading->client->slurm, .hosts = hosts};
    size_t size = hosts->count * sizeof *ping.has_answered;
    if (size == 0)
        return 0;

    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        gpustat_out_of_memory();
    ping.has_answered = shared;

    struct gpustat_worker worker = {.task = call_all, .context = &ping};
    int result = gpustat_worker_ask(&worker, 0, reading->settings->host_timeout.seconds, error);
    while (result == 0 && !gpustat_worker_is_done(&worker, PROGRESS_SECONDS))
        gpustat_tell_progress(reading->client, "waiting for a node's slurmd");
    gpustat_worker_stop(&worker);

    for (size_t i = 0; i < hosts->count; i++)
        if (!hosts->at[i].failure && !ping.has_answered[i])
            hosts->at[i].failure = "its slurmd does not answer";

    munmap(shared, size);
    return result;
}
