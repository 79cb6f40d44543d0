/* Names what a snapshot holds beyond this release, and closes the nodes that it may bear on. */
#include "snapshot_values.h"

#include <string.h>

#define MAX_NAME_BYTES 40
#define ADVISORY "advisory"

static const struct gpustat_table *const tables[] = {
    &gpustat_node_table,   &gpustat_partition_table,   &gpustat_reservation_table,
    &gpustat_job_table,    &gpustat_schedule_table,    &gpustat_plan_entry_table,
    &gpustat_policy_table, &gpustat_association_table, &gpustat_qos_table,
    &gpustat_member_table, &gpustat_past_table,        &gpustat_past_job_table,
};

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The start of a name, ending between two UTF-8 characters. */
static struct gpustat_span shorten(struct gpustat_span name)
{
    if (name.length <= MAX_NAME_BYTES)
        return name;

    name.length = MAX_NAME_BYTES;
    while (name.length && continues_character(name.at[name.length]))
        name.length--;
    return name;
}

static void note(struct gpustat_unknowns *unknowns, const struct gpustat_table *table,
                 const char *what, struct gpustat_span name)
{
    if (unknowns->has_more)
        return;

    struct gpustat_span shown = shorten(name);
    for (size_t i = 0; i < unknowns->count; i++) {
        const struct gpustat_unknown *earlier = &unknowns->named[i];
        bool same_kind = earlier->table == table && strcmp(earlier->what, what) == 0;
        if (same_kind && gpustat_span_is(shown, earlier->name))
            return;
    }

    if (unknowns->count == GPUSTAT_MAX_UNKNOWNS_NAMED) {
        unknowns->has_more = true;
        return;
    }

    unknowns->named[unknowns->count++] = (struct gpustat_unknown){
        .table = table,
        .what = what,
        .name = gpustat_copy(unknowns->pool, shown.at, shown.length),
        .is_cut = shown.length < name.length,
    };
}

void gpustat_note_unknown_flag(struct gpustat_unknowns *unknowns, const struct gpustat_table *table,
                               struct gpustat_span name)
{
    note(unknowns, table, "flag", name);
}

/* Leaves in a table or cluster only the keys that its writer did not declare harmless. */
static void drop_advisory(json_t *object)
{
    json_t *names = json_incref(json_object_get(object, ADVISORY));
    json_object_del(object, ADVISORY);

    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name)
            json_object_del(object, name);
    }
    json_decref(names);
}

static bool is_field(const struct gpustat_table *table, const char *key)
{
    for (size_t i = 0; i < table->field_count; i++)
        if (strcmp(key, table->fields[i].key) == 0)
            return true;
    return false;
}

static bool is_table(const char *key)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(tables); i++)
        if (strcmp(key, tables[i]->key) == 0)
            return true;
    return false;
}

static bool is_unknown_column(const struct gpustat_table *table, const char *key)
{
    return strcmp(key, "count") != 0 && !is_field(table, key);
}

static bool is_empty(const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return json_object_size(value) == 0;
    case JSON_ARRAY:
        return json_array_size(value) == 0;
    case JSON_STRING:
        return json_string_length(value) == 0;
    case JSON_INTEGER:
    case JSON_REAL:
        return json_number_value(value) == 0;
    default:
        return !json_is_true(value);
    }
}

/* Records the runs of nodes that have something in the column: `ends` holds, for each node, the end
 * of the longest such run that starts there. False if the column's shape cannot be read. */
static bool find_filled_runs(const json_t *column, size_t node_count, size_t *ends)
{
    struct gpustat_run_walk walk;
    if (!gpustat_walk_runs(&walk, column, node_count))
        return false;

    while (gpustat_next_run(&walk)) {
        bool is_filled = !is_empty(json_array_get(walk.values, walk.choice));
        if (is_filled && walk.end > ends[walk.first])
            ends[walk.first] = walk.end;
    }
    return gpustat_runs_were_whole(&walk);
}

/* A few bytes can fill a column for every node, so the runs of all columns are gathered first and
 * the nodes are visited only once. */
static void mark_nodes(struct gpustat_pool *pool, json_t *columns, struct gpustat_cluster *cluster)
{
    size_t *ends = gpustat_alloc(pool, cluster->node_count, sizeof *ends);
    if (cluster->node_count == 0)
        return;

    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
        if (!is_unknown_column(&gpustat_node_table, json_object_iter_key(at)))
            continue;
        if (!find_filled_runs(json_object_iter_value(at), cluster->node_count, ends))
            ends[0] = cluster->node_count;
    }

    size_t end = 0;
    for (size_t i = 0; i < cluster->node_count; i++) {
        if (ends[i] > end)
            end = ends[i];
        if (i < end)
            cluster->nodes[i].flags |= GPUSTAT_NODE_NOT_UNDERSTOOD;
    }
}

/* Returns whether the table has any. */
static bool note_unknown_columns(struct gpustat_unknowns *unknowns,
                                 const struct gpustat_table *table, json_t *columns)
{
    drop_advisory(columns);

    bool found = false;
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
        const char *key = json_object_iter_key(at);
        if (is_unknown_column(table, key)) {
            note(unknowns, table, "column", gpustat_span_of(key));
            found = true;
        }
    }
    return found;
}

void gpustat_note_unknown_keys(struct gpustat_unknowns *unknowns, json_t *object,
                               struct gpustat_cluster *cluster)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(tables); i++) {
        json_t *columns = json_object_get(object, tables[i]->key);
        bool found = note_unknown_columns(unknowns, tables[i], columns);
        if (found && tables[i] == &gpustat_node_table)
            mark_nodes(unknowns->pool, columns, cluster);
    }

    drop_advisory(object);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (!is_field(&gpustat_cluster_table, key) && !is_table(key))
            note(unknowns, &gpustat_cluster_table, "key", gpustat_span_of(key));
    }
}

const char *gpustat_describe_unknowns(const struct gpustat_unknowns *unknowns)
{
    if (unknowns->count == 0)
        return NULL;

    struct gpustat_buffer text = {0};
    for (size_t i = 0; i < unknowns->count; i++) {
        const struct gpustat_unknown *unknown = &unknowns->named[i];
        if (i > 0)
            gpustat_put(&text, ", ");
        gpustat_putf(&text, "%s %s '%s%s'", unknown->table->noun, unknown->what, unknown->name,
                     unknown->is_cut ? "..." : "");
    }

    if (unknowns->has_more)
        gpustat_put(&text, " and more");
    return gpustat_buffer_keep(&text, unknowns->pool);
}
