/* A step that cannot be launched stays in its job's record, as DerivedExitCode 0:53. So before a
 * probe becomes a step, its node is asked something that leaves no trace there. */
#include "live/live.h"
#include "readers.h"
#include "slurm/libslurm.h"

#include <pthread.h>
#include <sys/mman.h>

#define MOST_AT_ONCE 64
#define PROGRESS_SECONDS 0.5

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
        return gpustat_no_memory(error);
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
