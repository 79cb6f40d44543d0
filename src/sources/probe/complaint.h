/* The words in which nvidia-smi and ssh complain: recognising them, and quoting them. */
#ifndef GPUSTAT_PROBE_COMPLAINT_H
#define GPUSTAT_PROBE_COMPLAINT_H

#include "gpustat/text.h"

bool gpustat_complaint_has(struct gpustat_span complaint, const char *words);

/* Whether nvidia-smi says that it may not open a GPU. */
bool gpustat_says_forbidden(struct gpustat_span line);

/* Whether nvidia-smi says that a GPU no longer works. */
bool gpustat_says_lost(struct gpustat_span line);

/* "cause: complaint", with a long complaint cut short; or the cause alone for an empty one. */
const char *gpustat_quote_complaint(struct gpustat_pool *pool, const char *cause,
                                    struct gpustat_span complaint);

#endif
