/* The flags, columns and keys of a later release, which a site may run on its cron host before its
 * login nodes. Any of them may be a new reason why a GPU cannot be had, so they are not ignored. */
#ifndef GPUSTAT_STORE_SNAPSHOT_UNKNOWN_H
#define GPUSTAT_STORE_SNAPSHOT_UNKNOWN_H

#include "snapshot_fields.h"

#include <jansson.h>

#define GPUSTAT_MAX_UNKNOWNS_NAMED 8

struct gpustat_unknown {
    const struct gpustat_table *table;
    const char *what; /* "flag", "column" or "key" */
    const char *name; /* its start, if it is long */
    bool is_cut;
};

/* Those met in one cluster. Start it zeroed, with `pool` set. */
struct gpustat_unknowns {
    struct gpustat_pool *pool;
    size_t count;
    struct gpustat_unknown named[GPUSTAT_MAX_UNKNOWNS_NAMED];
    bool has_more;
};

void gpustat_note_unknown_flag(struct gpustat_unknowns *unknowns, const struct gpustat_table *table,
                               struct gpustat_span name);

/* Notes the unknown columns and keys of a cluster that has been read, and marks the nodes that
 * they speak of. Removes from `object` whatever its writer declared advisory. */
void gpustat_note_unknown_keys(struct gpustat_unknowns *unknowns, json_t *object,
                               struct gpustat_cluster *cluster);

/* Such as "node flag 'x', job column 'y'". NULL if there were none. */
const char *gpustat_describe_unknowns(const struct gpustat_unknowns *unknowns);

#endif
