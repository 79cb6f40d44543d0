/* The command: arguments in, one question to the client, the report out. */
#include "cli.h"
#include "top/top.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define HEAP_BYTES (32 << 20)
#define HUGE_PAGE_BYTES (2 << 20)

/* Page faults are a third of the time that a large reply of Slurm's takes. So its pages are kept
 * for the report, and those beyond what a small cluster needs are huge ones. */
static void prepare_heap(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);

    /* The heap grows by this much, and stays so. */
    char *volatile room = malloc(HEAP_BYTES - HUGE_PAGE_BYTES);
    if (room)
        madvise(room + -(uintptr_t)room % HUGE_PAGE_BYTES, HEAP_BYTES - 2 * HUGE_PAGE_BYTES,
                MADV_HUGEPAGE);
    free(room);
#endif
}

static void prepare_process(void)
{
    cli_plug_streams();

    /* A closed stderr must not end the program, and a file size limit is a failed write. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);

    prepare_heap();
}

/* The more logs stay open, the fewer logrotate can swap while they are read. */
static void allow_open_logs(const struct gpustat_settings *settings)
{
    struct rlimit files;
    if (settings->log.list.count > 1 && getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static int print_about(struct gpustat_pool *pool, const struct cli_arguments *arguments,
                       struct gpustat_error *error)
{
    struct gpustat_buffer text = {0};
    if (arguments->wants_help)
        cli_put_help(&text, arguments->view);
    else
        gpustat_putf(&text, "slurm-gpustat %s (built for Slurm %s)\n", GPUSTAT_VERSION,
                     gpustat_slurm_release(pool));

    int outcome = cli_print(gpustat_buffer_span(&text), error);
    gpustat_buffer_release(&text);
    return outcome;
}

static int report_once(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_result result = {0};
    cli_set_deadline(cli->settings->timeout.seconds);

    int outcome = cli_produce(cli, &result, error);
    if (outcome == 0)
        outcome = cli_deliver(cli, &result, error);

    gpustat_result_release(&result);
    return outcome;
}

static int run_top(struct cli *cli, const char *const *words, struct gpustat_error *error)
{
    static struct gpustat_worker worker;

    cli_report_to(&worker);
    return top_run(cli->client, cli->settings, words, cli->style.color, &worker, error);
}

static int run(struct cli *cli, struct gpustat_pool *pool, int argc, char **argv,
               struct gpustat_error *error)
{
    GPUSTAT_BOUNDARY(error, -1);

    struct cli_arguments arguments;
    if (cli_split_arguments(pool, argc, argv, &arguments, error) < 0)
        return -1;
    if (arguments.wants_help || arguments.wants_version)
        return print_about(pool, &arguments, error);

    const char *view = arguments.view ? arguments.view->view->name : NULL;
    cli->client = gpustat_client_open(&cli_frontend, error);
    cli->question = gpustat_question_new(cli->client, view, arguments.settings.items, error);
    if (!cli->question || cli_prepare_output(cli, error) < 0)
        return -1;

    allow_open_logs(cli->settings);
    if (!cli->question->entry->build)
        return run_top(cli, arguments.settings.items, error);
    if (cli->settings->iterate.is_set)
        return cli_watch(cli, error);
    if (cli->settings->wait.is_set)
        return cli_wait(cli, error);
    return report_once(cli, error);
}

int main(int argc, char **argv)
{
    struct cli cli = {0};
    struct gpustat_pool pool = {0};
    struct gpustat_error error = {0};
    prepare_process();

    if (run(&cli, &pool, argc, argv, &error) < 0) {
        cli_progress(NULL);
        cli_say(gpustat_error_text(&error));
        cli.status = error.status;
    }

#ifdef GPUSTAT_SANITIZE
    /* Freeing Slurm's replies takes milliseconds on a large cluster; only a leak check needs it. */
    gpustat_client_close(cli.client);
#endif
    gpustat_question_free(cli.question);
    gpustat_error_clear(&error);
    gpustat_pool_release(&pool);
    return (int)cli.status;
}
