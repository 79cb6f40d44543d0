#ifndef GPUSTAT_BASE_COPY_H
#define GPUSTAT_BASE_COPY_H

#include "gpustat/pool.h"

#include <string.h>

/* A copy in the pool. It is "" when memory runs out. */
static inline const char *gpustat_copy_of(struct gpustat_pool *pool, const char *text)
{
    return gpustat_copy(pool, text, strlen(text));
}

#endif
