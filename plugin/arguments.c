#include "arguments.h"

#include <stdlib.h>

/* Finds the setting of "argument=text", and gives it that value. False if either is wrong. */
static bool read_word(struct gpustat_pool *pool, const char *word, struct gpustat_value *value)
{
    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        struct gpustat_span text = gpustat_span_of(word);
        bool is_named = setting->plugin_argument &&
                        gpustat_span_skip(&text, setting->plugin_argument) &&
                        gpustat_span_skip(&text, "=");
        if (!is_named)
            continue;

        struct gpustat_error ignored = {0};
        gpustat_offer_value(pool, value, setting, text.at, GPUSTAT_SET_BY_FRONTEND);
        int result = gpustat_parse_value(pool, value, setting->plugin_argument, &ignored);
        gpustat_error_clear(&ignored);
        return result == 0;
    }
    return false;
}

static const char *describe_mistake(struct gpustat_pool *pool, const char *word)
{
    struct gpustat_list forms = {0};

    for (size_t i = 0; i < gpustat_setting_count; i++) {
        const struct gpustat_setting *setting = &gpustat_setting_table[i];
        if (setting->plugin_argument)
            gpustat_list_add(
                pool, &forms,
                gpustat_print(pool, "%s=%s", setting->plugin_argument, setting->value_name));
    }
    return gpustat_print(pool, "ignored '%s' in plugstack.conf; the arguments are %s", word,
                         gpustat_list_join(pool, &forms, ", "));
}

struct gpustat_plugin_arguments gpustat_read_plugstack(struct gpustat_pool *pool,
                                                       struct gpustat_plugstack line)
{
    const struct gpustat_setting *timeout = gpustat_find_setting(gpustat_span_of("plugin-timeout"));
    struct gpustat_plugin_arguments arguments = {.timeout = strtod(timeout->fallback, NULL)};

    for (int i = 0; i < line.count; i++) {
        struct gpustat_value value = {0};

        if (!read_word(pool, line.words[i], &value))
            arguments.warning = describe_mistake(pool, line.words[i]);
        else if (value.setting == timeout)
            arguments.timeout = value.seconds;
        else if (*value.text)
            gpustat_list_add(pool, &arguments.defaults,
                             gpustat_print(pool, "%s=%s", value.setting->name, value.text));
    }

    gpustat_list_add(pool, &arguments.defaults, NULL);
    return arguments;
}
