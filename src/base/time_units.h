/* Lengths of time as people write them. */
#ifndef GPUSTAT_TIME_UNITS_H
#define GPUSTAT_TIME_UNITS_H

#include "gpustat/text.h"

/* The seconds in a unit such as "h", "min" or "days"; 0 if it is none. */
int64_t gpustat_time_unit(struct gpustat_span name);

/* "2h", "1.5 days" or "1h30m". False unless it is more than zero. */
bool gpustat_parse_time_with_units(const char *text, double *seconds);

#endif
