#include "arguments.h"

#include "client/registry.h"
#include "hints.h"

#include <getopt.h>
#include <string.h>

/* What getopt_long returns. */
#define PLAIN_WORD 1
#define FIRST_WITHOUT_LETTER 256

struct splitter {
    struct gpustat_pool *pool;
    struct cli_arguments *arguments;
    const struct gpustat_setting *takes_more; /* the option that further words belong to, or NULL */
    size_t words;                             /* those that the view itself has taken */
    struct gpustat_error *error;
};

static int code_of(const struct gpustat_setting *setting)
{
    if (setting->letter)
        return setting->letter;
    return FIRST_WITHOUT_LETTER + (int)(setting - gpustat_setting_table);
}

/* NULL if there is none. */
static const struct gpustat_setting *setting_with(int code)
{
    for (size_t i = 0; i < gpustat_setting_count; i++)
        if (code_of(&gpustat_setting_table[i]) == code)
            return &gpustat_setting_table[i];
    return NULL;
}

/* `value` is NULL if there is none. The client judges it. */
static void take_option(struct splitter *splitter, const struct gpustat_setting *setting,
                        const char *value)
{
    struct cli_arguments *arguments = splitter->arguments;

    const char *word = setting->name;
    if (value)
        word = gpustat_print(splitter->pool, "%s=%s", setting->name, value);
    gpustat_list_add(splitter->pool, &arguments->settings, word);

    if (strcmp(setting->name, "help") == 0)
        arguments->wants_help = true;
    if (strcmp(setting->name, "version") == 0)
        arguments->wants_version = true;
    if (setting->type == GPUSTAT_TAKES_FILES)
        splitter->takes_more = setting;
}

static int take_word(struct splitter *splitter, const char *word)
{
    struct cli_arguments *arguments = splitter->arguments;

    /* A shell pattern after an option for files arrives as several words. */
    if (arguments->view && splitter->takes_more) {
        take_option(splitter, splitter->takes_more, word);
        return 0;
    }

    if (strcmp(word, "help") == 0) {
        arguments->wants_help = true;
        return 0;
    }

    if (arguments->view && arguments->view->words) {
        const struct gpustat_setting *setting =
            gpustat_find_setting(gpustat_span_of(arguments->view->words));
        if (setting->type == GPUSTAT_TAKES_LIST || splitter->words++ == 0) {
            take_option(splitter, setting, word);
            return 0;
        }
    }

    if (arguments->view)
        return gpustat_misuse(splitter->error,
                              "unexpected argument '%s'; see 'slurm-gpustat %s --help'", word,
                              arguments->view->view->name);
    arguments->view = gpustat_find_view(word, true, splitter->error);
    return arguments->view ? 0 : -1;
}

static int refuse_option(const struct splitter *splitter, const char *word)
{
    if (!optopt)
        return cli_refuse_long_option(splitter->pool, word, splitter->error);

    const struct gpustat_setting *setting = setting_with(optopt);
    if (setting)
        return gpustat_misuse(splitter->error, "--%s takes no value; leave it out", setting->name);
    return gpustat_misuse(splitter->error, "unknown option '-%c'; see 'slurm-gpustat --help'",
                          optopt);
}

/* `word` is the last that getopt_long has looked at. */
static int take_code(struct splitter *splitter, int code, const char *word)
{
    if (code == PLAIN_WORD)
        return take_word(splitter, optarg);
    if (code == '?')
        return refuse_option(splitter, word);

    /* A colon stands for an option that lacks its value. */
    const struct gpustat_setting *setting = setting_with(code == ':' ? optopt : code);
    const char *value = code == ':' ? NULL : optarg;

    /* getopt_long has taken the next option for a value. */
    if (setting->when_alone && value && value == word && *word == '-') {
        value = NULL;
        optind--;
    }

    take_option(splitter, setting, value);
    return 0;
}

/* The table as getopt_long wants it. Returns the short options. */
static const char *describe_options(struct gpustat_pool *pool, struct option *options)
{
    /* The dash has plain words reported in their place, and the colon keeps getopt quiet. */
    struct gpustat_buffer letters = {0};
    gpustat_put(&letters, "-:");

    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        bool has_value = setting->type != GPUSTAT_TAKES_NOTHING;
        if (setting->no_flag)
            continue;

        *options++ = (struct option){
            .name = setting->name,
            .has_arg = setting->may_lack_value ? optional_argument : has_value,
            .val = code_of(setting),
        };
        if (setting->letter)
            gpustat_putf(&letters, "%c%s", setting->letter, has_value ? ":" : "");
    }
    return gpustat_buffer_keep(&letters, pool);
}

static int split(struct splitter *splitter, int argc, char **argv)
{
    struct option *options =
        gpustat_alloc(splitter->pool, gpustat_setting_count + 1, sizeof *options);
    if (!options)
        return gpustat_no_memory(splitter->error);
    const char *letters = describe_options(splitter->pool, options);

    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;)
        if (take_code(splitter, code, argv[optind - 1]) < 0)
            return -1;

    /* After "--". */
    while (optind < argc)
        if (take_word(splitter, argv[optind++]) < 0)
            return -1;
    return 0;
}

int cli_split_arguments(struct gpustat_pool *pool, int argc, char **argv,
                        struct cli_arguments *arguments, struct gpustat_error *error)
{
    struct splitter splitter = {.pool = pool, .arguments = arguments, .error = error};
    *arguments = (struct cli_arguments){0};

    if (split(&splitter, argc, argv) < 0) {
        cli_blame_lone_dash(argc, argv, error);
        return -1;
    }

    gpustat_list_add(pool, &arguments->settings, NULL);
    return pool->failed ? gpustat_no_memory(error) : 0;
}
