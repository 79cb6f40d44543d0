/* The text that comes back from a host: its lines, and quoting a complaint among them. */
#ifndef GPUSTAT_LIVE_PROBE_COMPLAINT_H
#define GPUSTAT_LIVE_PROBE_COMPLAINT_H

#include "util/text.h"

/* Takes the next line off `rest`, trimmed. */
bool gpustat_next_line(struct gpustat_span *rest, struct gpustat_span *line);

bool gpustat_complaint_has(struct gpustat_span complaint, const char *words);

/* The first line that has the words, or an empty one. */
struct gpustat_span gpustat_line_with(struct gpustat_span text, const char *words);
/* The last line that is not blank, or an empty one. */
struct gpustat_span gpustat_last_line(struct gpustat_span text);

/* "cause: complaint", with a long complaint cut short; or the cause alone for an empty one. */
const char *gpustat_quote_complaint(struct gpustat_pool *pool, const char *cause,
                                    struct gpustat_span complaint);

#endif
