/* A growing string that is always terminated. open_memstream was measured at 5 times as slow for a
 * short text, such as a key or a cell, and twice as slow for a long one. */
#include "text.h"
#include "unwind.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPARE_ROOM 128
#define USUAL_PRINTED_LENGTH 64

void gpustat_buffer_grow(struct gpustat_buffer *buffer, size_t extra)
{
    /* The capacity would overflow. */
    if (extra >= SIZE_MAX / 4)
        gpustat_out_of_memory();

    size_t capacity = buffer->length * 2 + extra + SPARE_ROOM;
    buffer->data = gpustat_checked(realloc(buffer->data, capacity));
    buffer->data[buffer->length] = '\0';
    buffer->capacity = capacity;
}

void gpustat_put_spaces(struct gpustat_buffer *buffer, size_t count)
{
    gpustat_buffer_reserve(buffer, count);
    memset(buffer->data + buffer->length, ' ', count);
    buffer->length += count;
    buffer->data[buffer->length] = '\0';
}

void gpustat_put_repeated(struct gpustat_buffer *buffer, const char *text, size_t times)
{
    for (size_t i = 0; i < times; i++)
        gpustat_put(buffer, text);
}

/* Most cells of a report are integers, so they are spared printf's parsing of a format. */
void gpustat_put_integer(struct gpustat_buffer *buffer, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    size_t start = sizeof digits;

    /* Unsigned, because INT64_MIN has no positive counterpart. */
    uint64_t rest = (uint64_t)value;
    if (value < 0)
        rest = -rest;

    do {
        digits[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        digits[--start] = '-';

    gpustat_put_bytes(buffer, digits + start, sizeof digits - start);
}

void gpustat_putf(struct gpustat_buffer *buffer, const char *format, ...)
{
    size_t room = USUAL_PRINTED_LENGTH;

    /* A first try that does not fit tells how much room the second needs. */
    for (;;) {
        gpustat_buffer_reserve(buffer, room);
        char *end = buffer->data + buffer->length;

        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(end, room + 1, format, arguments);
        va_end(arguments);

        if (length >= 0 && (size_t)length <= room) {
            buffer->length += (size_t)length;
            return;
        }

        *end = '\0';
        if (length < 0)
            gpustat_out_of_memory();
        room = (size_t)length;
    }
}

const char *gpustat_buffer_text(const struct gpustat_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

const char *gpustat_buffer_keep(struct gpustat_buffer *buffer, struct gpustat_pool *pool)
{
    const char *text = gpustat_copy(pool, buffer->data, buffer->length);

    gpustat_buffer_release(buffer);
    return text;
}

void gpustat_buffer_release(struct gpustat_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct gpustat_buffer){0};
}
