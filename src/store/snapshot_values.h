/* Turns a snapshot's JSON values into the members of records, within limits on their size. */
#ifndef GPUSTAT_STORE_SNAPSHOT_VALUES_H
#define GPUSTAT_STORE_SNAPSHOT_VALUES_H

#include "snapshot_fields.h"
#include "util/json.h"
#include "util/map.h"

#include <jansson.h>

/* Walks a stored column in either form: an array with a value for each record, or its distinct
 * "values" with "runs" that say which record has which. Inline, as it is called for each record. */

struct gpustat_run_walk {
    const json_t *values;
    size_t value_count;
    size_t record_count;
    bool is_array;
    struct gpustat_span runs; /* those not yet taken */

    /* The current run: the records from `first` up to `end` have the value at `choice`. */
    size_t choice;
    size_t first;
    size_t end;
};

/* Empty for anything but a string. */
static inline struct gpustat_span gpustat_json_span(const json_t *string)
{
    return (struct gpustat_span){json_string_value(string), json_string_length(string)};
}

/* False if the column is an array of the wrong length. Any other fault shows during the walk. */
static inline bool gpustat_walk_runs(struct gpustat_run_walk *walk, const json_t *column,
                                     size_t record_count)
{
    *walk = (struct gpustat_run_walk){.record_count = record_count};

    if (json_is_array(column)) {
        walk->is_array = true;
        walk->values = column;
        walk->value_count = json_array_size(column);
        return walk->value_count == record_count;
    }

    walk->values = json_object_get(column, "values");
    walk->value_count = json_array_size(walk->values);
    walk->runs = gpustat_json_span(json_object_get(column, "runs"));
    return true;
}

/* Takes "3" or "3*20" off a comma list: which value, and for how many records. */
static inline bool gpustat_take_run(struct gpustat_span *runs, int64_t *choice, int64_t *length)
{
    if (!gpustat_span_digits(runs, choice))
        return false;

    *length = 1;
    if (gpustat_span_skip(runs, "*") && !gpustat_span_digits(runs, length))
        return false;

    return runs->length == 0 || gpustat_span_skip(runs, ",");
}

/* False after the last record, and at a run that makes no sense. */
static inline bool gpustat_next_run(struct gpustat_run_walk *walk)
{
    size_t records_left = walk->record_count - walk->end;
    if (records_left == 0)
        return false;

    int64_t choice = (int64_t)walk->end;
    int64_t length = 1;
    if (!walk->is_array && !gpustat_take_run(&walk->runs, &choice, &length))
        return false;
    if ((size_t)choice >= walk->value_count || (size_t)length > records_left)
        return false;

    walk->choice = (size_t)choice;
    walk->first = walk->end;
    walk->end += (size_t)length;
    return true;
}

/* After the walk: whether it gave each record a value, with no runs left over. */
static inline bool gpustat_runs_were_whole(const struct gpustat_run_walk *walk)
{
    return walk->end == walk->record_count && walk->runs.length == 0;
}

/* The flags, columns and keys of a later release, which a site may run on its cron host before its
 * login nodes. Any of them may be a new reason why a GPU cannot be had, so they are not ignored. */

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

/* Each of these is false if the JSON is damaged, a limit is passed. */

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
