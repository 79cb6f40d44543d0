/* The arena: memory is cut from large zeroed blocks, and is only ever freed all at once. */
#include "pool.h"

#include "unwind.h"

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
#define USUAL_LENGTH 256

struct gpustat_block {
    struct gpustat_block *next;
    size_t used;
    size_t size;
    _Alignas(ALIGNMENT) char bytes[];
};

/* A large request gets a block of its own, and any other starts a block that later ones share. */
static struct gpustat_block *add_block(struct gpustat_pool *pool, size_t bytes)
{
    bool is_large = bytes > BLOCK_SIZE / 4;
    size_t size = is_large ? bytes : BLOCK_SIZE;

    struct gpustat_block *block = gpustat_checked(calloc(1, sizeof *block + size));
    block->size = size;

    /* A full block goes second, so that the first keeps serving small requests. */
    struct gpustat_block **link = &pool->blocks;
    if (is_large && pool->blocks)
        link = &pool->blocks->next;

    block->next = *link;
    *link = block;
    return block;
}

static struct gpustat_block *block_with_room(struct gpustat_pool *pool, size_t bytes)
{
    struct gpustat_block *first = pool->blocks;

    if (first && first->used + bytes <= first->size)
        return first;
    return add_block(pool, bytes);
}

static size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
}

void *gpustat_alloc(struct gpustat_pool *pool, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes >= SIZE_MAX / 2)
        gpustat_out_of_memory();

    struct gpustat_block *block = block_with_room(pool, bytes);
    void *memory = block->bytes + block->used;
    block->used += aligned(bytes);
    return memory;
}

/* An array's capacity is the next power of two, so it need not be stored. */
static bool is_full(size_t count)
{
    bool is_power_of_two = (count & (count - 1)) == 0;

    return count == 0 || (count >= FIRST_CAPACITY && is_power_of_two);
}

/* A copy of a full array with room for more. */
static char *enlarged(struct gpustat_pool *pool, const char *array, size_t count, size_t size)
{
    if (count == 0)
        return gpustat_alloc(pool, FIRST_CAPACITY, size);

    return memcpy(gpustat_alloc(pool, count * 2, size), array, count * size);
}

void *gpustat_append(struct gpustat_pool *pool, void *array_address, size_t *count, size_t size)
{
    /* The caller's pointer is of another type, so C allows only its bytes to be touched. */
    char *array = NULL;
    memcpy(&array, array_address, sizeof array);

    if (is_full(*count)) {
        array = enlarged(pool, array, *count, size);
        memcpy(array_address, &array, sizeof array);
    }

    size_t position = (*count)++;
    return array + position * size;
}

const char *gpustat_copy(struct gpustat_pool *pool, const char *text, size_t length)
{
    if (length == 0)
        return "";

    /* The memory is zeroed, so the terminator is there already. */
    return memcpy(gpustat_alloc(pool, length + 1, 1), text, length);
}

const char *gpustat_vprint(struct gpustat_pool *pool, const char *format, va_list arguments)
{
    char usual[USUAL_LENGTH];
    va_list again;
    va_copy(again, arguments);

    int length = vsnprintf(usual, sizeof usual, format, arguments);
    if (length < 0)
        gpustat_out_of_memory();

    char *text = gpustat_alloc(pool, (size_t)length + 1, 1);
    if ((size_t)length < sizeof usual)
        memcpy(text, usual, (size_t)length);
    else
        (void)vsnprintf(text, (size_t)length + 1, format, again);

    va_end(again);
    return text;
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
}
