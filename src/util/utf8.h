/* Text that may not be UTF-8. */
#ifndef GPUSTAT_UTIL_UTF8_H
#define GPUSTAT_UTIL_UTF8_H

#include "text.h"

/* The text itself if it is UTF-8. If not, it is read as Latin-1, as spreadsheets save it. */
const char *gpustat_utf8_or_latin1(struct gpustat_pool *pool, const char *text);

/* As gpustat_put_safe with GPUSTAT_SHOW_CONTROLS, but different texts stay different: a byte that
 * is not UTF-8 is spelled out too, and so is a backslash that would read as such a spelling. */
void gpustat_put_distinct(struct gpustat_buffer *buffer, const char *text);

#endif
