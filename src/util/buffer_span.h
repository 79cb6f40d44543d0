#ifndef GPUSTAT_UTIL_BUFFER_SPAN_H
#define GPUSTAT_UTIL_BUFFER_SPAN_H

#include "text.h"

/* Borrows all of a buffer's text. */
static inline struct gpustat_span gpustat_buffer_span(const struct gpustat_buffer *buffer)
{
    return (struct gpustat_span){gpustat_buffer_text(buffer), buffer->length};
}

#endif
