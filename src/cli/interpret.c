/* Checks the options as a whole, and sets the style, the origin and the deadlines from them. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT 10
#define DEFAULT_FANOUT 64

/* Points to the views that take the option. */
static int refuse_stray_option(struct cli *cli, size_t id, struct gpustat_error *error)
{
    struct gpustat_list views = {0};
    for (size_t i = 0; i < cli_command_count; i++)
        if (cli_commands[i].options & CLI_BIT(id))
            gpustat_list_add(&cli->pool, &views, cli_commands[i].name);

    const struct cli_option *option = &cli_options[id];
    const char *view = cli->command->name;
    if (id == OPT_FROM && (cli->command->options & CLI_BIT(OPT_FROM_SACCT)))
        return gpustat_misuse(error, "%s has no use for --from; did you mean --from-sacct?", view);
    if (id == OPT_FROM && (cli->command->options & CLI_BIT(OPT_LOG)))
        return gpustat_misuse(error, "%s has no use for --from; did you mean --log?", view);
    if (views.count != 1)
        return gpustat_misuse(error, "%s has no use for --%s; these have: %s", view, option->name,
                              gpustat_list_join(&cli->pool, &views, ", "));
    return gpustat_misuse(error, "%s has no use for --%s; try 'slurm-gpustat %s --%s%s%s'", view,
                          option->name, views.items[0], option->name, option->value ? " " : "",
                          cli->given[id]);
}

static int check_combination(struct cli *cli, struct gpustat_error *error)
{
    static const enum cli_option_id exclusive[][2] = {{OPT_FROM, OPT_MAX_AGE},
                                                      {OPT_FROM_SACCT, OPT_TIMEOUT}};
    const struct cli_command *command = cli->command;
    for (size_t id = 0; id < OPT_COUNT; id++) {
        const struct cli_option *option = &cli_options[id];
        if (cli->given[id] && !(command->options & CLI_BIT(id)))
            return refuse_stray_option(cli, id, error);
        if (!cli->given[id] && (command->required & CLI_BIT(id)))
            return gpustat_misuse(error, "%s needs --%s %s", command->name, option->name,
                                  option->value);
    }
    for (size_t i = 0; i < GPUSTAT_COUNT(exclusive); i++)
        if (cli->given[exclusive[i][0]] && cli->given[exclusive[i][1]])
            return gpustat_misuse(error, "--%s has no use beside --%s; leave one out",
                                  cli_options[exclusive[i][1]].name,
                                  cli_options[exclusive[i][0]].name);
    return 0;
}

static int check_output(struct cli *cli, struct gpustat_error *error)
{
    static const enum cli_option_id readers[] = {OPT_FROM, OPT_FROM_SACCT, OPT_HOSTFILE};
    struct stat output, input;
    if (!cli->given[OPT_OUTPUT] || stat(cli->given[OPT_OUTPUT], &output) < 0 ||
        !S_ISREG(output.st_mode))
        return 0;
    struct gpustat_list paths = {0};
    for (size_t i = 0; i < cli->logs.count; i++)
        gpustat_list_add(&cli->pool, &paths, cli->logs.items[i]);
    for (size_t i = 0; i < GPUSTAT_COUNT(readers); i++)
        if (cli->given[readers[i]])
            gpustat_list_add(&cli->pool, &paths, cli->given[readers[i]]);
    for (size_t i = 0; i < paths.count; i++) {
        int found = strcmp(paths.items[i], "-") == 0 ? fstat(STDIN_FILENO, &input)
                                                     : stat(paths.items[i], &input);
        if (found == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return gpustat_misuse(
                error, "--output would replace %s, which is being read; name another file",
                cli->given[OPT_OUTPUT]);
    }
    return 0;
}

static int read_format(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_style *style = &cli->style;
    if (cli->given[OPT_OUTPUT])
        style->format = gpustat_format_by_path(cli->given[OPT_OUTPUT]);
    if (cli->given[OPT_JSON])
        style->format = GPUSTAT_JSON;
    if (cli->given[OPT_FORMAT] && !gpustat_format_by_name(cli->given[OPT_FORMAT], &style->format))
        return cli_refuse(cli, OPT_FORMAT, cli_options[OPT_FORMAT].help, error);
    if (cli->given[OPT_JSON] && style->format != GPUSTAT_JSON)
        return gpustat_misuse(error, "--json and --format disagree; leave one out");
    const struct gpustat_view *view = cli->command->view;
    if (view && style->format == GPUSTAT_PROMETHEUS && !view->row_metrics)
        return gpustat_misuse(error, "%s has no Prometheus metrics; use table, json, csv or html",
                              view->name);
    if (style->no_header && style->format != GPUSTAT_TABLE && style->format != GPUSTAT_CSV)
        return gpustat_misuse(error, "%s has no header to leave out; drop --noheader",
                              gpustat_format_name(style->format));
    return 0;
}

static int read_style(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_style *style = &cli->style;
    if (cli->given[OPT_OUTPUT] && strcmp(cli->given[OPT_OUTPUT], "-") == 0)
        cli->given[OPT_OUTPUT] = NULL;
    style->columns = cli->given[OPT_COLUMNS];
    style->no_header = cli->given[OPT_NOHEADER];
    style->in_file = cli->given[OPT_OUTPUT];
    const char *when = cli->given[OPT_COLOR] ? cli->given[OPT_COLOR] : "auto";
    if (!gpustat_commas_have("auto,always,never", gpustat_span_of(when)))
        return cli_refuse(cli, OPT_COLOR, cli_options[OPT_COLOR].help, error);
    if (!style->in_file)
        gpustat_fit_terminal(style, STDOUT_FILENO);
    if (strcmp(when, "auto") != 0)
        style->color = !style->in_file && strcmp(when, "always") == 0;
    return read_format(cli, error);
}

int cli_interpret(struct cli *cli, struct gpustat_error *error)
{
    const char *cache = getenv("SLURM_GPUSTAT_CACHE");
    cli->style.now = time(NULL);
    cli->timeout = cli->host_timeout = DEFAULT_TIMEOUT;
    cli->fanout = DEFAULT_FANOUT;
    cli->origin.from = cli->given[OPT_FROM];
    cli->origin.max_age = GPUSTAT_DEFAULT_MAX_AGE;
    if (cache && *cache && (cli->command->options & CLI_BIT(OPT_MAX_AGE)))
        cli->origin.cache = cache;
    if (check_combination(cli, error) < 0 || cli_read_filters(cli, error) < 0 ||
        read_style(cli, error) < 0 || check_output(cli, error) < 0 ||
        cli_read_seconds(cli, OPT_TIMEOUT, &cli->timeout, error) < 0 ||
        cli_read_seconds(cli, OPT_ITERATE, &cli->interval, error) < 0 ||
        cli_read_seconds(cli, OPT_HOST_TIMEOUT, &cli->host_timeout, error) < 0 ||
        cli_read_number(cli, OPT_FANOUT, 1, 4096, &cli->fanout, error) < 0 ||
        cli_read_number(cli, OPT_MAX_AGE, 0, INT32_MAX, &cli->origin.max_age, error) < 0 ||
        ((cli->command->options & CLI_BIT(OPT_GPUS)) && cli_read_request(cli, error) < 0))
        return -1;
    return cli->pool.failed ? gpustat_no_memory(error) : 0;
}
