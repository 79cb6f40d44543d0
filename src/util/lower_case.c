#include "text.h"

#include <ctype.h>
#include <string.h>

const char *gpustat_lower_case(struct gpustat_pool *pool, const char *text)
{
    size_t length = strlen(text);
    char *lower = gpustat_alloc(pool, length + 1, 1);
    if (!lower)
        return "";

    for (size_t i = 0; i < length; i++)
        lower[i] = (char)tolower((unsigned char)text[i]);
    return lower;
}
