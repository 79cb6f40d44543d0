/* getopt_long's rules, without its global state: the plugin scans inside srun's own getopt loop. */
#include "option.h"

bool gpustat_has_option(const struct gpustat_option *option, enum gpustat_command command,
                        gpustat_release release)
{
    return (option->commands & command) && release >= option->since &&
           (!option->until || release < option->until);
}

const struct gpustat_option *gpustat_option_with(enum gpustat_option_id id)
{
    const struct gpustat_option *option = gpustat_option_table;

    while (option->id != id)
        option++;
    return option;
}

/* Returns how many options the name can stand for. */
static size_t find_name(struct gpustat_option_scan *scan, struct gpustat_span name)
{
    size_t found = 0;

    for (size_t i = 0; i < gpustat_option_count; i++) {
        const struct gpustat_option *option = &gpustat_option_table[i];
        if (strncmp(option->name, name.at, name.length) != 0 ||
            !gpustat_has_option(option, scan->command, scan->release))
            continue;

        scan->option = option;
        scan->is_abbreviated = option->name[name.length] != '\0';
        if (!scan->is_abbreviated)
            return 1;
        found++;
    }
    return found;
}

static enum gpustat_scanned complete_value(struct gpustat_option_scan *scan)
{
    if (scan->value || scan->option->argument <= GPUSTAT_OPTIONAL_ARGUMENT)
        return GPUSTAT_SCANNED_OPTION;
    if (scan->next == scan->words->count)
        return GPUSTAT_SCANNED_WITHOUT_VALUE;

    scan->value = scan->words->items[scan->next++];
    return GPUSTAT_SCANNED_OPTION;
}

static enum gpustat_scanned scan_name(struct gpustat_option_scan *scan, const char *text)
{
    struct gpustat_span name = {text, strcspn(text, "=")};
    scan->value = text[name.length] ? text + name.length + 1 : NULL;

    size_t found = find_name(scan, name);
    if (found != 1)
        return found ? GPUSTAT_SCANNED_AMBIGUOUS : GPUSTAT_SCANNED_UNKNOWN;
    if (scan->value && scan->option->argument == GPUSTAT_NO_ARGUMENT)
        return GPUSTAT_SCANNED_WITH_VALUE;
    return complete_value(scan);
}

static enum gpustat_scanned scan_letter(struct gpustat_option_scan *scan, const char *letters)
{
    const char *rest = letters[1] ? letters + 1 : NULL;
    scan->letters = NULL;

    for (size_t i = 0; i < gpustat_option_count; i++) {
        const struct gpustat_option *option = &gpustat_option_table[i];
        if (option->letter != *letters || !gpustat_has_option(option, scan->command, scan->release))
            continue;

        scan->option = option;
        *(option->argument == GPUSTAT_NO_ARGUMENT ? &scan->letters : &scan->value) = rest;
        return complete_value(scan);
    }
    return GPUSTAT_SCANNED_UNKNOWN;
}

enum gpustat_scanned gpustat_scan_option(struct gpustat_option_scan *scan)
{
    scan->option = NULL;
    scan->value = NULL;
    scan->is_abbreviated = false;
    if (scan->letters)
        return scan_letter(scan, scan->letters);

    const char *word = scan->next < scan->words->count ? scan->words->items[scan->next] : "";
    scan->position = scan->next;
    if (word[0] != '-' || !word[1] || strcmp(word, "--") == 0)
        return GPUSTAT_SCANNED_ALL;

    scan->next++;
    return word[1] == '-' ? scan_name(scan, word + 2) : scan_letter(scan, word + 1);
}
