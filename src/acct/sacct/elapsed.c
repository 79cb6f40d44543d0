/* Reads the cells that say how long a job ran. */
#include "columns.h"
#include "util/units.h"

#include <string.h>

/* A century. */
#define MAX_SECONDS ((int64_t)100 * 366 * 86400)

#define GROUP_DIGITS 3
#define GROUP_FACTOR 1000

/* Takes a number off the front. Returns how many digits it had, or 0 if there is none. */
static size_t take_number(struct gpustat_span *text, int64_t *value)
{
    size_t length = text->length;
    if (!gpustat_span_digits(text, value))
        return 0;

    return length - text->length;
}

/* Either may also part groups of digits, depending on the locale. */
static bool skip_decimal_mark(struct gpustat_span *text)
{
    return gpustat_span_skip(text, ",") || gpustat_span_skip(text, ".");
}

static bool skip_group_mark(struct gpustat_span *text)
{
    static const char *const marks[] = {
        " ", "'", "\xc2\xa0", /* no-break space */
        "\xe2\x80\xaf",       /* narrow no-break space */
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(marks); i++)
        if (gpustat_span_skip(text, marks[i]))
            return true;

    return false;
}

bool gpustat_read_elapsed_raw(struct gpustat_span text, int64_t *seconds)
{
    size_t leading_digits = take_number(&text, seconds);
    if (leading_digits == 0)
        return false;

    while (text.length && *seconds <= MAX_SECONDS) {
        bool may_be_fraction = skip_decimal_mark(&text);
        if (!may_be_fraction && !skip_group_mark(&text))
            return false;

        int64_t part = 0;
        size_t digits = take_number(&text, &part);
        if (digits == 0)
            return false;

        /* sacct writes no fractions, so three digits are a group, and a fraction can only be the
         * zeros that a cell's format added. */
        bool is_group = leading_digits <= GROUP_DIGITS && digits == GROUP_DIGITS;
        if (!is_group)
            return may_be_fraction && part == 0 && text.length == 0;

        *seconds = *seconds * GROUP_FACTOR + part;
    }

    return *seconds <= MAX_SECONDS;
}

bool gpustat_read_elapsed(const char *text, int64_t *seconds)
{
    /* A duration may be written in other ways too, but not by sacct. */
    if (!strchr(text, ':'))
        return false;

    return gpustat_parse_duration(text, seconds) && *seconds <= MAX_SECONDS;
}
