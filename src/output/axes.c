/* Round numbers and round times for the axes of a chart. */
#include "page.h"
#include "util/units.h"

#include <math.h>
#include <time.h>

#define MOST_STEPS 5
#define MONTH ((int64_t)30 * GPUSTAT_DAY_SECONDS)

struct gpustat_scale gpustat_scale_for(double most)
{
    static const double round_steps[] = {1, 2, 5, 10};

    double least_step = fmax(most, 1) / MOST_STEPS;
    double power = pow(10, floor(log10(least_step)));
    size_t i = 0;
    while (round_steps[i] < 10 && round_steps[i] * power < least_step)
        i++;

    /* What a sum of fractions leaves over must not add a step. */
    double step = round_steps[i] * power;
    return (struct gpustat_scale){step, (int)ceil(fmax(most, 1) / step - 1e-6)};
}

/* The distance between marks, in one of the three units. */
struct interval {
    int hours, days, months;
};

static struct interval interval_for(int64_t seconds)
{
    static const struct interval intervals[] = {
        {.hours = 1}, {.hours = 3}, {.hours = 6},  {.hours = 12}, {.days = 1},   {.days = 2},
        {.days = 7},  {.days = 14}, {.months = 1}, {.months = 3}, {.months = 6},
    };

    for (size_t i = 0; i < sizeof intervals / sizeof *intervals; i++) {
        struct interval interval = intervals[i];
        int64_t length = (int64_t)interval.hours * GPUSTAT_HOUR_SECONDS +
                         (int64_t)interval.days * GPUSTAT_DAY_SECONDS + interval.months * MONTH;
        if (length * GPUSTAT_MOST_TIME_MARKS >= seconds)
            return interval;
    }
    return (struct interval){.months =
                                 12 * (int)(seconds / MONTH / 12 / GPUSTAT_MOST_TIME_MARKS + 1)};
}

static struct gpustat_time_mark mark_at(int64_t time, const struct tm *day,
                                        struct interval interval)
{
    struct gpustat_time_mark mark = {.time = time};

    if (interval.months)
        (void)strftime(mark.text, sizeof mark.text, "%b %Y", day);
    else if (interval.hours && day->tm_hour)
        (void)strftime(mark.text, sizeof mark.text, "%H:%M", day);
    else
        (void)strftime(mark.text, sizeof mark.text, "%e %b", day);
    return mark;
}

size_t gpustat_mark_times(int64_t since, int64_t until,
                          struct gpustat_time_mark marks[GPUSTAT_MOST_TIME_MARKS])
{
    struct interval interval = interval_for(until - since);
    struct tm first = {0};
    localtime_r(&(time_t){since}, &first);

    struct tm day = {.tm_year = first.tm_year, .tm_mon = first.tm_mon, .tm_mday = first.tm_mday};
    if (interval.months)
        day = (struct tm){.tm_year = first.tm_year, .tm_mday = 1};

    size_t count = 0;
    while (count < GPUSTAT_MOST_TIME_MARKS) {
        day.tm_isdst = -1;
        int64_t time = mktime(&day);
        if (time == -1 || time > until)
            break;

        if (time >= since)
            marks[count++] = mark_at(time, &day, interval);

        day.tm_hour += interval.hours;
        day.tm_mday += interval.days;
        day.tm_mon += interval.months;
    }
    return count;
}

struct gpustat_time_mark gpustat_mark_end(int64_t time, int64_t length)
{
    struct gpustat_time_mark mark = {.time = time};
    struct tm local = {0};
    localtime_r(&(time_t){time}, &local);

    if (length < GPUSTAT_DAY_SECONDS)
        (void)strftime(mark.text, sizeof mark.text, "%H:%M", &local);
    else if (length <= 10 * MONTH)
        (void)strftime(mark.text, sizeof mark.text, "%d %b", &local);
    else
        (void)strftime(mark.text, sizeof mark.text, "%Y-%m", &local);
    return mark;
}
