/* The months of the local calendar. */
#ifndef GPUSTAT_ACCT_MONTHS_H
#define GPUSTAT_ACCT_MONTHS_H

#include <stdint.h>

struct gpustat_month {
    int64_t start, end;
    char name[sizeof "-2147483648-12"]; /* as 2026-12 */
};

/* Makes `month`, which may be zeroed, the one that holds the time. That is quick if it is already.
 */
void gpustat_find_month(struct gpustat_month *month, int64_t time);
struct gpustat_month gpustat_month_named(const char *name);

#endif
