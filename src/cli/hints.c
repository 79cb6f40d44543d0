#include "cli.h"
#include "client/frontend.h"
#include "util/text.h"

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

int cli_refuse_long_option(struct gpustat_pool *pool, const char *word, struct gpustat_error *error)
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

void cli_blame_lone_dash(int argc, char **argv, struct gpustat_error *error)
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
