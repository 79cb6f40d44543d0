/* From a report to stdout, stderr or a file. */
#include "cli.h"

#include "gpustat/files.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PROGRESS_INTERVAL 0.1

void cli_say(const char *text)
{
    struct gpustat_buffer line = {0};
    gpustat_put_message(&line, text);
    gpustat_write_all(cli_stderr(), line.data, line.length);
    gpustat_buffer_release(&line);
}

void cli_progress(const char *text)
{
    static double last;
    double now = gpustat_monotonic();
    if ((text ? now - last < PROGRESS_INTERVAL : last == 0) || !isatty(cli_stderr()))
        return;
    last = text ? now : 0;
    struct gpustat_buffer line = {0};
    gpustat_putf(&line, "\r%s\033[K", text ? text : "");
    gpustat_write_all(cli_stderr(), line.data, line.length);
    gpustat_buffer_release(&line);
}

int cli_print(struct gpustat_span text, struct gpustat_error *error)
{
    if (gpustat_write_all(STDOUT_FILENO, text.at, text.length) == 0)
        return 0;

    if (errno == EPIPE)
        cli_end_by_sigpipe();
    return gpustat_fail(
        error, "cannot write to standard output: %s; check where it goes, and the space there",
        strerror(errno));
}

/* Catches a wrong column name before any slow work, by using it on an empty report. */
static int check_columns(const struct cli *cli, struct gpustat_pool *pool,
                         struct gpustat_error *error)
{
    if (!cli->given[OPT_COLUMNS] && !cli->given[OPT_SORT])
        return 0;
    struct gpustat_report empty = {
        .pool = pool, .view = cli->command->view, .mode = gpustat_mode(&cli->query)};
    struct gpustat_buffer discarded = {0};
    int result = gpustat_sort(&empty, cli->given[OPT_SORT], error);
    if (result == 0)
        result = gpustat_render(&empty, &cli->style, &discarded, error);
    gpustat_buffer_release(&discarded);
    return result;
}

static int produce(struct cli *cli, struct gpustat_report *report, struct gpustat_result *result,
                   struct gpustat_error *error)
{
    if (check_columns(cli, report->pool, error) < 0 ||
        cli->command->build(cli, report, error) < 0 ||
        (cli->given[OPT_SORT] && gpustat_sort(report, cli->given[OPT_SORT], error) < 0))
        return -1;
    struct gpustat_style *style = &cli->style;
    style->now = time(NULL);
    /* cron mails whatever is printed, so warnings stay in the file if it has a place for them. */
    bool in_file = style->in_file && style->format != GPUSTAT_CSV && !style->no_header &&
                   cli->status != GPUSTAT_FAILURE;
    for (size_t i = 0; !in_file && i < report->warnings.count; i++)
        gpustat_put_message(&result->notes, report->warnings.items[i]);
    result->is_private = cli->is_private;
    return gpustat_render(report, style, &result->out, error);
}

int cli_produce(struct cli *cli, struct gpustat_result *result, struct gpustat_error *error)
{
    struct gpustat_pool pool = {0};
    struct gpustat_report report = {.pool = &pool};
    int outcome = produce(cli, &report, result, error);
    gpustat_pool_release(&pool);
    return outcome;
}

int cli_deliver(const struct cli *cli, const struct gpustat_result *result,
                struct gpustat_error *error)
{
    const char *path = cli->given[OPT_OUTPUT];
    int outcome = 0;
    if (!path)
        outcome = cli_print(cli_span(&result->out), error);
    else if (cli->status != GPUSTAT_FAILURE)
        outcome = cli_save_report(path, result, error);
    if (outcome == 0)
        gpustat_write_all(STDERR_FILENO, result->notes.data, result->notes.length);
    return outcome;
}
