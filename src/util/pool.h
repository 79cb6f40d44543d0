/* An arena: everything that one report allocates is released in one call. */
#ifndef GPUSTAT_UTIL_POOL_H
#define GPUSTAT_UTIL_POOL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GPUSTAT_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define GPUSTAT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Start it zeroed. */
struct gpustat_pool {
    struct gpustat_block *blocks;
};

/* Zeroed memory. Like all else that allocates, it succeeds or does not return: see unwind.h. */
void *gpustat_alloc(struct gpustat_pool *pool, size_t count, size_t size)
    __attribute__((returns_nonnull));
/* Adds an item to an array and its count, and gives the item's address. The array must be empty or
 * have been built this way. */
#define GPUSTAT_APPEND(pool, array, count)                                                         \
    ((__typeof__(array))gpustat_append(pool, &(array), &(count), sizeof(__typeof__(*(array)))))
void *gpustat_append(struct gpustat_pool *pool, void *array_address, size_t *count, size_t size)
    __attribute__((returns_nonnull));

const char *gpustat_copy(struct gpustat_pool *pool, const char *text, size_t length);
const char *gpustat_print(struct gpustat_pool *pool, const char *format, ...) GPUSTAT_PRINTF(2, 3);
const char *gpustat_vprint(struct gpustat_pool *pool, const char *format, va_list arguments)
    GPUSTAT_PRINTF(2, 0);

/* Leaves the pool empty and ready for use. */
void gpustat_pool_release(struct gpustat_pool *pool);

static inline int64_t gpustat_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t gpustat_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For an amount of 0 or more. */
static inline int64_t gpustat_divide_up(int64_t amount, int64_t unit)
{
    return (amount + unit - 1) / unit;
}

/* -1, 0 or 1, for comparison functions. */
static inline int gpustat_order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For qsort and bsearch. */
static inline int gpustat_compare_int64(const void *a, const void *b)
{
    return gpustat_order(*(const int64_t *)a, *(const int64_t *)b);
}

/* For a comparison by several keys: the first of their results that is not 0. */
static inline int gpustat_first_order(const int *orders, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

/* A copy in the pool. */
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
