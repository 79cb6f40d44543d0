/* Small helpers around jansson. */
#ifndef GPUSTAT_UTIL_JSON_H
#define GPUSTAT_UTIL_JSON_H

#include "text.h"

#include <jansson.h>

/* Each gives a new reference. gpustat_put_json notices a NULL. */

/* A string in which invalid UTF-8 has become U+FFFD; null for NULL. */
json_t *gpustat_json_text(const char *text);
json_t *gpustat_json_list(const struct gpustat_list *list);
json_t *gpustat_json_time(int64_t time);

/* Appends the value on one line, in ASCII, and steals it. NULL means that memory has run out. */
void gpustat_put_json(struct gpustat_buffer *out, json_t *value, size_t flags);

/* Reads what gpustat_json_time wrote, also if a tool has given it another zone. */
bool gpustat_read_utc(const char *text, int64_t *time);

/* A parsed JSON value takes up to a hundred times the memory of its text, so a limit on bytes does
 * not bound it. */

#define GPUSTAT_JSON_LIMITS "12,000,000 values or 1,000,000 arrays, objects and keys"

/* Whether the text is within those limits. It need not be valid. */
bool gpustat_json_is_within_limits(struct gpustat_span text);

#endif
