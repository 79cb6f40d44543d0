/* A state as versioned JSON. docs/files.md describes the format. */
#ifndef GPUSTAT_STORE_SNAPSHOT_H
#define GPUSTAT_STORE_SNAPSHOT_H

#include "cluster/cluster.h"
#include "util/error.h"

#define GPUSTAT_MAX_SNAPSHOT_BYTES ((size_t)256 << 20)

/* Removes the partitions that Hidden or AllowGroups hides, and the nodes, jobs and reservations
 * seen only through them. */
void gpustat_drop_hidden(struct gpustat_pool *pool, struct gpustat_state *state);

void gpustat_write_snapshot(const struct gpustat_state *state, struct gpustat_buffer *out);
/* `name` is for messages. The state keeps nothing of `text`. */
int gpustat_parse_snapshot(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_state *state, struct gpustat_error *error);
/* Fails for a state from a later release's snapshot: stored again, it would pass for understood. */
int gpustat_check_understood(const struct gpustat_state *state, struct gpustat_error *error);

#endif
