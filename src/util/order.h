#ifndef GPUSTAT_UTIL_ORDER_H
#define GPUSTAT_UTIL_ORDER_H

#include <stddef.h>

/* For a comparison by several keys: the first of their results that is not 0. */
static inline int gpustat_first_order(const int *orders, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

#endif
