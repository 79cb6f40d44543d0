#ifndef GPUSTAT_UTIL_COPY_H
#define GPUSTAT_UTIL_COPY_H

#include "pool.h"

#include <string.h>

/* A copy in the pool. It is "" when memory runs out. */
static inline const char *gpustat_copy_of(struct gpustat_pool *pool, const char *text)
{
    return gpustat_copy(pool, text, strlen(text));
}

/* NULL for no text, and for an empty one. */
static inline const char *gpustat_copy_if_any(struct gpustat_pool *pool, const char *text)
{
    return text && *text ? gpustat_copy_of(pool, text) : NULL;
}

#endif
