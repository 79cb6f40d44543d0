/* A growing string. */
#ifndef GPUSTAT_UTIL_BUFFER_H
#define GPUSTAT_UTIL_BUFFER_H

#include "gpustat/gpustat.h"
#include "pool.h"

/* Makes room for `extra` more bytes and a terminator. */
bool gpustat_buffer_reserve(struct gpustat_buffer *buffer, size_t extra);
void gpustat_put_bytes(struct gpustat_buffer *buffer, const char *bytes, size_t length);
void gpustat_put(struct gpustat_buffer *buffer, const char *text);
void gpustat_put_spaces(struct gpustat_buffer *buffer, size_t count);
void gpustat_put_repeated(struct gpustat_buffer *buffer, const char *text, size_t times);
void gpustat_put_integer(struct gpustat_buffer *buffer, int64_t value);
void gpustat_putf(struct gpustat_buffer *buffer, const char *format, ...) GPUSTAT_PRINTF(2, 3);

void gpustat_buffer_truncate(struct gpustat_buffer *buffer, size_t length);
/* Moves the text into the pool and releases the buffer. */
const char *gpustat_buffer_keep(struct gpustat_buffer *buffer, struct gpustat_pool *pool);

#endif
