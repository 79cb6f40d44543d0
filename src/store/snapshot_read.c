#include "snapshot_fields.h"

#include "base/json_size.h"
#include "gpustat/hostlist.h"
#include "gpustat/json.h"

#include <string.h>

/* A few bytes can describe many records, so the file's size alone does not bound memory. */
#define MAX_RECORDS ((int64_t)4000000)
#define MAX_REFERENCES ((int64_t)50000000)
#define MAX_TEXT_BYTES ((int64_t)1 << 30)
#define MAX_COUNT ((int64_t)1 << 32)

struct reader {
    struct gpustat_pool *pool;
    size_t node_count;           /* of the cluster being read */
    int64_t records, references; /* so far */
    int64_t text_bytes;          /* with each value as often as it is repeated */
    const char *table, *field;   /* where it is, for the message */
};

union value {
    const char *text;
    int64_t number;
    struct gpustat_ids ids;
    struct gpustat_list list;
};

static size_t size_of(enum gpustat_field_kind kind)
{
    if (kind == GPUSTAT_FIELD_NAME || kind == GPUSTAT_FIELD_TEXT)
        return sizeof(const char *);
    if (kind == GPUSTAT_FIELD_LIST)
        return sizeof(struct gpustat_list);
    return kind == GPUSTAT_FIELD_NODES || kind == GPUSTAT_FIELD_NUMBERS ? sizeof(struct gpustat_ids)
                                                                        : sizeof(int64_t);
}

static struct gpustat_span span_of(const json_t *string)
{
    return (struct gpustat_span){json_string_value(string), json_string_length(string)};
}

static const char *copy_of(struct reader *reader, const json_t *string)
{
    return gpustat_copy(reader->pool, json_string_value(string), json_string_length(string));
}

static bool read_flags(struct gpustat_span text, const char *names, int64_t *flags)
{
    for (struct gpustat_span word; gpustat_span_next(&text, ',', &word);) {
        struct gpustat_span rest = gpustat_span_of(names), name;
        int64_t bit = 1;
        for (;; bit <<= 1) {
            if (!gpustat_span_next(&rest, ',', &name))
                return false;
            if (name.length == word.length && memcmp(name.at, word.at, name.length) == 0)
                break;
        }
        *flags |= bit;
    }
    return true;
}

static bool read_ids(struct reader *reader, struct gpustat_span text, bool of_nodes,
                     struct gpustat_ids *ids)
{
    int64_t first = 0, last = 0, previous = -1, count = gpustat_range_count(text);
    if (count < 0 || (reader->references += count) > MAX_REFERENCES ||
        !(ids->at = gpustat_alloc(reader->pool, (size_t)count, sizeof *ids->at)))
        return false;
    for (; gpustat_range_next(&text, &first, &last) > 0; previous = last) {
        if (of_nodes ? last >= (int64_t)reader->node_count || first <= previous : last > UINT16_MAX)
            return false;
        while (first <= last)
            ids->at[ids->count++] = (uint32_t)first++;
    }
    return true;
}

static bool read_list(struct reader *reader, const json_t *array, struct gpustat_list *list)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!json_is_string(json_array_get(array, i)))
            return false;
        gpustat_list_add(reader->pool, list, copy_of(reader, json_array_get(array, i)));
    }
    return json_is_array(array);
}

/* Some tools write every number as a real. */
static bool read_number(const json_t *json, int64_t lowest, int64_t highest, int64_t *number)
{
    double value = json_number_value(json);
    if (!json_is_number(json) || value < (double)lowest || value > (double)highest)
        return false;
    *number = (int64_t)value;
    return (double)*number == value;
}

static bool read_value(struct reader *reader, const struct gpustat_table *table,
                       enum gpustat_field_kind kind, const json_t *json, union value *value)
{
    switch (kind) {
    case GPUSTAT_FIELD_NAME:
    case GPUSTAT_FIELD_TEXT:
        value->text = json_is_string(json) ? copy_of(reader, json) : NULL;
        return value->text || (kind == GPUSTAT_FIELD_TEXT && json_is_null(json));
    case GPUSTAT_FIELD_COUNT:
        return read_number(json, 0, MAX_COUNT, &value->number);
    case GPUSTAT_FIELD_NUMBER:
        return read_number(json, -1, GPUSTAT_UNLIMITED, &value->number);
    case GPUSTAT_FIELD_FLAGS:
        return json_is_string(json) && read_flags(span_of(json), table->flag_names, &value->number);
    case GPUSTAT_FIELD_LIST:
        return read_list(reader, json, &value->list);
    default:
        return json_is_string(json) &&
               read_ids(reader, span_of(json), kind == GPUSTAT_FIELD_NODES, &value->ids);
    }
}

