/* Amounts as they stand in a sentence. Each text is in the pool. */
#ifndef GPUSTAT_UTIL_WORDS_H
#define GPUSTAT_UTIL_WORDS_H

#include "text.h"

const char *gpustat_duration_text(struct gpustat_pool *pool, int64_t seconds);
const char *gpustat_estimate_text(struct gpustat_pool *pool, int64_t seconds);
const char *gpustat_size_text(struct gpustat_pool *pool, int64_t mib);

/* "06:10" today, "Tue 06:10" within a week of `now`, and otherwise with its date. */
const char *gpustat_moment_text(struct gpustat_pool *pool, int64_t time, int64_t now);

/* Node names as ranges. Sorts the list. */
const char *gpustat_hosts_text(struct gpustat_pool *pool, struct gpustat_list *hosts);

/* The value, quoted if a shell needs that. */
const char *gpustat_shell_word(struct gpustat_pool *pool, const char *value);

#endif
