#include "vendor.h"

#include <string.h>

#define MAX_QUOTED_BYTES 160

bool gpustat_next_line(struct gpustat_span *rest, struct gpustat_span *line)
{
    if (!gpustat_span_next(rest, '\n', line))
        return false;

    *line = gpustat_span_trim(*line);
    return true;
}

bool gpustat_complaint_has(struct gpustat_span complaint, const char *words)
{
    if (complaint.length == 0)
        return false;

    return memmem(complaint.at, complaint.length, words, strlen(words)) != NULL;
}

struct gpustat_span gpustat_line_with(struct gpustat_span text, const char *words)
{
    for (struct gpustat_span line; gpustat_next_line(&text, &line);)
        if (gpustat_complaint_has(line, words))
            return line;

    return gpustat_span_of("");
}

struct gpustat_span gpustat_last_line(struct gpustat_span text)
{
    struct gpustat_span last = gpustat_span_of("");

    for (struct gpustat_span line; gpustat_next_line(&text, &line);)
        if (line.length)
            last = line;

    return last;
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
