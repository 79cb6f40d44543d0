/* The options, and splitting the command line into them. */
#include "cli.h"

#include "base/suggest.h"

#include <getopt.h>
#include <string.h>

/* getopt_long's value for an option without a letter. */
#define FIRST_LONG 256

const struct cli_option cli_options[OPT_COUNT] = {
    [OPT_PARTITION] = {"partition", "LIST", "only these partitions", 'p'},
    [OPT_TYPE] = {"type", "LIST", "only these GPU types or models", 0},
    [OPT_NODELIST] = {"nodelist", "HOSTS", "only these nodes, such as gpu[01-16]", 'w'},
    [OPT_CONSTRAINT] = {"constraint", "FEATURES", "only nodes with these features: a&b, a|b", 'C'},
    [OPT_USER] = {"user", "LIST", "only these users", 'u'},
    [OPT_ME] = {"me", NULL, "only your own jobs", 0},
    [OPT_ACCOUNT] = {"account", "LIST", "only these accounts; fit: the job's account", 'A'},
    [OPT_ALL] = {"all", NULL, "hidden partitions too", 'a'},
    [OPT_CLUSTERS] = {"clusters", "LIST", "these clusters, or all", 'M'},
    [OPT_BY_MODEL] = {"by-model", NULL, "merge the spellings of each GPU model", 0},
    [OPT_MIN_CPUS] = {"min-cpus", "N", "CPUs that an available GPU needs beside it (1)", 0},
    [OPT_MIN_MEM] = {"min-mem", "SIZE", "memory that it needs beside it (1G)", 0},
    [OPT_AVAILABLE] = {"available", NULL, "only nodes with a GPU to give", 0},
    [OPT_WHO] = {"who", NULL, "add the users on each node", 0},
    [OPT_BY] = {"by", "WHAT", "a row per user, account, partition or job", 0},
    [OPT_GPUS] = {"gpus", "[TYPE:]N", "GPUs per node (1)", 'G'},
    [OPT_CPUS] = {"cpus", "N", "CPUs per node", 'c'},
    [OPT_MEM] = {"mem", "SIZE", "memory per node, such as 100G", 0},
    [OPT_TIME] = {"time", "DURATION", "time limit, such as 2h or 4:00:00", 't'},
    [OPT_NODES] = {"nodes", "N", "number of nodes (1)", 'N'},
    [OPT_QOS] = {"qos", "NAME", "the job's QOS", 'q'},
    [OPT_NO_ASK] = {"no-ask", NULL, "use the records alone; ask no scheduler", 0},
    [OPT_HOSTFILE] = {"hostfile", "FILE", "these hosts, one a line; - is stdin", 0},
    [OPT_PER_GPU] = {"per-gpu", NULL, "a row per device", 0},
    [OPT_SSH] = {"ssh", "COMMAND", "the ssh to run, with its options", 0},
    [OPT_FANOUT] = {"fanout", "N", "hosts asked at once (64)", 0},
    [OPT_HOST_TIMEOUT] = {"host-timeout", "SECONDS", "time allowed for each host (10)", 0},
    [OPT_SINCE] = {"since", "TIME", "from this time, such as 2026-12-01 or 7d", 0},
    [OPT_UNTIL] = {"until", "TIME", "up to this time", 0},
    [OPT_TOP] = {"top", "N", "the first N rows, 0 for all (10 in a table)", 0},
    [OPT_FROM_SACCT] = {"from-sacct", "FILE", "read an export of sacct; - is stdin", 0},
    [OPT_LOG] = {"log", "FILE", "the history log; history takes several", 0},
    [OPT_WITH_JOBS] = {"with-jobs", NULL, "put jobs and users in the snapshot", 0},
    [OPT_FROM] = {"from", "FILE", "read a snapshot; ask Slurm nothing", 0},
    [OPT_MAX_AGE] = {"max-age", "SECONDS", "the oldest SLURM_GPUSTAT_CACHE to use (120)", 0},
    [OPT_TIMEOUT] = {"timeout", "SECONDS", "deadline for Slurm (10; waste: 60 a query)", 0},
    [OPT_FORMAT] = {"format", "FORMAT", "table, json, csv, prometheus or html", 0},
    [OPT_JSON] = {"json", NULL, "the same as --format json", 0},
    [OPT_OUTPUT] = {"output", "FILE", "replace FILE; its extension picks the format", 0},
    [OPT_COLUMNS] = {"columns", "LIST", "these columns, by their JSON keys", 'o'},
    [OPT_SORT] = {"sort", "LIST", "sort by these columns; -NAME descends", 'S'},
    [OPT_NOHEADER] = {"noheader", NULL, "rows only: no header, totals or footer", 'h'},
    [OPT_ITERATE] = {"iterate", "SECONDS", "redraw this often", 'i'},
    [OPT_COLOR] = {"color", "WHEN", "auto, always or never", 0},
    [OPT_HELP] = {"help", NULL, "show the help, of one view if it is named", 0},
    [OPT_VERSION] = {"version", NULL, "show the version", 'V'},
};

static int code_of(size_t id)
{
    return cli_options[id].letter ? cli_options[id].letter : FIRST_LONG + (int)id;
}

static size_t id_of(int code)
{
    size_t id = 0;
    while (id < OPT_COUNT && code_of(id) != code)
        id++;
    return id;
}

