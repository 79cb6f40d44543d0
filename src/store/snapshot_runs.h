/* Walks a stored column in either form: an array with a value for each record, or its distinct
 * "values" with "runs" that say which record has which. Inline, as it is called for each record. */
#ifndef GPUSTAT_STORE_SNAPSHOT_RUNS_H
#define GPUSTAT_STORE_SNAPSHOT_RUNS_H

#include "util/json.h"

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

#endif
