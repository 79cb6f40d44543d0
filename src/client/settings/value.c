/* From a setting's text to its value. */
#include "table.h"
#include "util/text.h"
#include "util/units.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

const char *gpustat_alternatives(struct gpustat_pool *pool, const char *commas)
{
    struct gpustat_list words = {0};
    gpustat_list_split(pool, &words, commas);
    if (words.count < 2)
        return commas;

    const char *last = words.items[--words.count];
    return gpustat_print(pool, "%s or %s", gpustat_list_join(pool, &words, ", "), last);
}

void gpustat_offer_value(struct gpustat_pool *pool, struct gpustat_value *value,
                         const struct gpustat_setting *setting, const char *text,
                         enum gpustat_set_by set_by)
{
    if (set_by < value->set_by)
        return;

    /* Only the caller's lists add up. Anything else replaces what was there. */
    bool is_whole_item =
        setting->type == GPUSTAT_TAKES_FILES || setting->type == GPUSTAT_TAKES_WORDS;
    bool repeats = setting->type == GPUSTAT_TAKES_LIST || is_whole_item;
    if (!repeats || value->set_by != GPUSTAT_SET_BY_CALLER)
        *value = (struct gpustat_value){.setting = setting};

    value->set_by = set_by;
    value->is_set = set_by != GPUSTAT_SET_BY_DEFAULT;
    value->text = text;

    if (setting->type == GPUSTAT_TAKES_LIST)
        gpustat_list_split(pool, &value->list, text);
    if (setting->type == GPUSTAT_TAKES_FILE || is_whole_item)
        gpustat_list_add(pool, &value->list, text);
}

/* Each of these returns NULL, or else the forms that it takes. */

static const char *parse_choice(struct gpustat_pool *pool, struct gpustat_value *value)
{
    struct gpustat_span rest = gpustat_span_of(value->setting->choices);

    for (struct gpustat_span choice; gpustat_span_next(&rest, ',', &choice); value->number++)
        if (gpustat_span_is_nocase(choice, value->text) || (!*value->text && !rest.length))
            return NULL;
    return gpustat_alternatives(pool, value->setting->choices);
}

static bool is_in_range(const struct gpustat_setting *setting, double number)
{
    return number >= setting->lowest && number <= setting->highest;
}

static const char *parse_number(struct gpustat_pool *pool, struct gpustat_value *value)
{
    const struct gpustat_setting *setting = value->setting;

    if (gpustat_span_number(gpustat_span_of(value->text), &value->number) &&
        is_in_range(setting, (double)value->number))
        return NULL;
    return gpustat_print(pool, "a whole number from %.0f to %.0f", setting->lowest,
                         setting->highest);
}

static const char *parse_seconds(struct gpustat_pool *pool, struct gpustat_value *value)
{
    const struct gpustat_setting *setting = value->setting;
    char *end = NULL;
    value->seconds = strtod(value->text, &end);

    bool is_readable = !*end || gpustat_parse_time_with_units(value->text, &value->seconds);
    if (is_readable && is_in_range(setting, value->seconds))
        return NULL;
    return gpustat_print(pool, "a number of seconds from %g to %g", setting->lowest,
                         setting->highest);
}

static const char *parse_time(const struct gpustat_value *value)
{
    if (!gpustat_parse_time(value->text, time(NULL), &(int64_t){0}))
        return "a day that exists, as " GPUSTAT_TIME_FORMS;
    return NULL;
}

static const char *parse_time_limit(struct gpustat_pool *pool, struct gpustat_value *value)
{
    const char *text = gpustat_lower_case(pool, value->text);
    double with_units = 0;
    int64_t seconds = 0;

    if (!*text)
        seconds = GPUSTAT_UNLIMITED;
    else if (gpustat_parse_time_with_units(text, &with_units))
        seconds = (int64_t)fmin(fmax(round(with_units), 1), (double)GPUSTAT_UNLIMITED);
    else if (!gpustat_parse_duration(text, &seconds))
        return "a time such as 90m, 2h or 3d, or " GPUSTAT_DURATION_FORMS;

    value->number = seconds;
    if (value->setting->type == GPUSTAT_TAKES_DURATION)
        return NULL;

    /* As Slurm does: whole minutes, and 0 for no limit. */
    if (seconds == 0 || seconds / 60 > INT32_MAX)
        value->number = GPUSTAT_UNLIMITED;
    else
        value->number = (seconds + 59) / 60 * 60;
    return NULL;
}

static const char *parse(struct gpustat_pool *pool, struct gpustat_value *value)
{
    switch (value->setting->type) {
    case GPUSTAT_TAKES_CHOICE:
        return parse_choice(pool, value);
    case GPUSTAT_TAKES_LIST:
        value->text = gpustat_list_join(pool, &value->list, ",");
        return NULL;
    case GPUSTAT_TAKES_NUMBER:
        return parse_number(pool, value);
    case GPUSTAT_TAKES_SIZE:
        return gpustat_parse_size(value->text, &value->number) ? NULL : GPUSTAT_SIZE_FORMS;
    case GPUSTAT_TAKES_TIME:
        return parse_time(value);
    case GPUSTAT_TAKES_TIME_LIMIT:
    case GPUSTAT_TAKES_DURATION:
        return parse_time_limit(pool, value);
    case GPUSTAT_TAKES_SECONDS:
        return parse_seconds(pool, value);
    default:
        return NULL;
    }
}

int gpustat_parse_value(struct gpustat_pool *pool, struct gpustat_value *value, const char *label,
                        struct gpustat_error *error)
{
    const char *forms = parse(pool, value);
    if (forms)
        return gpustat_misuse(error, "bad %s '%s'; give %s", label, value->text, forms);
    return 0;
}

int gpustat_refuse_value(const struct gpustat_value *value, const char *forms,
                         struct gpustat_error *error)
{
    return gpustat_misuse(error, "bad --%s '%s'; give %s", value->setting->name, value->text,
                          forms);
}
