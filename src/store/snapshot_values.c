/* Reads the values of each kind of field, and spreads a column's values over its records. */
#include "snapshot_values.h"

#include "util/hostlist.h"

#include <string.h>

/* A few bytes can describe many records, so the file's size alone does not bound memory. */
#define MAX_RECORDS ((int64_t)4000000)
#define MAX_REFERENCES ((int64_t)50000000)
#define MAX_TEXT_BYTES ((int64_t)1 << 30)

/* A list of so many nodes is kept only once. */
#define LONG_LIST 256

union value {
    const char *text;
    int64_t number;
    struct gpustat_ids ids;
    struct gpustat_list list;
};

static size_t member_size(enum gpustat_field_kind kind)
{
    switch (kind) {
    case GPUSTAT_FIELD_NAME:
    case GPUSTAT_FIELD_TEXT:
        return sizeof(const char *);
    case GPUSTAT_FIELD_NODES:
    case GPUSTAT_FIELD_NUMBERS:
        return sizeof(struct gpustat_ids);
    case GPUSTAT_FIELD_LIST:
        return sizeof(struct gpustat_list);
    default:
        return sizeof(int64_t);
    }
}

const char *gpustat_limit_passed(const struct gpustat_unpacker *unpacker)
{
    if (unpacker->records > MAX_RECORDS)
        return "4,000,000 records";
    if (unpacker->references > MAX_REFERENCES)
        return "50,000,000 references to nodes";
    if (unpacker->text_bytes > MAX_TEXT_BYTES)
        return "1 GiB of text when unpacked";
    return NULL;
}

bool gpustat_unpack_number(const json_t *json, int64_t lowest, int64_t highest, int64_t *number)
{
    if (!json_is_number(json))
        return false;

    /* Some tools write every number as a real. */
    double value = json_number_value(json);
    if (value < (double)lowest || value > (double)highest)
        return false;

    *number = (int64_t)value;
    return (double)*number == value;
}

bool gpustat_unpack_count(struct gpustat_unpacker *unpacker, const json_t *json, size_t *count)
{
    int64_t number = 0;
    if (!gpustat_unpack_number(json, 0, GPUSTAT_UNLIMITED, &number))
        return false;

    unpacker->records += number;
    if (unpacker->records > MAX_RECORDS)
        return false;

    *count = (size_t)number;
    return true;
}

static bool read_text(struct gpustat_unpacker *unpacker, const json_t *json, const char **text)
{
    if (!json_is_string(json))
        return false;

    struct gpustat_span span = gpustat_json_span(json);
    *text = gpustat_copy(unpacker->pool, span.at, span.length);
    return true;
}

static bool read_list(struct gpustat_unpacker *unpacker, const json_t *array,
                      struct gpustat_list *list)
{
    if (!json_is_array(array))
        return false;

    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *item = NULL;
        if (!read_text(unpacker, json_array_get(array, i), &item))
            return false;
        gpustat_list_add(unpacker->pool, list, item);
    }
    return true;
}

/* 0 if the table has no flag of that name. */
static int64_t flag_named(const struct gpustat_table *table, struct gpustat_span wanted)
{
    struct gpustat_span rest = gpustat_span_of(table->flag_names);
    struct gpustat_span name;

    for (int64_t flag = 1; gpustat_span_next(&rest, ',', &name); flag <<= 1)
        if (name.length == wanted.length && memcmp(name.at, wanted.at, name.length) == 0)
            return flag;
    return 0;
}

static bool read_flags(struct gpustat_unpacker *unpacker, const struct gpustat_table *table,
                       const json_t *json, int64_t *flags)
{
    if (!json_is_string(json))
        return false;

    struct gpustat_span rest = gpustat_json_span(json);
    struct gpustat_span name;
    while (gpustat_span_next(&rest, ',', &name)) {
        if (name.length == 0)
            return false;

        int64_t flag = flag_named(table, name);
        if (!flag) {
            gpustat_note_unknown_flag(&unpacker->unknowns, table, name);
            flag = table->not_understood;
        }
        *flags |= flag;
    }
    return true;
}

/* The numbers in ranges such as "0-3,8". Positions of nodes must rise, so that none comes twice.
 * Other numbers are counts of cores. */
static bool expand_ids(const struct gpustat_unpacker *unpacker, struct gpustat_span ranges,
                       bool of_nodes, uint32_t *ids)
{
    int64_t highest = of_nodes ? (int64_t)unpacker->node_count - 1 : UINT16_MAX;
    int64_t previous = -1;
    int64_t first = 0;
    int64_t last = 0;

    while (gpustat_range_next(&ranges, &first, &last) > 0) {
        if (last > highest || (of_nodes && first <= previous))
            return false;

        for (int64_t id = first; id <= last; id++)
            *ids++ = (uint32_t)id;
        previous = last;
    }
    return true;
}

