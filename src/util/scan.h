/* The smallest steps of reading a span. They run once a byte, so they are inline. */
#ifndef GPUSTAT_UTIL_SCAN_H
#define GPUSTAT_UTIL_SCAN_H

#include "text.h"

static inline bool gpustat_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Takes `count` bytes, which the span must have, off its front. */
static inline void gpustat_span_advance(struct gpustat_span *span, size_t count)
{
    span->at += count;
    span->length -= count;
}

#endif
