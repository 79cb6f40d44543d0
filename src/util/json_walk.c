/* The longer steps of a walk through JSON. */
#include "json_walk.h"

#include <jansson.h>

#include <float.h>
#include <math.h>

/* Takes the very next characters, if they are these. */
static inline bool take_word(struct gpustat_json_walk *walk, const char *word)
{
    struct gpustat_span rest = {.at = walk->at, .length = (size_t)(walk->end - walk->at)};
    if (!gpustat_span_skip(&rest, word))
        return false;

    walk->at = rest.at;
    return true;
}

/* Takes one digit or more, and appends them to the number. */
static inline bool take_digits(struct gpustat_json_walk *walk, double *number)
{
    const char *at = walk->at;
    for (; at < walk->end && gpustat_is_digit(*at); at++)
        *number = *number * 10 + (*at - '0');

    bool has_any = at > walk->at;
    walk->at = at;
    return has_any;
}

/* What follows the digits of a whole number. strtod would follow the locale. */
static bool take_fraction_and_exponent(struct gpustat_json_walk *walk, double *number)
{
    double exponent = 0;
    if (take_word(walk, ".")) {
        const char *fraction = walk->at;
        if (!take_digits(walk, number))
            return false;
        exponent = -(double)(walk->at - fraction);
    }

    if (take_word(walk, "e") || take_word(walk, "E")) {
        bool is_negative = !take_word(walk, "+") && take_word(walk, "-");
        double given = 0;
        if (!take_digits(walk, &given))
            return false;
        exponent += is_negative ? -given : given;
    }

    /* Dividing gives 12.5 exactly, where multiplying by 0.1 would not. */
    if (*number != 0 && exponent < 0)
        *number = fmax(*number / pow(10, -exponent), DBL_MIN);
    else if (*number != 0 && exponent > 0)
        *number *= pow(10, exponent);
    return true;
}

bool gpustat_json_number(struct gpustat_json_walk *walk, double *number)
{
    bool is_negative = gpustat_json_take(walk, '-');
    double size = 0;

    if (!take_digits(walk, &size)) {
        *number = NAN;
        return take_word(walk, "NaN") || take_word(walk, "Infinity") ||
               (is_negative && gpustat_json_fail(walk));
    }

    if (!take_fraction_and_exponent(walk, &size))
        return gpustat_json_fail(walk);
    *number = is_negative ? -size : size;
    return true;
}

bool gpustat_json_boolean(struct gpustat_json_walk *walk, bool *value)
{
    *value = gpustat_json_peek(walk) == 't';
    return *value ? take_word(walk, "true") : take_word(walk, "false");
}

void gpustat_json_skip(struct gpustat_json_walk *walk)
{
    struct gpustat_span text;
    if (gpustat_json_string(walk, &text))
        return;

    if (gpustat_json_enter(walk, '[')) {
        while (gpustat_json_next(walk, ']'))
            gpustat_json_skip(walk);
    } else if (gpustat_json_enter(walk, '{')) {
        while (gpustat_json_member(walk, &text))
            gpustat_json_skip(walk);
    } else if (!gpustat_json_boolean(walk, &(bool){0}) && !take_word(walk, "null") &&
               !gpustat_json_number(walk, &(double){0})) {
        gpustat_json_fail(walk);
    }
}

static bool stands_for_itself(struct gpustat_span raw)
{
    for (size_t i = 0; i < raw.length; i++)
        if (raw.at[i] < ' ' || raw.at[i] > '~' || raw.at[i] == '\\')
            return false;
    return true;
}

bool gpustat_json_take_text(struct gpustat_json_walk *walk, struct gpustat_buffer *out)
{
    struct gpustat_span raw;
    if (!gpustat_json_string(walk, &raw))
        return false;

    if (stands_for_itself(raw)) {
        gpustat_put_bytes(out, raw.at, raw.length);
        return true;
    }

    json_t *string = json_loadb(raw.at - 1, raw.length + 2, JSON_DECODE_ANY, NULL);
    bool is_valid = string != NULL;
    if (is_valid)
        gpustat_put(out, json_string_value(string));

    json_decref(string);
    return is_valid;
}
