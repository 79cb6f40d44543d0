/* The months of the local calendar. */
#include "units.h"

#include <string.h>
#include <time.h>

static int64_t first_moment(int year, int month)
{
    struct tm midnight = {.tm_year = year, .tm_mon = month, .tm_mday = 1, .tm_isdst = -1};
    return mktime(&midnight);
}

void gpustat_find_month(struct gpustat_month *month, int64_t time)
{
    if (time >= month->start && time < month->end)
        return;

    struct tm day = {0};
    localtime_r(&(time_t){time}, &day);
    (void)strftime(month->name, sizeof month->name, "%Y-%m", &day);
    month->start = first_moment(day.tm_year, day.tm_mon);
    month->end = first_moment(day.tm_year, day.tm_mon + 1);

    /* Where clocks go back at midnight, a month begins twice. A walk must still move on. */
    if (month->end <= time)
        month->end = time + 1;
}

bool gpustat_parse_month(const char *text, int64_t now, struct gpustat_month *month)
{
    *month = (struct gpustat_month){0};
    gpustat_find_month(month, now);
    if (strcmp(text, "this") == 0)
        return true;

    struct tm day = {0};
    const char *rest = strptime(text, "%Y-%m", &day);
    if (strcmp(text, "last") == 0)
        gpustat_find_month(month, month->start - 1);
    else if (rest && !*rest && first_moment(day.tm_year, day.tm_mon + 1) > 0)
        gpustat_find_month(month, first_moment(day.tm_year, day.tm_mon));
    else
        return false;
    return true;
}