/* Takes "3" or "3*20": which value, and for how many records. */
static bool next_run(struct gpustat_span *runs, int64_t *choice, int64_t *length)
{
    *length = 1;
    return gpustat_span_digits(runs, choice) &&
           (!gpustat_span_skip(runs, "*") || gpustat_span_digits(runs, length)) &&
           (runs->length == 0 || gpustat_span_skip(runs, ","));
}

static int64_t text_bytes_of(enum gpustat_field_kind kind, const union value *value)
{
    if (kind == GPUSTAT_FIELD_NAME || kind == GPUSTAT_FIELD_TEXT)
        return (int64_t)gpustat_span_of(value->text).length;

    size_t bytes = 0;
    for (size_t i = 0; kind == GPUSTAT_FIELD_LIST && i < value->list.count; i++)
        bytes += strlen(value->list.items[i]) + 1;
    return (int64_t)bytes;
}

static bool read_column(struct reader *reader, const struct gpustat_table *table,
                        const struct gpustat_field *field, const json_t *column, char *records,
                        size_t count)
{
    bool plain = json_is_array(column);
    const json_t *array = plain ? column : json_object_get(column, "values");
    struct gpustat_span runs = span_of(json_object_get(column, "runs"));
    size_t distinct = json_array_size(array), size = size_of(field->kind);
    union value *values = gpustat_alloc(reader->pool, distinct, sizeof *values);
    if (!values || (plain && distinct != count))
        return false;
    for (size_t i = 0; i < distinct; i++)
        if (!read_value(reader, table, field->kind, json_array_get(array, i), &values[i]))
            return false;
    for (size_t done = 0; done < count;) {
        int64_t choice = (int64_t)done, length = 1;
        if ((!plain && !next_run(&runs, &choice, &length)) || (size_t)choice >= distinct ||
            (size_t)length > count - done)
            return false;
        if (field->kind == GPUSTAT_FIELD_NODES &&
            (reader->references += length * (int64_t)values[choice].ids.count) > MAX_REFERENCES)
            return false;
        reader->text_bytes += gpustat_max(length, 1) * text_bytes_of(field->kind, &values[choice]);
        if (reader->text_bytes > MAX_TEXT_BYTES)
            return false;

        for (; length > 0; length--)
            memcpy(records + done++ * table->record_size + field->offset, &values[choice], size);
    }
    return runs.length == 0;
}

static void *read_table(struct reader *reader, const struct gpustat_table *table,
                        const json_t *cluster, size_t *count)
{
    const json_t *object = json_object_get(cluster, table->key);
    int64_t number = 0;
    reader->table = table->key;
    reader->field = "count";
    if (!read_number(json_object_get(object, "count"), 0, GPUSTAT_UNLIMITED, &number))
        return NULL;
    reader->records += number;
    if (reader->records > MAX_RECORDS)
        return NULL;

    *count = (size_t)number;
    char *records = gpustat_alloc(reader->pool, *count, table->record_size);
    for (size_t i = 0; records && *count && i < table->field_count; i++) {
        const struct gpustat_field *field = &table->fields[i];
        const json_t *column = json_object_get(object, field->key);
        if (!column && field->optional)
            continue;

        reader->field = field->key;
        if (!read_column(reader, table, field, column, records, *count))
            return NULL;
    }
    return records;
}

static bool read_cluster(struct reader *reader, const json_t *object, struct gpustat_cluster *c)
{
    const struct gpustat_table *table = &gpustat_cluster_table;
    for (size_t i = 0; i < table->field_count; i++) {
        const struct gpustat_field *field = &table->fields[i];
        const json_t *json = json_object_get(object, field->key);
        if (!json && field->optional)
            continue;

        union value value = {.list = {0}};
        reader->table = table->key;
        reader->field = field->key;
        if (!read_value(reader, table, field->kind, json, &value))
            return false;
        memcpy((char *)c + field->offset, &value, size_of(field->kind));
    }
    c->nodes = read_table(reader, &gpustat_node_table, object, &c->node_count);
    reader->node_count = c->node_count;
    return c->nodes &&
           (c->partitions =
                read_table(reader, &gpustat_partition_table, object, &c->partition_count)) &&
           (c->reservations =
                read_table(reader, &gpustat_reservation_table, object, &c->reservation_count)) &&
           (c->jobs = read_table(reader, &gpustat_job_table, object, &c->job_count));
}

