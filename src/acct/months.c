#include "usage_report.h"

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

struct gpustat_month gpustat_month_named(const char *name)
{
    struct tm day = {0};
    strptime(name, "%Y-%m", &day);

    struct gpustat_month month = {0};
    gpustat_find_month(&month, first_moment(day.tm_year, day.tm_mon));
    return month;
}
