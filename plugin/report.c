#include "report.h"

#include "stream.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

struct message {
    struct gpustat_pool pool;
    const char *view; /* NULL for the default */
    struct gpustat_list settings;
    const char *server, *excuse; /* for the warning if it fails */
    int fd;
    struct gpustat_list job; /* the settings for a last line on the job itself; or none */
    const struct gpustat_command_line *line; /* whose options narrow a summary, or NULL */
    struct gpustat_client *client;           /* in the child */

    struct gpustat_plugin_arguments arguments;
    struct gpustat_style style;
};

/* What the child is asked for. */
enum part {
    MAIN_PART,
    LINE_ON_JOB,
};

static void add_list(struct gpustat_pool *pool, struct gpustat_list *settings, const char *name,
                     const char *list)
{
    /* srun lets an empty list pass, as in -p "". */
    if (list && list[strspn(list, ", ")])
        gpustat_list_add(pool, settings, gpustat_print(pool, "%s=%s", name, list));
}

/* The filters that leave only the GPUs that the job could be given. */
static struct gpustat_list filters_of_job(struct message *message)
{
    static const enum gpustat_option_id filters[] = {GPUSTAT_OPT_CONSTRAINT, GPUSTAT_OPT_NODELIST,
                                                     GPUSTAT_OPT_EXCLUDE};
    struct gpustat_pool *pool = &message->pool;
    struct gpustat_list settings = {0};
    struct gpustat_error ignored = {0};
    struct gpustat_job_desc desc = {.command = message->line->command,
                                    .release = gpustat_slurm_release_number(),
                                    .is_whole = true};

    if (gpustat_read_words(pool, &desc, &message->line->options, NULL, &ignored) < 0 ||
        gpustat_settle_job(pool, &desc, &ignored) < 0)
        return settings;

    /* It may have other nodes beside those that it names. */
    if ((int64_t)desc.size.required_nodes.count < desc.size.min_nodes)
        desc.given[GPUSTAT_OPT_NODELIST].text = NULL;

    add_list(pool, &settings, "type", gpustat_list_join(pool, &desc.size.types, ","));
    for (size_t i = 0; i < GPUSTAT_COUNT(filters); i++)
        add_list(pool, &settings, gpustat_option_with(filters[i])->name,
                 desc.given[filters[i]].text);
    return settings;
}

/* With both lists of settings. NULL on failure. */
static struct gpustat_report *run(struct message *message, const char *view,
                                  const struct gpustat_list *own, struct gpustat_list more,
                                  struct gpustat_error *error)
{
    for (size_t i = 0; i < own->count; i++)
        gpustat_list_add(&message->pool, &more, own->items[i]);
    gpustat_list_add(&message->pool, &more, NULL);

    struct gpustat_question *question =
        gpustat_question_new(message->client, view, more.items, error);
    gpustat_ask_for_display(question);
    return gpustat_client_run(message->client, question, error);
}

/* A job that names a type or a node that does not exist is best served by the whole report. */
static struct gpustat_report *run_main_part(struct message *message, struct gpustat_error *error)
{
    struct gpustat_list filters =
        message->line ? filters_of_job(message) : (struct gpustat_list){0};
    struct gpustat_report *report = run(message, message->view, &message->settings, filters, error);

    if (report || !filters.count)
        return report;
    return run(message, message->view, &message->settings, (struct gpustat_list){0}, error);
}

/* In the child, which is killed once it has answered, and so frees nothing. The site file is read
 * here too: it may be on a file server that hangs. */
static int make_message(void *context, int part, struct gpustat_result *result,
                        struct gpustat_error *error)
{
    struct message *message = context;
    struct gpustat_door frontend = {.defaults = message->arguments.defaults.items,
                                    .captures_stderr = true};

    if (!message->client)
        message->client = gpustat_client_open_embedded(&frontend, error);

    struct gpustat_report *report = part == MAIN_PART ? run_main_part(message, error)
                                                      : run(message, "will-run", &message->job,
                                                            (struct gpustat_list){0}, error);
    if (!report)
        return -1;

