/* From a question to stdout, stderr or a file. */
#include "cli.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* People read the first rows of a long table. Programs want them all. */
#define TOP_IN_A_TABLE 10

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat status;
    int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status);

    return result == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

static bool is_input(struct gpustat_settings *settings, const struct stat *file)
{
    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        if (setting->type != GPUSTAT_TAKES_FILE && setting->type != GPUSTAT_TAKES_FILES)
            continue;

        const struct gpustat_list *paths = &gpustat_value_of(settings, setting)->list;
        for (size_t p = 0; p < paths->count; p++)
            if (is_same_file(paths->items[p], file))
                return true;
    }
    return false;
}

static int check_output_file(struct gpustat_settings *settings, struct gpustat_error *error)
{
    const char *path = settings->output.text;
    struct stat file;

    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && is_input(settings, &file))
        return gpustat_misuse(
            error, "--output would replace %s, which is being read; name another file", path);
    return 0;
}

int cli_prepare_output(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_read_plan *plan = &cli->question->plan;
    const struct gpustat_value *color = &plan->settings.color;
    cli->settings = &plan->settings;
    cli->style = gpustat_question_style(cli->question);

    gpustat_ask_for_display(cli->question);
    if (cli->style.format == GPUSTAT_TABLE && !plan->settings.top.is_set)
        plan->query.top = TOP_IN_A_TABLE;
    if (cli->style.in_file)
        return check_output_file(&plan->settings, error);

    gpustat_fit_terminal(&cli->style, STDOUT_FILENO);
    if (color->is_set && strcasecmp(color->text, "auto") != 0)
        cli->style.color = strcasecmp(color->text, "always") == 0;
    return 0;
}

/* cron mails whatever is printed, so warnings stay in the file if it has a place for them. */
static bool keeps_warnings(const struct gpustat_style *style, const struct gpustat_report *report)
{
    bool has_place = !report->document && report->view->column_count &&
                     style->format != GPUSTAT_CSV && !style->no_header;
    bool is_saved = style->in_file && report->status != GPUSTAT_FAILURE;
    return has_place && is_saved;
}

/* `fit` opens its answer with some of its warnings. */
static bool is_in_lead(const struct gpustat_style *style, const struct gpustat_report *report,
                       const char *warning)
{
    for (size_t i = 0; !report->document && gpustat_is_plain_table(style) && i < report->lead.count;
         i++)
        if (strcmp(report->lead.at[i].text, warning) == 0)
            return true;
    return false;
}

/* Anything that is printed without being asked for would be a mail every minute. */
static bool is_unwatched(const struct cli *cli)
{
    const struct gpustat_settings *settings = cli->settings;
    bool is_asked_for = settings->format.is_set || settings->json.is_set ||
                        settings->output.is_set || settings->columns.is_set ||
                        settings->noheader.is_set || settings->dry_run.is_set;

    return cli->question->entry->is_for_cron && !is_asked_for && !isatty(STDOUT_FILENO);
}

static int render(struct cli *cli, const struct gpustat_report *report,
                  struct gpustat_result *result, struct gpustat_error *error)
{
    if (is_unwatched(cli) && report->status == GPUSTAT_OK)
        return 0;

    size_t told = keeps_warnings(&cli->style, report)
                      ? gpustat_warnings_withheld(report, &cli->style)
                      : report->warnings.count;
    for (size_t i = 0; i < told; i++)
        if (!is_in_lead(&cli->style, report, report->warnings.items[i]))
            gpustat_put_message(&result->notes, report->warnings.items[i]);
    if (is_unwatched(cli))
        return 0;

    cli->style.now = time(NULL);
    if (report->view->column_count && !report->document)
        return gpustat_render(report, &cli->style, &result->out, error);

    gpustat_put(&result->out, gpustat_span_of(report->document).at);
    return 0;
}

int cli_produce(struct cli *cli, struct gpustat_result *result, struct gpustat_error *error)
{
    struct gpustat_report *report = gpustat_client_run(cli->client, cli->question, error);
    if (!report)
        return -1;

    cli->status = report->status;
    result->is_private = report->is_private;
    result->status = report->status;
    result->is_final = report->is_final;
    result->least_interval = gpustat_client_least_interval(cli->client);

    int outcome = render(cli, report, result, error);
    gpustat_report_free(report);
    return outcome;
}

static int save(const struct cli *cli, const struct gpustat_result *result,
                struct gpustat_error *error)
{
    const char *path = cli->settings->output.text;
    struct gpustat_secrecy secrecy = {
        .is_private = result->is_private,
        .is_shared = cli->settings->share.number,
        .is_public = cli->settings->public.is_set,
    };
    bool closed = false;

    errno = 0;
    if (gpustat_save(path, gpustat_buffer_span(&result->out), secrecy, &closed, error) < 0) {
        if (errno == EPIPE)
            cli_end_by_sigpipe();
        return -1;
    }

    if (closed) {
        struct gpustat_pool pool = {0};
        cli_say(gpustat_print(&pool, GPUSTAT_CLOSED_NOTE, path));
        gpustat_pool_release(&pool);
    }
    return 0;
}

int cli_deliver(const struct cli *cli, const struct gpustat_result *result,
                struct gpustat_error *error)
{
    /* A file is closed instead, but standard output may lead anywhere. */
    if (cli->settings->public.is_set && result->is_private && !cli->settings->share.number &&
        !cli->style.in_file)
        return gpustat_fail(error, "PrivateData hides the nodes or the partitions, so nothing of "
                                   "this is public; add --share to show it");

    /* A report of nothing but failures does not replace a good one. */
    int outcome = 0;
    if (!cli->style.in_file)
        outcome = cli_print(gpustat_buffer_span(&result->out), error);
    else if (result->status != GPUSTAT_FAILURE)
        outcome = save(cli, result, error);

    if (outcome == 0)
        gpustat_write_all(STDERR_FILENO, result->notes.data, result->notes.length);
    return outcome;
}
