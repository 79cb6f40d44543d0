/* A run in the client's worker, for a program that keeps no deadline of its own. */
#include "client.h"
#include "output/report.h"
#include "util/units.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* For a view without --timeout. */
#define DEFAULT_SECONDS 10
/* How often the parent looks at the deadline and the progress, which the child changes. */
#define LOOK_SECONDS 0.05

struct task {
    struct gpustat_client *client;
    const struct gpustat_question *question;
    double seconds;
    bool has_run;
};

bool gpustat_needs_worker(const struct gpustat_client *client,
                          const struct gpustat_question *question)
{
    const struct gpustat_read_plan *plan = &question->plan;
    bool reads_file = plan->settings.from.is_set || plan->settings.from_sacct.is_set ||
                      plan->needs == GPUSTAT_NEEDS_LOG;

    return !reads_file && !client->is_embedded && !client->frontend.before_slurm &&
           !client->frontend.after_slurm;
}

/* The child's front end. As for the command, the deadline is for each stretch of calls to Slurm. */

static int before_slurm(void *context, const char *server, struct gpustat_error *error)
{
    const struct task *task = context;
    (void)error;

    task->client->worker.heartbeat->server = server;
    task->client->worker.heartbeat->deadline = gpustat_monotonic() + task->seconds;
    return 0;
}

static void after_slurm(void *context, struct gpustat_error *failure)
{
    const struct task *task = context;
    (void)failure;

    task->client->worker.heartbeat->deadline = INFINITY;
}

/* The parent shuts the socket down to stop the child. */
static int before_probes(void *context, struct gpustat_error *error)
{
    const struct task *task = context;
    (void)error;

    return task->client->worker.socket;
}

static void progress(void *context, const char *text)
{
    const struct task *task = context;
    struct gpustat_heartbeat *heartbeat = task->client->worker.heartbeat;

    (void)snprintf(heartbeat->progress, sizeof heartbeat->progress, "%s", gpustat_span_of(text).at);
    if (isfinite(heartbeat->deadline))
        heartbeat->deadline = gpustat_monotonic() + task->seconds;
}

static struct gpustat_ids list_descriptors(struct gpustat_pool *pool,
                                           const struct gpustat_worker *worker)
{
    struct gpustat_ids found = {0};
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return found;

    for (const struct dirent *entry; (entry = readdir(folder));) {
        int64_t fd = 0;
        gpustat_span_number(gpustat_span_of(entry->d_name), &fd);
        if (fd > STDERR_FILENO && fd != dirfd(folder) && fd != worker->socket && fd != worker->log)
            gpustat_ids_add(pool, &found, (size_t)fd);
    }

    closedir(folder);
    return found;
}

static int run_in_child(void *context, int unused, struct gpustat_result *result,
                        struct gpustat_error *error)
{
    struct task *task = context;
    struct gpustat_client *client = task->client;
    struct gpustat_ids inherited = {0};
    (void)unused;

    if (!task->has_run)
        inherited = list_descriptors(&client->pool, &client->worker);
    task->has_run = true;

    client->frontend = (struct gpustat_door){
        .captures_stderr = true,
        .context = task,
        .before_slurm = before_slurm,
        .after_slurm = after_slurm,
        .before_probes = before_probes,
        .progress = progress,
    };
    after_slurm(task, NULL);
    struct gpustat_report *report = gpustat_client_run(client, task->question, error);

    /* The child lives on, and must not keep the program's pipes and sockets open. The question may
     * have named one, as /dev/fd/N. */
    for (size_t i = 0; i < inherited.count; i++)
        close((int)inherited.at[i]);
    if (!report)
        return -1;

    /* The parent keeps these for the next child. */
    gpustat_put(&result->notes, gpustat_list_join(report->pool, &client->spared_jobs, ","));
    result->least_interval = gpustat_client_least_interval(client);
    gpustat_pack_report(report, &result->out);
    gpustat_report_free(report);
    return 0;
}

static void wait_for_answer(const struct gpustat_client *client)
{
    bool has_told = false;

    while (!gpustat_worker_is_done(&client->worker, LOOK_SECONDS)) {
        char text[sizeof client->worker.heartbeat->progress] = "";
        memcpy(text, client->worker.heartbeat->progress, sizeof text - 1);
        if (*text)
            gpustat_tell_progress(client, text);
        has_told |= *text != '\0';
    }

    if (has_told)
        gpustat_tell_progress(client, NULL);
}

static int call(struct task *task, struct gpustat_buffer *packed, struct gpustat_error *error)
{
    struct gpustat_client *client = task->client;
    struct gpustat_result result = {0};

    if (gpustat_worker_ask(&client->worker, 0, task->seconds, error) < 0)
        return -1;
    wait_for_answer(client);
    if (gpustat_worker_collect(&client->worker, &result, error) < 0)
        return client->worker.interrupted ? gpustat_fail(error, "interrupted") : -1;

    *packed = result.out;
    if (result.notes.length) {
        client->spared_jobs = (struct gpustat_list){0};
        gpustat_list_split(&client->pool, &client->spared_jobs, result.notes.data);
    }
    gpustat_buffer_release(&result.notes);
    client->least_interval = result.least_interval;
    return 0;
}

static void end_call(void *context)
{
    struct gpustat_client *client = context;

    if (client->worker.has_children)
        gpustat_end_probes(client);
    client->worker.context = NULL;
}

int gpustat_run_apart(struct gpustat_client *client, const struct gpustat_question *question,
                      struct gpustat_buffer *packed, struct gpustat_error *error)
{
    const struct gpustat_door *frontend = &client->frontend;
    struct gpustat_worker *worker = &client->worker;
    double seconds = question->plan.settings.timeout.seconds;

    /* The child has its own copy of this, and of the question, from when it was started. */
    struct task task = {client, question, seconds > 0 ? seconds : DEFAULT_SECONDS, false};
    if (client->worker_question != question->number || !gpustat_worker_is_alive(worker))
        gpustat_worker_stop(worker);
    client->worker_question = question->number;
    worker->task = run_in_child;
    worker->context = &task;
    worker->server = GPUSTAT_SLURMCTLD;
    worker->has_children = question->plan.needs & (GPUSTAT_NEEDS_PROBES | GPUSTAT_NEEDS_ROUND);

    bool can_interrupt = worker->has_children && frontend->before_probes;
    worker->interrupt = can_interrupt ? frontend->before_probes(frontend->context, error) : 0;
    if (worker->interrupt < 0)
        return -1;

    GPUSTAT_ON_UNWIND(end_call, client);

    int result = call(&task, packed, error);
    end_call(client);
    return result;
}