static bool read_ids(struct gpustat_unpacker *unpacker, enum gpustat_field_kind kind,
                     const json_t *json, struct gpustat_ids *ids)
{
    struct gpustat_span ranges = gpustat_json_span(json);
    int64_t count = json_is_string(json) ? gpustat_range_count(ranges) : -1;
    if (count < 0 || (unpacker->references += count) > MAX_REFERENCES)
        return false;

    bool of_nodes = kind == GPUSTAT_FIELD_NODES;
    bool is_shared = of_nodes && count >= LONG_LIST;
    *ids = (struct gpustat_ids){(size_t)count,
                                is_shared ? gpustat_map_get(&unpacker->node_lists, ranges) : NULL};
    if (ids->at)
        return true;

    ids->at = gpustat_alloc(unpacker->pool, ids->count, sizeof *ids->at);
    if (!expand_ids(unpacker, ranges, of_nodes, ids->at))
        return false;
    if (is_shared)
        gpustat_map_put(unpacker->pool, &unpacker->node_lists, ranges, ids->at);
    return true;
}

/* `value` starts zeroed. */
static bool read_value(struct gpustat_unpacker *unpacker, const struct gpustat_table *table,
                       enum gpustat_field_kind kind, const json_t *json, union value *value)
{
    switch (kind) {
    case GPUSTAT_FIELD_NAME:
        return read_text(unpacker, json, &value->text);
    case GPUSTAT_FIELD_TEXT:
        return json_is_null(json) || read_text(unpacker, json, &value->text);
    case GPUSTAT_FIELD_COUNT:
        return gpustat_unpack_number(json, 0, GPUSTAT_MAX_STORED_COUNT, &value->number);
    case GPUSTAT_FIELD_NUMBER:
        return gpustat_unpack_number(json, -1, GPUSTAT_UNLIMITED, &value->number);
    case GPUSTAT_FIELD_FLAGS:
        return read_flags(unpacker, table, json, &value->number);
    case GPUSTAT_FIELD_LIST:
        return read_list(unpacker, json, &value->list);
    default:
        return read_ids(unpacker, kind, json, &value->ids);
    }
}

bool gpustat_unpack_member(struct gpustat_unpacker *unpacker, const struct gpustat_table *table,
                           const struct gpustat_field *field, const json_t *json, void *record)
{
    union value value = {.list = {0}};
    if (!read_value(unpacker, table, field->kind, json, &value))
        return false;

    memcpy((char *)record + field->offset, &value, member_size(field->kind));
    return true;
}

static int64_t text_bytes_of(enum gpustat_field_kind kind, const union value *value)
{
    if (kind == GPUSTAT_FIELD_NAME || kind == GPUSTAT_FIELD_TEXT)
        return (int64_t)gpustat_span_of(value->text).length;
    if (kind != GPUSTAT_FIELD_LIST)
        return 0;

    size_t bytes = 0;
    for (size_t i = 0; i < value->list.count; i++)
        bytes += strlen(value->list.items[i]) + 1;
    return (int64_t)bytes;
}

/* Records share a repeated value, but the views work through it once for each. False if that would
 * pass a limit. */
static bool count_repeats(struct gpustat_unpacker *unpacker, enum gpustat_field_kind kind,
                          const union value *value, int64_t repeats)
{
    if (kind == GPUSTAT_FIELD_NODES) {
        unpacker->references += repeats * (int64_t)value->ids.count;
        return unpacker->references <= MAX_REFERENCES;
    }

    /* Even a run of no records takes the time to measure its text. */
    unpacker->text_bytes += gpustat_max(repeats, 1) * text_bytes_of(kind, value);
    return unpacker->text_bytes <= MAX_TEXT_BYTES;
}

static const union value *read_values(struct gpustat_unpacker *unpacker,
                                      const struct gpustat_table *table,
                                      enum gpustat_field_kind kind, const json_t *array)
{
    size_t count = json_array_size(array);
    union value *values = gpustat_alloc(unpacker->pool, count, sizeof *values);

    for (size_t i = 0; i < count; i++)
        if (!read_value(unpacker, table, kind, json_array_get(array, i), &values[i]))
            return NULL;
    return values;
}

bool gpustat_unpack_column(struct gpustat_unpacker *unpacker, const struct gpustat_table *table,
                           const struct gpustat_field *field, const json_t *column, void *records,
                           size_t count)
{
    struct gpustat_run_walk walk;
    if (!gpustat_walk_runs(&walk, column, count))
        return false;

    const union value *values = read_values(unpacker, table, field->kind, walk.values);
    if (!values)
        return false;

    char *first_member = (char *)records + field->offset;
    size_t stride = table->record_size;
    size_t size = member_size(field->kind);

    while (gpustat_next_run(&walk)) {
        const union value *value = &values[walk.choice];
        if (!count_repeats(unpacker, field->kind, value, (int64_t)(walk.end - walk.first)))
            return false;

        for (size_t i = walk.first; i < walk.end; i++)
            memcpy(first_member + i * stride, value, size);
    }
    return gpustat_runs_were_whole(&walk);
}
