/* Lengths of time as people write them. */
#ifndef GPUSTAT_UTIL_TIME_UNITS_H
#define GPUSTAT_UTIL_TIME_UNITS_H

#include "text.h"

enum {
    GPUSTAT_MINUTE_SECONDS = 60,
    GPUSTAT_HOUR_SECONDS = 60 * GPUSTAT_MINUTE_SECONDS,
    GPUSTAT_DAY_SECONDS = 24 * GPUSTAT_HOUR_SECONDS,
    GPUSTAT_WEEK_SECONDS = 7 * GPUSTAT_DAY_SECONDS,
};

/* The seconds in a unit such as "h", "min" or "days"; 0 if it is none. */
int64_t gpustat_time_unit(struct gpustat_span name);

/* "2h", "1.5 days" or "1h30m". False unless it is more than zero. */
bool gpustat_parse_time_with_units(const char *text, double *seconds);

#endif
