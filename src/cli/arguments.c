/* Splits the command line into a view and its settings, with a hint for a wrong option. */
#include "cli.h"

#include <getopt.h>
#include <string.h>

/* What to type here for an option of sbatch, sinfo or sacct, or for a choice that was given as an
 * option. NULL if it is neither. */
static const char *our_spelling(struct gpustat_pool *pool, struct gpustat_span name)
{
    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        if (gpustat_commas_have(setting->choices, name))
            return gpustat_print(pool, "--%s %.*s", setting->name, GPUSTAT_SPAN_ARGS(name));
        if (!gpustat_commas_have(setting->other_names, name))
            continue;

        struct gpustat_list views = gpustat_views_taking(pool, setting);
        if (views.count == 1)
            return gpustat_print(pool, "%s --%s", views.items[0], setting->name);
        return gpustat_print(pool, "--%s", setting->name);
    }
    return NULL;
}

static struct gpustat_list flags_starting(struct gpustat_pool *pool, struct gpustat_span start)
{
    struct gpustat_list names = {0};

    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        if (!setting->no_flag && strncmp(setting->name, start.at, start.length) == 0)
            gpustat_list_add(pool, &names, setting->name);
    }
    return names;
}

/* `word` starts with two dashes. Returns -1. */
static int refuse_long_option(struct gpustat_pool *pool, const char *word,
                              struct gpustat_error *error)
{
    struct gpustat_span name = {word + 2, strcspn(word + 2, "=")};

    struct gpustat_list longer = flags_starting(pool, name);
    if (longer.count)
        return gpustat_misuse(error, "ambiguous option '%s'; did you mean --%s?", word,
                              gpustat_list_join(pool, &longer, " or --"));

    const char *ours = our_spelling(pool, name);
    if (ours)
        return gpustat_misuse(error, "unknown option '%s'; did you mean '%s'?", word, ours);

    struct gpustat_list all = flags_starting(pool, gpustat_span_of(""));
    const char *nearest = gpustat_nearest(name, &all);
    if (nearest)
        return gpustat_misuse(error, "unknown option '%s'; did you mean --%s?", word, nearest);
    return gpustat_misuse(error, "unknown option '%s'; see 'slurm-gpustat --help'", word);
}

/* "-partition gpu" reads as "-p artition" and a stray word. If there is such an option, the error
 * is reworded to say what really went wrong. */
static void blame_lone_dash(int argc, char **argv, struct gpustat_error *error)
{
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] != '-')
            continue;

        const struct gpustat_setting *setting = gpustat_find_setting(gpustat_span_of(argv[i] + 1));
        if (setting && !setting->no_flag) {
            gpustat_error_set(error, GPUSTAT_USAGE, "unknown option '%s'; did you mean -%s?",
                              argv[i], argv[i]);
            return;
        }
    }
}

/* What getopt_long returns. */
#define PLAIN_WORD 1
#define FIRST_WITHOUT_LETTER 256

struct splitter {
    struct gpustat_pool *pool;
    struct cli_arguments *arguments;
    const struct gpustat_setting *takes_more; /* the option that further words belong to, or NULL */
    size_t words;                             /* those that the view itself has taken */
    struct gpustat_list argv;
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

static bool takes_job_options(const struct splitter *splitter)
{
    const struct gpustat_view_entry *view = splitter->arguments->view;

    return view && gpustat_view_takes(view, gpustat_find_setting(gpustat_span_of("job-word")));
}

/* An option that we lack may be one of sbatch's. `letters` is NULL for a long one, which is the
 * word before optind. Returns whether it was taken. */
static bool take_job_option(struct splitter *splitter, const char *letters)
{
    struct gpustat_option_scan scan = {.words = &splitter->argv,
                                       .command = GPUSTAT_SBATCH,
                                       .release = gpustat_slurm_release_number(),
                                       .next = (size_t)optind - !letters,
                                       .letters = letters};
    if (!takes_job_options(splitter) || gpustat_scan_option(&scan) != GPUSTAT_SCANNED_OPTION)
        return false;

    optind = (int)scan.next;
    gpustat_list_add(splitter->pool, &splitter->arguments->settings,
                     gpustat_print(splitter->pool, "job-word=--%s%s%s", scan.option->name,
                                   scan.value ? "=" : "", gpustat_span_of(scan.value).at));
    return true;
}

static int refuse_letter(const struct splitter *splitter, int letter)
{
    return gpustat_misuse(splitter->error, "unknown option '-%c'; see 'slurm-gpustat --help'",
                          letter);
}

static int refuse_option(const struct splitter *splitter, const char *word)
{
    if (!optopt)
        return refuse_long_option(splitter->pool, word, splitter->error);

    const struct gpustat_setting *setting = setting_with(optopt);
    if (setting)
        return gpustat_misuse(splitter->error, "--%s takes no value; leave it out", setting->name);
    return refuse_letter(splitter, optopt);
}

/* `word` is the last that getopt_long has looked at. */
static int take_code(struct splitter *splitter, int code, const char *word)
{
    if (code == PLAIN_WORD)
        return take_word(splitter, optarg);
    if (code == '?')
        return !optopt && take_job_option(splitter, NULL) ? 0 : refuse_option(splitter, word);

    /* A colon stands for an option that lacks its value. */
    int letter = code == ':' ? optopt : code;
    const struct gpustat_setting *setting = setting_with(letter);
    const char *value = code == ':' ? NULL : optarg;

    if (!setting) {
        const char *letters =
            gpustat_print(splitter->pool, "%c%s", letter, gpustat_span_of(value).at);
        return take_job_option(splitter, letters) ? 0 : refuse_letter(splitter, letter);
    }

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

    /* Of two letters that are alike, getopt takes the first. */
    for (size_t i = 0; i < gpustat_option_count; i++) {
        const struct gpustat_option *option = &gpustat_option_table[i];
        if (option->letter && (option->commands & GPUSTAT_SBATCH))
            gpustat_putf(&letters, "%c%s", option->letter,
                         option->argument > GPUSTAT_OPTIONAL_ARGUMENT ? ":" : "");
    }
    return gpustat_buffer_keep(&letters, pool);
}

static int split(struct splitter *splitter, int argc, char **argv)
{
    struct option *options =
        gpustat_alloc(splitter->pool, gpustat_setting_count + 1, sizeof *options);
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
    for (int i = 0; i < argc; i++)
        gpustat_list_add(pool, &splitter.argv, argv[i]);

    if (split(&splitter, argc, argv) < 0) {
        blame_lone_dash(argc, argv, error);
        return -1;
    }

    gpustat_list_add(pool, &arguments->settings, NULL);
    return 0;
}
