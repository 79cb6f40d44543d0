#include "report.h"

#include "../src/guard/guard.h"
#include "gpustat/files.h"
#include "gpustat/format.h"
#include "gpustat/gather.h"
#include "gpustat/views.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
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
                                    task->settings->max_age,
                                    gpustat_slurm_open(RTLD_DEFAULT, error)};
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
    struct gpustat_slurm *slurm = gpustat_slurm_open(RTLD_DEFAULT, error);
    if (!slurm || gpustat_slurm_read_job(slurm, &pool, task->job_id, &state, error) < 0)
        return -1;
    const char *line = gpustat_describe_allocation(&pool, &state, task->job_id, error);
    if (line)
        gpustat_put_message(&result->out, line);
    return line ? 0 : -1;
}

/* A closed pipe must not end the host command. */
static bool write_safely(int fd, const struct gpustat_buffer *text)
{
    struct sigaction previous;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &previous);
    bool written = gpustat_write_all(fd, text->data, text->length) == 0;
    sigaction(SIGPIPE, &previous, NULL);
    return written;
}

static bool run(struct gpustat_worker worker, const char *excuse, int fd)
{
    const struct task *task = worker.context;
    worker.server = GPUSTAT_SERVER(task->clusters);
    struct gpustat_result result = {0};
    struct gpustat_error error = {0};
    bool made = gpustat_worker_call(&worker, 0, task->settings->timeout, &result, &error) == 0;
    gpustat_worker_stop(&worker);
    if (!made) {
        gpustat_error_set(&error, GPUSTAT_FAILURE, "%s: %s", excuse, gpustat_error_text(&error));
        gpustat_put_message(&result.notes, gpustat_error_text(&error));
    }
    if (!write_safely(fd, &result.out)) {
        made = false;
        gpustat_error_set(&error, GPUSTAT_FAILURE,
                          "cannot write the report: %s; check where it goes", strerror(errno));
        gpustat_put_message(&result.notes, gpustat_error_text(&error));
    }
    write_safely(STDERR_FILENO, &result.notes);
    gpustat_result_release(&result);
    gpustat_error_clear(&error);
    return made;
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