static int take_word(struct cli *cli, const char *word, struct gpustat_error *error)
{
    /* A shell pattern after --log arrives as several words. */
    if (cli->command_named && cli->logs.count) {
        gpustat_list_add(&cli->pool, &cli->logs, word);
        return 0;
    }
    if (strcmp(word, "help") == 0) {
        cli->given[OPT_HELP] = "";
        return 0;
    }
    if (cli->command_named)
        return gpustat_misuse(error, "unexpected argument '%s'; see 'slurm-gpustat %s --help'",
                              word, cli->command->name);
    struct gpustat_list names = {0};
    for (size_t i = 0; i < cli_command_count; i++) {
        gpustat_list_add(&cli->pool, &names, cli_commands[i].name);
        if (strcmp(word, cli_commands[i].name) == 0) {
            cli->command = &cli_commands[i];
            cli->command_named = true;
            return 0;
        }
    }
    return gpustat_misuse(error, "no view '%s'%s; the views are: %s", word,
                          gpustat_suggestion(&cli->pool, gpustat_span_of(word), &names),
                          gpustat_list_join(&cli->pool, &names, ", "));
}

/* A list option may be repeated. `lists` keeps the values of each. */
static int take_option(struct cli *cli, size_t id, const char *value, struct gpustat_list *lists,
                       struct gpustat_error *error)
{
    const char *kind = cli_options[id].value;
    bool is_list = kind && (strcmp(kind, "LIST") == 0 || id == OPT_NODELIST);
    if (kind && (!value || value[is_list ? strspn(value, ", ") : 0] == '\0'))
        return gpustat_misuse(error, "--%s needs a value: --%s %s", cli_options[id].name,
                              cli_options[id].name, kind);

    if (id == OPT_LOG)
        gpustat_list_add(&cli->pool, &cli->logs, value);
    if (is_list)
        gpustat_list_add(&cli->pool, &lists[id], value);
    cli->given[id] = kind ? value : "";
    return 0;
}

/* Options of sbatch, sinfo and sacct that go by another name here. */
static const char *our_spelling(struct gpustat_span name)
{
    static const char *const spellings[][2] = {
        {"gres", "fit --gpus"},          {"gpus-per-node", "fit --gpus"},
        {"cpus-per-task", "fit --cpus"}, {"starttime", "--since"},
        {"endtime", "--until"},          {"accounts", "--account"},
        {"watch", "--iterate"},          {"csv", "--format csv"},
        {"html", "--format html"},       {"prometheus", "--format prometheus"},
    };
    for (size_t i = 0; i < GPUSTAT_COUNT(spellings); i++)
        if (gpustat_span_is(name, spellings[i][0]))
            return spellings[i][1];
    return NULL;
}

static int refuse_long_option(struct cli *cli, const char *word, struct gpustat_error *error)
{
    struct gpustat_span name = {word + 2, strcspn(word + 2, "=")};
    struct gpustat_list names = {0}, longer = {0};
    for (size_t id = 0; id < OPT_COUNT; id++) {
        gpustat_list_add(&cli->pool, &names, cli_options[id].name);
        if (strncmp(cli_options[id].name, name.at, name.length) == 0)
            gpustat_list_add(&cli->pool, &longer, cli_options[id].name);
    }
    if (longer.count)
        return gpustat_misuse(error, "ambiguous option '%s'; did you mean --%s?", word,
                              gpustat_list_join(&cli->pool, &longer, " or --"));

    const char *ours = our_spelling(name), *nearest = gpustat_nearest(name, &names);
    if (ours)
        return gpustat_misuse(error, "unknown option '%s'; did you mean '%s'?", word, ours);
    if (nearest)
        return gpustat_misuse(error, "unknown option '%s'; did you mean --%s?", word, nearest);
    return gpustat_misuse(error, "unknown option '%s'; see 'slurm-gpustat --help'", word);
}

static int refuse_option(struct cli *cli, const char *word, struct gpustat_error *error)
{
    if (!optopt)
        return refuse_long_option(cli, word, error);
    if (id_of(optopt) < OPT_COUNT)
        return gpustat_misuse(error, "--%s takes no value; leave it out",
                              cli_options[id_of(optopt)].name);
    return gpustat_misuse(error, "unknown option '-%c'; see 'slurm-gpustat --help'", optopt);
}

/* "-partition gpu" reads as "-p artition" and a stray word, which is not what went wrong. */
static int explain_lone_dash(int argc, char **argv, struct gpustat_error *error)
{
    for (int i = 1; i < argc; i++)
        for (size_t id = 0; argv[i][0] == '-' && id < OPT_COUNT; id++)
            if (strcmp(argv[i] + 1, cli_options[id].name) == 0)
                return gpustat_misuse(error, "unknown option '%s'; did you mean -%s?", argv[i],
                                      argv[i]);
    return -1;
}

int cli_parse(struct cli *cli, int argc, char **argv, struct gpustat_error *error)
{
    struct option options[OPT_COUNT + 1] = {0};
    char letters[2 * OPT_COUNT + 3] = "-:";
    for (size_t id = 0, n = 2; id < OPT_COUNT; id++) {
        const struct cli_option *option = &cli_options[id];
        options[id] = (struct option){option->name, option->value != NULL, NULL, code_of(id)};
        if (option->letter)
            letters[n++] = option->letter;
        if (option->letter && option->value)
            letters[n++] = ':';
    }
    cli->command = &cli_commands[0];

    struct gpustat_list lists[OPT_COUNT] = {0};
    int result = 0;
    for (int code; result == 0 && (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == 1)
            result = take_word(cli, optarg, error);
        else if (code == '?')
            result = refuse_option(cli, argv[optind - 1], error);
        else
            result = take_option(cli, id_of(code == ':' ? optopt : code),
                                 code == ':' ? NULL : optarg, lists, error);
    }
    while (result == 0 && optind < argc)
        result = take_word(cli, argv[optind++], error);
    if (result < 0)
        return explain_lone_dash(argc, argv, error);

    for (size_t id = 0; id < OPT_COUNT; id++)
        if (lists[id].count > 1)
            cli->given[id] = gpustat_list_join(&cli->pool, &lists[id], ",");
    return 0;
}
