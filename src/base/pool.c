#include "gpustat/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A sanitizer can only see an overrun if each allocation has a block to itself. */
#ifdef GPUSTAT_SANITIZE
#define BLOCK_SIZE ((size_t)0)
#else
#define BLOCK_SIZE ((size_t)64 * 1024)
#endif
#define ALIGNMENT ((size_t)8)
#define FIRST_CAPACITY ((size_t)2)

struct gpustat_block {
    struct gpustat_block *next;
    size_t used, size;
    _Alignas(ALIGNMENT) char bytes[];
};

static struct gpustat_block *add_block(struct gpustat_pool *pool, size_t bytes)
{
    bool alone = bytes > BLOCK_SIZE / 4;
    size_t size = alone ? bytes : BLOCK_SIZE;
    struct gpustat_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    block->size = size;
    /* A full block goes second, so that the first keeps serving small requests. */
    struct gpustat_block **link = alone && pool->blocks ? &pool->blocks->next : &pool->blocks;
    block->next = *link;
    *link = block;
    return block;
}

void *gpustat_alloc(struct gpustat_pool *pool, size_t count, size_t size)
{
    size_t bytes = 0;
    struct gpustat_block *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2) {
        block = pool->blocks;
        if (!block || block->used + bytes > block->size)
            block = add_block(pool, bytes);
    }
    if (!block) {
        pool->failed = true;
        return NULL;
    }
    void *memory = block->bytes + block->used;
    block->used += (bytes + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    return memory;
}

void *gpustat_append(struct gpustat_pool *pool, void *array_address, size_t *count, size_t size)
{
    char *array = NULL;
    memcpy(&array, array_address, sizeof array);
    /* The capacity is the next power of two, so it need not be stored. */
    if (*count == 0 || (*count >= FIRST_CAPACITY && (*count & (*count - 1)) == 0)) {
        char *larger = gpustat_alloc(pool, *count ? *count * 2 : FIRST_CAPACITY, size);
        if (!larger)
            return NULL;
        array = *count ? memcpy(larger, array, *count * size) : larger;
        memcpy(array_address, &array, sizeof array);
    }
    return array + (*count)++ * size;
}

const char *gpustat_copy(struct gpustat_pool *pool, const char *text, size_t length)
{
    char *copy = length ? gpustat_alloc(pool, length + 1, 1) : NULL;
    return copy ? memcpy(copy, text, length) : "";
}

const char *gpustat_vprint(struct gpustat_pool *pool, const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0) {
        pool->failed = true;
        return "";
    }
    const char *copy = gpustat_copy(pool, text, (size_t)length);
    free(text);
    return copy;
}

const char *gpustat_print(struct gpustat_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = gpustat_vprint(pool, format, arguments);
    va_end(arguments);
    return text;
}

void gpustat_pool_release(struct gpustat_pool *pool)
{
    while (pool->blocks) {
        struct gpustat_block *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
    pool->failed = false;
}