static bool read_state(struct reader *reader, const json_t *root, struct gpustat_state *state)
{
    const json_t *contains = json_object_get(root, "contains");
    const json_t *clusters = json_object_get(root, "clusters");
    state->has_jobs = json_is_true(json_object_get(contains, "jobs"));
    state->has_hidden = json_is_true(json_object_get(contains, "hidden_partitions"));
    state->marked_private = json_is_true(json_object_get(contains, "private"));
    state->cluster_count = json_array_size(clusters);
    state->clusters = gpustat_alloc(reader->pool, state->cluster_count, sizeof *state->clusters);
    if (!state->clusters || state->cluster_count == 0 || !json_is_object(contains) ||
        !gpustat_read_utc(json_string_value(json_object_get(root, "time")), &state->time))
        return false;
    for (size_t i = 0; i < state->cluster_count; i++)
        if (!read_cluster(reader, json_array_get(clusters, i), &state->clusters[i]))
            return false;
    return true;
}

static int refuse_foreign(const char *name, struct gpustat_error *error)
{
    return gpustat_fail(
        error, "%s is not a snapshot; make one with 'slurm-gpustat snapshot --output FILE'", name);
}

/* NULL if it has passed none. */
static const char *limit_passed(const struct reader *reader)
{
    if (reader->records > MAX_RECORDS)
        return "4,000,000 records";
    if (reader->references > MAX_REFERENCES)
        return "50,000,000 references to nodes";
    return reader->text_bytes > MAX_TEXT_BYTES ? "1 GiB of text when unpacked" : NULL;
}

static int read_root(struct gpustat_pool *pool, const json_t *root, const char *name,
                     struct gpustat_state *state, struct gpustat_error *error)
{
    int64_t version = 0;
    if (!read_number(json_object_get(root, GPUSTAT_SNAPSHOT_MARK), 1, MAX_COUNT, &version))
        return refuse_foreign(name, error);
    if (version > GPUSTAT_SNAPSHOT_VERSION)
        return gpustat_fail(error,
                            "%s is a snapshot in the newer format %lld, and this release reads up "
                            "to %d; upgrade slurm-gpustat",
                            name, (long long)version, GPUSTAT_SNAPSHOT_VERSION);
    struct reader reader = {.pool = pool, .table = "header", .field = "time, contains or clusters"};
    *state = (struct gpustat_state){.file = name};
    bool whole = read_state(&reader, root, state);
    if (pool->failed)
        return gpustat_no_memory(error);
    if (limit_passed(&reader))
        return gpustat_fail(error,
                            "the snapshot %s is over the limit of %s (%s: %s); take a new one",
                            name, limit_passed(&reader), reader.table, reader.field);
    if (!whole)
        return gpustat_fail(error, "the snapshot %s is damaged (%s: %s); take a new one", name,
                            reader.table, reader.field);
    return 0;
}

int gpustat_parse_snapshot(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_state *state, struct gpustat_error *error)
{
    if (!gpustat_json_is_modest(text))
        return gpustat_fail(
            error, "%s is over a snapshot's limit of " GPUSTAT_JSON_LIMITS "; check the name",
            name);

    /* jansson sets no text when memory runs out. */
    json_error_t problem;
    json_t *root = json_loadb(text.at, text.length, 0, &problem);
    if (!root && !problem.text[0])
        return gpustat_fail(error, "out of memory for the snapshot %s; check your limits", name);
    if (!root && json_error_code(&problem) == json_error_premature_end_of_input)
        return gpustat_fail(error, "the snapshot %s is %s; take a new one", name,
                            text.length ? "truncated" : "empty");
    if (!root &&
        !memmem(text.at, text.length, GPUSTAT_SNAPSHOT_MARK, strlen(GPUSTAT_SNAPSHOT_MARK)))
        return refuse_foreign(name, error);
    if (!root)
        return gpustat_fail(error,
                            "the snapshot %s is truncated or damaged (line %d: %s); take a new one",
                            name, problem.line, problem.text);
    int result = read_root(pool, root, name, state, error);
    json_decref(root);
    return result;
}
