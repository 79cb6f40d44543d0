#include "report.h"
#include "stream.h"

#include "gpustat/files.h"
#include "gpustat/format.h"
#include "gpustat/gather.h"
#include "gpustat/views.h"
#include "guard/guard.h"
#include "sources/slurm/rate_limit.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT 3
#define MAX_TIMEOUT 3600

struct task {
    const struct gpustat_settings *settings;
    const char *partitions, *clusters;
    uint32_t job_id;
    struct gpustat_style style;
};

static bool read_timeout(const char *text, double *timeout)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= MAX_TIMEOUT))
        return false;
    *timeout = seconds;
    return true;
}

struct gpustat_settings gpustat_read_settings(int count, char **arguments)
{
    struct gpustat_settings settings = {NULL, GPUSTAT_DEFAULT_MAX_AGE, DEFAULT_TIMEOUT, NULL};
    for (int i = 0; i < count; i++) {
        struct gpustat_span text = gpustat_span_of(arguments[i]);
        bool good = false;
        if ((good = gpustat_span_skip(&text, "cache=")))
            settings.cache = text.at;
        else if (gpustat_span_skip(&text, "max_age="))
            good = gpustat_span_number(text, &settings.max_age);
        else if (gpustat_span_skip(&text, "timeout="))
            good = read_timeout(text.at, &settings.timeout);
        if (!good)
            settings.bad_argument = arguments[i];
    }
    return settings;
}

/* In the child, whose stderr is captured. */
static struct gpustat_slurm *open_slurm(struct gpustat_error *error)
{
    struct gpustat_slurm *slurm = gpustat_slurm_open(RTLD_DEFAULT, error);
    if (slurm)
        gpustat_log_rate_limit(slurm);
    return slurm;
}

/* The child is killed once it has answered, so the two tasks free nothing. */

static int make_summary(void *context, int unused, struct gpustat_result *result,
                        struct gpustat_error *error)
{
    (void)unused;
    struct task *task = context;
    struct gpustat_pool pool = {0};
    struct gpustat_query query = {0};
    struct gpustat_report report = {.pool = &pool};
    struct gpustat_state state;
    const char *cache = getenv("SLURM_GPUSTAT_CACHE");
    struct gpustat_origin origin = {NULL, cache && *cache ? cache : task->settings->cache,
                                    task->settings->max_age, open_slurm(error)};
    gpustat_list_split(&pool, &query.partitions, task->partitions);
    gpustat_list_split(&pool, &query.clusters, task->clusters);
    if (task->settings->bad_argument)
        gpustat_warn(&pool, &report.warnings,
                     "ignored '%s' in plugstack.conf; the arguments are cache=FILE, "
                     "max_age=SECONDS and timeout=SECONDS",
                     task->settings->bad_argument);
    if (!origin.slurm ||
        gpustat_gather(&pool, &origin, &query, false, &state, &report.warnings, error) < 0 ||
        gpustat_summary(&state, &query, &report, error) < 0)
        return -1;
    for (size_t i = 0; i < report.warnings.count; i++)
        gpustat_put_message(&result->notes, report.warnings.items[i]);
    task->style.now = time(NULL);
    return gpustat_render(&report, &task->style, &result->out, error);
}

static int make_allocation(void *context, int unused, struct gpustat_result *result,
                           struct gpustat_error *error)
{
    (void)unused;
    const struct task *task = context;
    struct gpustat_pool pool = {0};
    struct gpustat_state state;
    struct gpustat_slurm *slurm = open_slurm(error);
    if (!slurm || gpustat_slurm_read_job(slurm, &pool, task->job_id, &state, error) < 0)
        return -1;
    const char *line = gpustat_describe_allocation(&pool, &state, task->job_id, error);
    if (line)
        gpustat_put_message(&result->out, line);
    return line ? 0 : -1;
}

/* srun keeps these blocked until it asks for its allocation. The descriptor shows that one has come
 * and leaves it pending. -1 if there is none to be had. */
static int watch_interrupts(void)
{
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < GPUSTAT_COUNT(interrupts); i++)
        sigaddset(&set, interrupts[i]);
    return gpustat_above_stdio(signalfd(-1, &set, SFD_CLOEXEC));
}

static bool deliver(struct gpustat_result *result, struct gpustat_stream stream)
{
    int problem = gpustat_stream_write(&stream, &result->out);
    if (problem && (stream.fd == STDERR_FILENO || problem == EPIPE))
        return false;

    if (problem)
        gpustat_putf(&result->notes,
                     "slurm-gpustat: cannot write the report: %s; check where it goes\n",
                     strerror(problem));
    stream.fd = STDERR_FILENO;
    gpustat_stream_write(&stream, &result->notes);
    return !problem;
}

/* Only the bare form, which has no job, writes to stdout. */
static bool run(struct gpustat_worker worker, const char *excuse, int fd)
{
    const struct task *task = worker.context;
    double timeout = task->settings->timeout;
    if (fd == STDERR_FILENO && !gpustat_stream_is_inherited(fd))
        return false;

    struct gpustat_stream stream = {.fd = fd,
                                    .job_follows = fd == STDERR_FILENO,
                                    .deadline = gpustat_monotonic() + timeout,
                                    .interrupt = watch_interrupts()};
    struct gpustat_result result = {0};
    struct gpustat_error error = {0};
    worker.server = GPUSTAT_SERVER(task->clusters);
    worker.interrupt = stream.interrupt;
    bool made = gpustat_worker_call(&worker, 0, timeout, &result, &error) == 0;
    gpustat_worker_stop(&worker);

    if (!made) {
        gpustat_error_set(&error, GPUSTAT_FAILURE, "%s: %s", excuse, gpustat_error_text(&error));
        gpustat_put_message(&result.notes, gpustat_error_text(&error));
    }
    bool delivered = !worker.interrupted && deliver(&result, stream);

    close(stream.interrupt);
    gpustat_result_release(&result);
    gpustat_error_clear(&error);
    return made && delivered;
}

bool gpustat_print_summary(const struct gpustat_settings *settings, const char *partitions,
                           const char *clusters, int fd)
{
    struct task task = {.settings = settings,
                        .partitions = partitions,
                        .clusters = clusters ? clusters : getenv("SLURM_CLUSTERS")};
    gpustat_fit_terminal(&task.style, fd);
    return run((struct gpustat_worker){.task = make_summary, .context = &task}, "no GPU report",
               fd);
}

void gpustat_print_allocation(const struct gpustat_settings *settings, uint32_t job_id)
{
    struct task task = {.settings = settings, .job_id = job_id};
    run((struct gpustat_worker){.task = make_allocation, .context = &task},
        "cannot list the job's GPUs", STDERR_FILENO);
}
