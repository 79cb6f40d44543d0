/* From words and variables to the options that they give, each with its value checked. */
#include "desc.h"
#include "util/pool.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* No value that has a pattern is nearly as long, and a regex is slow on one that is. */
#define MAX_PATTERN_BYTES 4096
#define MAX_QUOTED 200
#define DEFAULT_NICE 100

int gpustat_refuse_given(const struct gpustat_job_desc *desc, const struct gpustat_given *given,
                         struct gpustat_error *error, const char *format, ...)
{
    char cause[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    if (given->source == GPUSTAT_FROM_FLAG)
        return gpustat_misuse(error, "%s", cause);
    if (given->source == GPUSTAT_FROM_VARIABLE)
        return gpustat_fail(error, "sbatch would refuse $%s: %s", given->place, cause);
    return gpustat_fail(error, "sbatch would refuse %s%s%s: %s", desc->script_name,
                        given->place ? ", " : "", gpustat_span_of(given->place).at, cause);
}

int gpustat_refuse_form(const struct gpustat_job_desc *desc, const struct gpustat_given *given,
                        const char *forms, struct gpustat_error *error)
{
    const char *text = gpustat_span_of(given->text).at;

    if (strchr(text, '$') && given->source == GPUSTAT_FROM_SCRIPT)
        forms = "the value itself, as sbatch expands no variable";
    return gpustat_refuse_given(desc, given, error, "bad --%s '%.*s'; give %s", given->option->name,
                                MAX_QUOTED, text, forms);
}

const char *gpustat_given_word(struct gpustat_pool *pool, const struct gpustat_given *given)
{
    return gpustat_print(pool, "--%s%s%s", given->option->name, given->text ? "=" : "",
                         gpustat_span_of(given->text).at);
}

const char *gpustat_name_of_job(const struct gpustat_job_desc *desc)
{
    const char *name = gpustat_given_text(desc, GPUSTAT_OPT_JOB_NAME);

    return name ? name : basename(desc->script_name ? desc->script_name : "bash");
}

static bool matches(const char *pattern, const char *text)
{
    regex_t regex;
    if (strlen(text) > MAX_PATTERN_BYTES ||
        regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;

    bool is_match = regexec(&regex, text, 0, NULL, 0) == 0;
    regfree(&regex);
    return is_match;
}

/* Each of these sets the number. It returns NULL, or else the forms that the option takes. */

static const char *read_count(struct gpustat_pool *pool, struct gpustat_given *given)
{
    int64_t most = given->option->id == GPUSTAT_OPT_NTASKS ? INT32_MAX : INT16_MAX;
    char *end = NULL;

    given->number = strtoll(given->text, &end, 10);
    if (*end || given->number < 1 || given->number > most)
        return gpustat_print(pool, "a whole number from 1 to %" PRId64, most);
    return NULL;
}

/* Only our own flags take "GiB". */
static const char *read_size(struct gpustat_given *given)
{
    const char *text = given->text + strspn(given->text, " +");

    if (given->source != GPUSTAT_FROM_FLAG && strcasestr(text, "ib"))
        return GPUSTAT_SIZE_FORMS;
    return gpustat_parse_size(text, &given->number) ? NULL : GPUSTAT_SIZE_FORMS;
}

/* sbatch also takes "-1" for no limit, and a count of days with nothing after its dash. */
static const char *read_time(struct gpustat_pool *pool, struct gpustat_given *given)
{
    const char *text = given->text;
    if (*text && strcspn(text, "-") == strlen(text) - 1)
        text = gpustat_print(pool, "%s0", text);

    if (strcmp(text, "-1") != 0 && !gpustat_parse_duration(text, &given->number))
        return GPUSTAT_DURATION_FORMS;

    int64_t minutes = gpustat_divide_up(given->number, GPUSTAT_MINUTE_SECONDS);
    given->number =
        minutes && minutes <= INT32_MAX ? minutes * GPUSTAT_MINUTE_SECONDS : GPUSTAT_UNLIMITED;
    return NULL;
}

static const char *read_value(struct gpustat_pool *pool, struct gpustat_given *given)
{
    const struct gpustat_option *option = given->option;

    if (option->id == GPUSTAT_OPT_NICE) {
        given->number = given->text ? strtoll(given->text, NULL, 10) : DEFAULT_NICE;
        return given->number > -INT32_MAX && given->number < INT32_MAX - 1 ? NULL
                                                                           : "a small number";
    }
    if (!given->text)
        return NULL;

    if (option->argument == GPUSTAT_COUNT_ARGUMENT)
        return read_count(pool, given);
    if (option->argument == GPUSTAT_SIZE_ARGUMENT)
        return read_size(given);
    if (option->argument == GPUSTAT_TIME_ARGUMENT)
        return read_time(pool, given);
    return option->pattern && !matches(option->pattern, given->text) ? option->forms : NULL;
}

static int take(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                struct gpustat_given given, struct gpustat_error *error)
{
    const struct gpustat_option *option = given.option;
    if (option->argument == GPUSTAT_OPTIONAL_ARGUMENT && given.text && !*given.text)
        given.text = NULL;

    const char *forms = read_value(pool, &given);
    if (forms)
        return gpustat_refuse_form(desc, &given, forms, error);

    const struct gpustat_given *before = &desc->given[option->id];
    given.replaces = before->replaces || (before->option && before->source < given.source);
    given.order = ++desc->given_count;
    if (option->id)
        desc->given[option->id] = given;

    desc->is_for_sbatch |= !(option->commands & GPUSTAT_SRUN);
    if (option->is_unjudged)
        gpustat_list_add(pool, &desc->unjudged, gpustat_given_word(pool, &given));
    if (given.source == GPUSTAT_FROM_FLAG && (!option->id || option->id > GPUSTAT_LAST_SETTING_OPT))
        gpustat_list_add(pool, &desc->flags, gpustat_given_word(pool, &given));
    return 0;
}

/* Whether a variable's value turns on an option that takes none. */
static bool means_yes(const char *text)
{
    char *end = NULL;
    return !*text || strcasecmp(text, "yes") == 0 || (strtol(text, &end, 10) && !*end);
}

static int read_variable(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                         const struct gpustat_option *option, const char *name,
                         struct gpustat_error *error)
{
    const char *text = getenv(name);
    if (!text)
        return 0;

    struct gpustat_given given = {.option = option, .place = name, .source = GPUSTAT_FROM_VARIABLE};
    if (option->argument != GPUSTAT_NO_ARGUMENT) {
        given.text = gpustat_copy_of(pool, text);
    } else if (!means_yes(text)) {
        desc->given[option->id] = (struct gpustat_given){0};
        return 0;
    }
    return take(pool, desc, given, error);
}

int gpustat_read_variables(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                           struct gpustat_error *error)
{
    for (size_t i = 0; i < gpustat_option_count; i++) {
        const struct gpustat_option *option = &gpustat_option_table[i];
        bool is_term = option->id >= GPUSTAT_OPT_ACCOUNT && option->id <= GPUSTAT_OPT_RESERVATION;
        if (!(desc->script || is_term) ||
            !gpustat_has_option(option, GPUSTAT_SBATCH, desc->release))
            continue;

        struct gpustat_list names = {0};
        gpustat_list_split(pool, &names, option->variables);
        for (size_t n = 0; n < names.count; n++)
            if (read_variable(pool, desc, option, names.items[n], error) < 0)
                return -1;
    }
    return 0;
}

/* Those of the command's options that start so. */
static struct gpustat_list names_starting(struct gpustat_pool *pool,
                                          const struct gpustat_job_desc *desc,
                                          struct gpustat_span start)
{
    struct gpustat_list names = {0};

    for (size_t i = 0; i < gpustat_option_count; i++) {
        const struct gpustat_option *option = &gpustat_option_table[i];
        if (gpustat_has_option(option, desc->command, desc->release) &&
            strncmp(option->name, start.at, start.length) == 0)
            gpustat_list_add(pool, &names, option->name);
    }
    return names;
}

static struct gpustat_span name_in(const char *word)
{
    word += strspn(word, "-");
    return (struct gpustat_span){word,
                                 (size_t)gpustat_min((int64_t)strcspn(word, "="), MAX_QUOTED)};
}

int gpustat_refuse_unknown(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                           struct gpustat_error *error)
{
    const char *word = desc->unknown.text;
    struct gpustat_list names = names_starting(pool, desc, gpustat_span_of(""));
    const char *nearest = gpustat_nearest(name_in(word), &names);

    return gpustat_refuse_given(
        desc, &desc->unknown, error, "unknown option '%.*s'; %s", MAX_QUOTED, word,
        nearest ? gpustat_print(pool, "did you mean --%s?", nearest) : "take it out");
}

/* `given` has the word as its text. For a plain word, its option is the one before. */
static int refuse_plain_word(const struct gpustat_job_desc *desc, const struct gpustat_given *given,
                             struct gpustat_error *error)
{
    const char *cure = "put a value that has spaces in quotes, and a # before a comment";

    if (given->option && given->option->argument == GPUSTAT_OPTIONAL_ARGUMENT)
        cure = "join a value to the option before it with =";
    if (strncmp(given->text, "\u2013", strlen("\u2013")) == 0 ||
        strncmp(given->text, "\u2014", strlen("\u2014")) == 0)
        cure = "type its dash as two plain hyphens";
    return gpustat_refuse_given(desc, given, error, "'%.*s' is no option; %s", MAX_QUOTED,
                                given->text, cure);
}

/* The same. */
static int refuse_scanned(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                          const struct gpustat_given *given, enum gpustat_scanned scanned,
                          struct gpustat_error *error)
{
    struct gpustat_span name = name_in(given->text);

    if (scanned == GPUSTAT_SCANNED_ALL)
        return refuse_plain_word(desc, given, error);
    if (scanned == GPUSTAT_SCANNED_WITHOUT_VALUE)
        return gpustat_refuse_given(desc, given, error, "--%s needs a value; give it one",
                                    given->option->name);
    if (scanned == GPUSTAT_SCANNED_WITH_VALUE)
        return gpustat_refuse_given(desc, given, error, "--%s takes no value; leave it out",
                                    given->option->name);

    struct gpustat_list names = names_starting(pool, desc, name);
    return gpustat_refuse_given(desc, given, error, "--%.*s is ambiguous; give --%s",
                                GPUSTAT_SPAN_ARGS(name), gpustat_list_join(pool, &names, " or --"));
}

/* A SPANK plugin may add it. Whether it has a value cannot be told, so a word that is no option is
 * taken for one. */
static void pass_unknown(struct gpustat_job_desc *desc, struct gpustat_option_scan *scan,
                         const struct gpustat_given *given)
{
    if (!desc->unknown.text)
        desc->unknown = *given;
    if (!scan->value && scan->next < scan->words->count && scan->words->items[scan->next][0] != '-')
        scan->next++;
}

int gpustat_read_words(struct gpustat_pool *pool, struct gpustat_job_desc *desc,
                       const struct gpustat_list *words, const struct gpustat_list *places,
                       struct gpustat_error *error)
{
    struct gpustat_option_scan scan = {
        .words = words, .command = desc->command, .release = desc->release};

    for (const struct gpustat_option *latest = NULL;; latest = scan.option) {
        enum gpustat_scanned scanned = gpustat_scan_option(&scan);
        if (scanned == GPUSTAT_SCANNED_ALL && scan.position < words->count &&
            strcmp(words->items[scan.position], "--") == 0)
            scan.position++;
        if (scan.position == words->count)
            return 0;

        struct gpustat_given given = {
            .option = scanned == GPUSTAT_SCANNED_ALL ? latest : scan.option,
            .text = scanned == GPUSTAT_SCANNED_OPTION ? scan.value : words->items[scan.position],
            .place = places ? places->items[scan.position] : NULL,
            .source = places ? GPUSTAT_FROM_SCRIPT : GPUSTAT_FROM_FLAG,
        };

        if (scanned == GPUSTAT_SCANNED_UNKNOWN)
            pass_unknown(desc, &scan, &given);
        else if (scanned != GPUSTAT_SCANNED_OPTION)
            return refuse_scanned(pool, desc, &given, scanned, error);
        else if (take(pool, desc, given, error) < 0)
            return -1;
    }
}
