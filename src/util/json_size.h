/* A parsed JSON value takes up to a hundred times the memory of its text, so a limit on bytes does
 * not bound it. */
#ifndef GPUSTAT_UTIL_JSON_SIZE_H
#define GPUSTAT_UTIL_JSON_SIZE_H

#include "text.h"

#define GPUSTAT_JSON_LIMITS "12,000,000 values or 1,000,000 arrays, objects and keys"

/* Whether the text is within those limits. It need not be valid. */
bool gpustat_json_is_modest(struct gpustat_span text);

#endif
