#include "gpustat/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool gpustat_buffer_reserve(struct gpustat_buffer *buffer, size_t extra)
{
    if (buffer->failed)
        return false;
    if (buffer->data && buffer->capacity - buffer->length > extra)
        return true;
    size_t capacity = buffer->length * 2 + extra + 128;
    char *data = extra < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;
    if (!data) {
        buffer->failed = true;
        return false;
    }
    data[buffer->length] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void gpustat_put_bytes(struct gpustat_buffer *buffer, const char *bytes, size_t length)
{
    if (length == 0 || !gpustat_buffer_reserve(buffer, length))
        return;
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void gpustat_put(struct gpustat_buffer *buffer, const char *text)
{
    gpustat_put_bytes(buffer, text, strlen(text));
}

void gpustat_put_spaces(struct gpustat_buffer *buffer, size_t count)
{
    if (!gpustat_buffer_reserve(buffer, count))
        return;
    memset(buffer->data + buffer->length, ' ', count);
    buffer->length += count;
    buffer->data[buffer->length] = '\0';
}

void gpustat_put_repeated(struct gpustat_buffer *buffer, const char *text, size_t times)
{
    while (times-- > 0)
        gpustat_put(buffer, text);
}

void gpustat_put_integer(struct gpustat_buffer *buffer, int64_t value)
{
    char digits[24];
    size_t start = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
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
    for (size_t room = 64; gpustat_buffer_reserve(buffer, room);) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer->data + buffer->length, room + 1, format, arguments);
        va_end(arguments);
        if (length < 0) {
            buffer->failed = true;
        } else if ((size_t)length <= room) {
            buffer->length += (size_t)length;
            return;
        }
        buffer->data[buffer->length] = '\0';
        room = (size_t)length;
    }
}

const char *gpustat_buffer_text(const struct gpustat_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void gpustat_buffer_truncate(struct gpustat_buffer *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

const char *gpustat_buffer_keep(struct gpustat_buffer *buffer, struct gpustat_pool *pool)
{
    const char *text = gpustat_copy(pool, buffer->data, buffer->length);
    pool->failed |= buffer->failed;
    gpustat_buffer_release(buffer);
    return text;
}

void gpustat_buffer_release(struct gpustat_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct gpustat_buffer){0};
}