    /* A single line follows a table, which has given the warnings already. */
    if (report->document) {
        gpustat_put_message(&result->out, report->document);
        return 0;
    }

    if (message->arguments.warning)
        gpustat_put_message(&result->notes, message->arguments.warning);
    for (size_t i = 0; i < report->warnings.count; i++)
        gpustat_put_message(&result->notes, report->warnings.items[i]);

    message->style.now = time(NULL);
    return gpustat_render(report, &message->style, &result->out, error);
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

/* It has only the time that the report has left, and is left out in silence. */
static void add_line_on_job(struct gpustat_worker *worker, struct gpustat_stream stream)
{
    struct gpustat_result line = {0};
    struct gpustat_error ignored = {0};
    double seconds = stream.deadline - gpustat_monotonic();

    if (seconds > 0 && gpustat_worker_call(worker, LINE_ON_JOB, seconds, &line, &ignored) == 0)
        deliver(&line, stream);

    gpustat_result_release(&line);
    gpustat_error_clear(&ignored);
}

static void end_worker(void *context)
{
    struct gpustat_worker *worker = context;

    gpustat_worker_stop(worker);
    close(worker->interrupt);
}

static bool make_and_deliver(struct message *message)
{
    double timeout = message->arguments.timeout;

    /* Only the bare form, which has no job, writes to stdout. */
    struct gpustat_stream stream = {
        .fd = message->fd,
        .job_follows = message->fd == STDERR_FILENO,
        .deadline = gpustat_monotonic() + timeout,
        .interrupt = watch_interrupts(),
    };
    struct gpustat_worker worker = {
        .task = make_message,
        .context = message,
        .server = message->server,
        .interrupt = stream.interrupt,
    };

    GPUSTAT_ON_UNWIND(end_worker, &worker);

    struct gpustat_result result = {0};
    struct gpustat_error error = {0};
    bool made = gpustat_worker_call(&worker, MAIN_PART, timeout, &result, &error) == 0;
    if (!made)
        gpustat_put_message(&result.notes, gpustat_print(&message->pool, "%s: %s", message->excuse,
                                                         gpustat_error_text(&error)));
    bool delivered = !worker.interrupted && deliver(&result, stream);

    if (made && delivered && message->job.count)
        add_line_on_job(&worker, stream);

    end_worker(&worker);
    gpustat_result_release(&result);
    gpustat_error_clear(&error);
    return made && delivered;
}

/* Releases the message. */
static bool print(struct message *message, struct gpustat_plugstack plugstack)
{
    message->arguments = gpustat_read_plugstack(&message->pool, plugstack);
    gpustat_fit_terminal(&message->style, message->fd);

    bool has_reader = message->fd != STDERR_FILENO || gpustat_stream_is_inherited(message->fd);
    bool printed = has_reader && make_and_deliver(message);

    gpustat_pool_release(&message->pool);
    return printed;
}

bool gpustat_print_summary(struct gpustat_plugstack plugstack,
                           const struct gpustat_command_line *line, bool is_whole_job, int fd)
{
    struct message message = {
        .server = GPUSTAT_SERVER(line->clusters || getenv("SLURM_CLUSTERS")),
        .excuse = "no GPU report",
        .fd = fd,
        .line = line,
    };

    add_list(&message.pool, &message.settings, "partition", line->partition);
    add_list(&message.pool, &message.settings, "clusters", line->clusters);
    for (size_t i = 0; is_whole_job && i < line->options.count; i++)
        gpustat_list_add(&message.pool, &message.job,
                         gpustat_print(&message.pool, "job-word=%s", line->options.items[i]));
    return print(&message, plugstack);
}

void gpustat_print_allocation(struct gpustat_plugstack plugstack, uint32_t job_id)
{
    struct message message = {
        .view = "allocation",
        .server = GPUSTAT_SERVER(false),
        .excuse = "cannot list the job's GPUs",
        .fd = STDERR_FILENO,
    };

    gpustat_list_add(&message.pool, &message.settings,
                     gpustat_print(&message.pool, "job=%" PRIu32, job_id));
    print(&message, plugstack);
}
