/* Slurm's host ranges, such as gpu[01-16,20]. libslurm's own functions for these print to stderr,
 * and are out of reach where there is no Slurm. */
#ifndef GPUSTAT_UTIL_HOSTLIST_H
#define GPUSTAT_UTIL_HOSTLIST_H

#include "error.h"

#define GPUSTAT_MAX_HOSTS 500000
#define GPUSTAT_MAX_HOST_LENGTH 1024
#define GPUSTAT_MAX_HOST_BYTES ((size_t)32 << 20) /* of all names together */

/* Appends the names in `text`. Fails on bad brackets or past the limits above. */
int gpustat_hostlist_expand(struct gpustat_pool *pool, struct gpustat_span text,
                            struct gpustat_list *hosts, struct gpustat_error *error);
/* Writes the names in their order, joining neighbours into ranges. */
void gpustat_hostlist_compress(struct gpustat_buffer *out, const struct gpustat_list *hosts);

/* Takes the next "3" or "3-7" off a comma list. 1: read; 0: the end; -1: not a range. */
int gpustat_range_next(struct gpustat_span *rest, int64_t *first, int64_t *last);
/* How many numbers "0-3,8" holds, or -1. */
int64_t gpustat_range_count(struct gpustat_span ranges);

#endif
