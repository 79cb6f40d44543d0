/* Round numbers and round times for the axes of a chart. */
#ifndef GPUSTAT_OUTPUT_FORMATS_AXES_H
#define GPUSTAT_OUTPUT_FORMATS_AXES_H

#include <stddef.h>
#include <stdint.h>

/* From 0 to steps * step. */
struct gpustat_scale {
    double step;
    int steps;
};

/* One that reaches `most`. */
struct gpustat_scale gpustat_scale_for(double most);

#define GPUSTAT_MOST_TIME_MARKS 5

struct gpustat_time_mark {
    int64_t time;
    char text[32];
};

/* Whole hours, days, months or years of local time. Returns how many. */
size_t gpustat_mark_times(int64_t since, int64_t until,
                          struct gpustat_time_mark marks[GPUSTAT_MOST_TIME_MARKS]);

/* For one end of a period of that length. */
struct gpustat_time_mark gpustat_mark_end(int64_t time, int64_t length);

#endif
