#include "time_units.h"

#include <string.h>

int64_t gpustat_time_unit(struct gpustat_span name)
{
    static const struct {
        const char *names;
        int64_t seconds;
    } units[] = {
        {"s,sec,secs,second,seconds", 1}, {"m,min,mins,minute,minutes", 60},
        {"h,hr,hrs,hour,hours", 3600},    {"d,day,days", 86400},
        {"w,week,weeks", 604800},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(units); i++)
        if (gpustat_commas_have(units[i].names, name))
            return units[i].seconds;
    return 0;
}

bool gpustat_parse_time_with_units(const char *text, double *seconds)
{
    double sum = 0;

    for (struct gpustat_span rest = gpustat_span_of(text); rest.length;) {
        double amount = 0;
        if (!gpustat_span_decimal(&rest, &amount))
            return false;

        rest = gpustat_span_trim(rest);
        struct gpustat_span name = {rest.at, strspn(rest.at, "abcdefghijklmnopqrstuvwxyz")};
        int64_t unit = gpustat_time_unit(name);
        if (unit == 0)
            return false;

        sum += amount * (double)unit;
        rest = gpustat_span_trim(gpustat_span_of(name.at + name.length));
    }

    *seconds = sum;
    return sum > 0;
}
