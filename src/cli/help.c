/* --help. The bash completion reads the three indented lists, so their layout is an interface. */
#include "cli.h"

#define OPTION_WIDTH 30

static void put_options(struct gpustat_buffer *out, const char *title, uint64_t options)
{
    gpustat_putf(out, "\n%s:\n", title);
    for (size_t id = 0; id < OPT_COUNT; id++) {
        const struct cli_option *option = &cli_options[id];
        if (!(options & CLI_BIT(id)))
            continue;
        size_t start = out->length;
        if (option->letter)
            gpustat_putf(out, "  -%c, ", option->letter);
        else
            gpustat_put(out, "      ");
        gpustat_putf(out, "--%s %s", option->name, option->value ? option->value : "");
        gpustat_putf(out, "%*s%s\n", OPTION_WIDTH - (int)(out->length - start), "", option->help);
    }
}

static void put_command_help(struct gpustat_buffer *out, const struct cli_command *command)
{
    gpustat_putf(out, "Usage: slurm-gpustat %s [OPTION...]\n%s: %s\n", command->name, command->name,
                 command->help);
    put_options(out, "Options", command->options);
    if (command->by)
        gpustat_putf(out, "\n--by takes: %s\n", command->by);
    if (command->view)
        gpustat_put(out, "\nColumns:\n");
    for (size_t i = 0; command->view && i < command->view->column_count; i++)
        gpustat_putf(out, "  %-19s%s\n", command->view->columns[i].key,
                     command->view->columns[i].help);
}

static void put_overview(struct gpustat_buffer *out)
{
    static const uint64_t common = CLI_BIT(OPT_PARTITION) | CLI_BIT(OPT_TYPE) | CLI_BIT(OPT_ME) |
                                   CLI_BIT(OPT_JSON) | CLI_BIT(OPT_OUTPUT) | CLI_BIT(OPT_ITERATE) |
                                   CLI_BIT(OPT_HELP) | CLI_BIT(OPT_VERSION);
    gpustat_put(out, "Usage: slurm-gpustat [VIEW] [OPTION...]\n"
                     "Report on the GPUs of a Slurm cluster.\n"
                     "\nExamples:\n"
                     "  slurm-gpustat                       what is free?\n"
                     "  slurm-gpustat fit -G 2 -t 4h        where would my job start?\n"
                     "  slurm-gpustat nodes -p gpu          why are idle GPUs not available?\n"
                     "  slurm-gpustat users                 who has them?\n"
                     "\nViews:\n");
    for (size_t i = 0; i < cli_command_count; i++)
        gpustat_putf(out, "  %-10s%s\n", cli_commands[i].name, cli_commands[i].help);

    put_options(out, "Common options", common);
    gpustat_put(out,
                "\n'slurm-gpustat VIEW --help' lists all of a view's options, and its columns.\n");
}

void cli_put_help(struct gpustat_buffer *out, const struct cli_command *command)
{
    if (command)
        put_command_help(out, command);
    else
        put_overview(out);
}
