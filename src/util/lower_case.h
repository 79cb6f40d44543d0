#ifndef GPUSTAT_UTIL_LOWER_CASE_H
#define GPUSTAT_UTIL_LOWER_CASE_H

#include "pool.h"

/* A copy in the pool. It is "" when memory runs out. */
const char *gpustat_lower_case(struct gpustat_pool *pool, const char *text);

#endif
