/* What a mistyped word was meant to be. */
#ifndef GPUSTAT_UTIL_SUGGEST_H
#define GPUSTAT_UTIL_SUGGEST_H

#include "text.h"

/* The nearest of `names`, in any letter case, or NULL if none is near. */
const char *gpustat_nearest(struct gpustat_span word, const struct gpustat_list *names);

/* For a message: " (did you mean NAME?)", or "". */
const char *gpustat_suggestion(struct gpustat_pool *pool, struct gpustat_span word,
                               const struct gpustat_list *names);

#endif
