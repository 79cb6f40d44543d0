#ifndef GPUSTAT_UTIL_PLURAL_H
#define GPUSTAT_UTIL_PLURAL_H

#include <stdint.h>

/* The ending for "%d job%s". */
static inline const char *gpustat_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
