/* Recognises and quotes the complaints that come back from a host. */
#include "complaint.h"

#include <string.h>

#define MAX_QUOTED_BYTES 160

bool gpustat_complaint_has(struct gpustat_span complaint, const char *words)
{
    if (complaint.length == 0)
        return false;

    return memmem(complaint.at, complaint.length, words, strlen(words)) != NULL;
}

bool gpustat_says_forbidden(struct gpustat_span line)
{
    return gpustat_complaint_has(line, "Insufficient Permissions") ||
           gpustat_complaint_has(line, "blocked by the operating system");
}

/* "Unknown Error" alone is not among the signs: a healthy GPU gives it for a single reading. */
bool gpustat_says_lost(struct gpustat_span line)
{
    if (gpustat_complaint_has(line, "GPU is lost") || gpustat_complaint_has(line, "requires reset"))
        return true;

    return gpustat_complaint_has(line, "Unable to determine") && !gpustat_says_forbidden(line);
}

const char *gpustat_quote_complaint(struct gpustat_pool *pool, const char *cause,
                                    struct gpustat_span complaint)
{
    if (complaint.length == 0)
        return cause;

    if (complaint.length > MAX_QUOTED_BYTES)
        complaint.length = MAX_QUOTED_BYTES;

    return gpustat_print(pool, "%s: %.*s", cause, GPUSTAT_SPAN_ARGS(complaint));
}
