/* Reads lengths of time that name their units. */
#include "units.h"

#include <string.h>

int64_t gpustat_time_unit(struct gpustat_span name)
{
    static const struct {
        const char *names;
        int64_t seconds;
    } units[] = {
        {.names = "s,sec,secs,second,seconds", .seconds = 1},
        {.names = "m,min,mins,minute,minutes", .seconds = GPUSTAT_MINUTE_SECONDS},
        {.names = "h,hr,hrs,hour,hours", .seconds = GPUSTAT_HOUR_SECONDS},
        {.names = "d,day,days", .seconds = GPUSTAT_DAY_SECONDS},
        {.names = "w,week,weeks", .seconds = GPUSTAT_WEEK_SECONDS},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(units); i++)
        if (gpustat_commas_have(units[i].names, name))
            return units[i].seconds;
    return 0;
}

/* Takes a word in small letters, and the blanks around it, off the front. */
static struct gpustat_span take_word(struct gpustat_span *rest)
{
    *rest = gpustat_span_trim(*rest);

    struct gpustat_span word = {
        .at = rest->at,
        .length = strspn(rest->at, "abcdefghijklmnopqrstuvwxyz"),
    };

    *rest = gpustat_span_trim(gpustat_span_of(word.at + word.length));
    return word;
}

bool gpustat_parse_time_with_units(const char *text, double *seconds)
{
    struct gpustat_span rest = gpustat_span_of(text);
    double sum = 0;

    while (rest.length) {
        double amount = 0;
        if (!gpustat_span_decimal(&rest, &amount))
            return false;

        int64_t unit = gpustat_time_unit(take_word(&rest));
        if (unit == 0)
            return false;

        sum += amount * (double)unit;
    }

    *seconds = sum;
    return sum > 0;
}
