/* Turns a snapshot's JSON values into the members of records, within limits on their size. */
#ifndef GPUSTAT_STORE_SNAPSHOT_VALUES_H
#define GPUSTAT_STORE_SNAPSHOT_VALUES_H

#include "snapshot_unknown.h"
#include "util/map.h"

#define GPUSTAT_MAX_STORED_COUNT ((int64_t)1 << 32)

/* Start it zeroed, with `pool` set. */
struct gpustat_unpacker {
    struct gpustat_pool *pool;

    /* Of the cluster being read. */
    size_t node_count;
    struct gpustat_unknowns unknowns;
    struct gpustat_map node_lists; /* by their text: partitions often have the same nodes */

    /* Of the whole file so far, with each value as often as it is repeated. */
    int64_t records;
    int64_t references;
    int64_t text_bytes;
};

/* Each of these is false if the JSON is damaged, a limit is passed, or memory runs out. */

bool gpustat_unpack_number(const json_t *json, int64_t lowest, int64_t highest, int64_t *number);
/* The number of records in a table. */
bool gpustat_unpack_count(struct gpustat_unpacker *unpacker, const json_t *json, size_t *count);
/* One member of one record. */
bool gpustat_unpack_member(struct gpustat_unpacker *unpacker, const struct gpustat_table *table,
                           const struct gpustat_field *field, const json_t *json, void *record);
/* One member of each of `count` records. Records with the same value share its memory. */
bool gpustat_unpack_column(struct gpustat_unpacker *unpacker, const struct gpustat_table *table,
                           const struct gpustat_field *field, const json_t *column, void *records,
                           size_t count);

/* The limit that the file has passed, in words, or NULL. */
const char *gpustat_limit_passed(const struct gpustat_unpacker *unpacker);

#endif
