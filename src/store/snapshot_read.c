/* Reads a snapshot into a state, or says what is wrong with the file and where. */
#include "cluster/schedule.h"
#include "snapshot_fields.h"
#include "snapshot_values.h"
#include "util/json.h"

#include <string.h>

struct reader {
    struct gpustat_unpacker unpacker;
    /* Where it is, for the message. */
    const char *table;
    const char *field;
};

static bool read_columns(struct reader *reader, const struct gpustat_table *table,
                         const json_t *columns, void *records, size_t count)
{
    for (size_t i = 0; i < table->field_count; i++) {
        const struct gpustat_field *field = &table->fields[i];
        const json_t *column = json_object_get(columns, field->key);
        if (!column && field->optional)
            continue;

        reader->field = field->key;
        if (!gpustat_unpack_column(&reader->unpacker, table, field, column, records, count))
            return false;
    }
    return true;
}

/* The table's records, or NULL on failure. */
static void *read_table(struct reader *reader, const struct gpustat_table *table,
                        const json_t *cluster, size_t *count)
{
    const json_t *columns = json_object_get(cluster, table->key);

    reader->table = table->key;
    reader->field = "count";
    if (!gpustat_unpack_count(&reader->unpacker, json_object_get(columns, "count"), count))
        return NULL;

    void *records = gpustat_alloc(reader->unpacker.pool, *count, table->record_size);

    /* An empty table is written without its columns. */
    if (*count > 0 && !read_columns(reader, table, columns, records, *count))
        return NULL;
    return records;
}

static bool read_tables(struct reader *reader, const json_t *object,
                        struct gpustat_cluster *cluster)
{
    /* The others refer to nodes by position. */
    cluster->nodes = read_table(reader, &gpustat_node_table, object, &cluster->node_count);
    if (!cluster->nodes)
        return false;
    reader->unpacker.node_count = cluster->node_count;
    reader->unpacker.node_lists = (struct gpustat_map){0};

    cluster->partitions =
        read_table(reader, &gpustat_partition_table, object, &cluster->partition_count);
    if (!cluster->partitions)
        return false;

    cluster->reservations =
        read_table(reader, &gpustat_reservation_table, object, &cluster->reservation_count);
    if (!cluster->reservations)
        return false;

    cluster->jobs = read_table(reader, &gpustat_job_table, object, &cluster->job_count);
    return cluster->jobs != NULL;
}

static bool read_schedule(struct reader *reader, const json_t *object,
                          struct gpustat_cluster *cluster)
{
    size_t count = 0;
    struct gpustat_schedule *schedule = read_table(reader, &gpustat_schedule_table, object, &count);
    if (!schedule || count == 0)
        return schedule != NULL;

    schedule->plan_entries =
        read_table(reader, &gpustat_plan_entry_table, object, &schedule->plan_entry_count);
    if (!schedule->plan_entries)
        return false;

    cluster->schedule = schedule;
    gpustat_mark_planned_nodes(cluster);
    return true;
}

static bool read_policy(struct reader *reader, const json_t *object,
                        struct gpustat_cluster *cluster)
{
    struct gpustat_stored_policy stored = {0};

    if (!(stored.settings =
              read_table(reader, &gpustat_policy_table, object, &stored.settings_count)) ||
        !(stored.associations =
              read_table(reader, &gpustat_association_table, object, &stored.association_count)) ||
        !(stored.qos = read_table(reader, &gpustat_qos_table, object, &stored.qos_count)) ||
        !(stored.members = read_table(reader, &gpustat_member_table, object, &stored.member_count)))
        return false;

    reader->table = gpustat_policy_table.key;
    reader->field = "caps or use";
    return gpustat_restore_policy(reader->unpacker.pool, &stored, cluster);
}

static bool read_past(struct reader *reader, const json_t *object, struct gpustat_cluster *cluster)
{
    size_t count = 0;
    struct gpustat_past *past = read_table(reader, &gpustat_past_table, object, &count);
    if (!past || count == 0)
        return past != NULL;

    cluster->past = past;
    past->jobs = read_table(reader, &gpustat_past_job_table, object, &past->job_count);
    return past->jobs != NULL;
}

static bool read_cluster_fields(struct reader *reader, const json_t *object,
                                struct gpustat_cluster *cluster)
{
    const struct gpustat_table *table = &gpustat_cluster_table;
    reader->table = table->key;

    for (size_t i = 0; i < table->field_count; i++) {
        const struct gpustat_field *field = &table->fields[i];
        const json_t *json = json_object_get(object, field->key);
        if (!json && field->optional)
            continue;

        reader->field = field->key;
        if (!gpustat_unpack_member(&reader->unpacker, table, field, json, cluster))
            return false;
    }
    return true;
}

/* An unknown flag may make a reservation keep more than its cores. Without them it keeps its nodes
 * whole, also when the state is written again. */
static void widen_unknown_reservations(struct gpustat_cluster *cluster)
{
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        struct gpustat_reservation *reservation = &cluster->reservations[i];
        if (reservation->flags & GPUSTAT_RESERVATION_NOT_UNDERSTOOD) {
            reservation->flags &= ~GPUSTAT_RESERVATION_NOT_UNDERSTOOD;
            reservation->cores = (struct gpustat_ids){0};
        }
    }
}

static bool read_cluster(struct reader *reader, json_t *object, struct gpustat_cluster *cluster)
{
    struct gpustat_unknowns *unknowns = &reader->unpacker.unknowns;
    *unknowns = (struct gpustat_unknowns){.pool = reader->unpacker.pool};

    if (!read_cluster_fields(reader, object, cluster) || !read_tables(reader, object, cluster))
        return false;

    /* The first release wrote none of these. */
    if (json_object_get(object, gpustat_schedule_table.key) &&
        !read_schedule(reader, object, cluster))
        return false;
    if (json_object_get(object, gpustat_policy_table.key) && !read_policy(reader, object, cluster))
        return false;
    if (json_object_get(object, gpustat_past_table.key) && !read_past(reader, object, cluster))
        return false;

    widen_unknown_reservations(cluster);
    gpustat_note_unknown_keys(unknowns, object, cluster);
    cluster->not_understood = gpustat_describe_unknowns(unknowns);
    return true;
}

static bool read_header(const json_t *root, struct gpustat_state *state)
{
    const json_t *contains = json_object_get(root, "contains");
    if (!json_is_object(contains))
        return false;

    state->has_jobs = json_is_true(json_object_get(contains, "jobs"));
    state->has_hidden = json_is_true(json_object_get(contains, "hidden_partitions"));

    const char *time = json_string_value(json_object_get(root, "time"));
    return gpustat_read_utc(time, &state->time);
}

static bool read_state(struct reader *reader, const json_t *root, struct gpustat_state *state)
{
    const json_t *clusters = json_object_get(root, "clusters");
    size_t count = json_array_size(clusters);

    reader->table = "header";
    reader->field = "time, contains or clusters";
    if (count == 0 || !read_header(root, state))
        return false;

    state->clusters = gpustat_alloc(reader->unpacker.pool, count, sizeof *state->clusters);
    state->cluster_count = count;

    for (size_t i = 0; i < count; i++)
        if (!read_cluster(reader, json_array_get(clusters, i), &state->clusters[i]))
            return false;
    return true;
}

static int refuse_foreign(const char *name, struct gpustat_error *error)
{
    return gpustat_fail(
        error, "%s is not a snapshot; make one with 'slurm-gpustat snapshot --output FILE'", name);
}

static int check_version(const json_t *root, const char *name, struct gpustat_error *error)
{
    const json_t *mark = json_object_get(root, GPUSTAT_SNAPSHOT_MARK);
    int64_t version = 0;
    if (!gpustat_unpack_number(mark, 1, GPUSTAT_MAX_STORED_COUNT, &version))
        return refuse_foreign(name, error);

    if (version > GPUSTAT_SNAPSHOT_VERSION)
        return gpustat_fail(error,
                            "%s is a snapshot in the newer format %lld, and this release reads up "
                            "to %d; upgrade slurm-gpustat",
                            name, (long long)version, GPUSTAT_SNAPSHOT_VERSION);
    return 0;
}

static int read_root(struct gpustat_pool *pool, const json_t *root, const char *name,
                     struct gpustat_state *state, struct gpustat_error *error)
{
    if (check_version(root, name, error) < 0)
        return -1;

    struct reader reader = {.unpacker = {.pool = pool}};
    *state = (struct gpustat_state){.file = name};
    bool is_whole = read_state(&reader, root, state);

    const char *limit = gpustat_limit_passed(&reader.unpacker);
    if (limit)
        return gpustat_fail(error,
                            "the snapshot %s is over the limit of %s (%s: %s); take a new one",
                            name, limit, reader.table, reader.field);
    if (!is_whole)
        return gpustat_fail(error, "the snapshot %s is damaged (%s: %s); take a new one", name,
                            reader.table, reader.field);
    return 0;
}

static int refuse_bad_json(struct gpustat_span text, const char *name, const json_error_t *problem,
                           struct gpustat_error *error)
{
    /* jansson sets no text when memory runs out. */
    if (!problem->text[0])
        return gpustat_fail(error, "out of memory for the snapshot %s; check your limits", name);

    if (json_error_code(problem) == json_error_premature_end_of_input)
        return gpustat_fail(error, "the snapshot %s is %s; take a new one", name,
                            text.length ? "truncated" : "empty");

    if (!memmem(text.at, text.length, GPUSTAT_SNAPSHOT_MARK, strlen(GPUSTAT_SNAPSHOT_MARK)))
        return refuse_foreign(name, error);

    return gpustat_fail(error,
                        "the snapshot %s is truncated or damaged (line %d: %s); take a new one",
                        name, problem->line, problem->text);
}

int gpustat_parse_snapshot(struct gpustat_pool *pool, struct gpustat_span text, const char *name,
                           struct gpustat_state *state, struct gpustat_error *error)
{
    if (!gpustat_json_is_within_limits(text))
        return gpustat_fail(
            error, "%s is over a snapshot's limit of " GPUSTAT_JSON_LIMITS "; check the name",
            name);

    json_error_t problem;
    json_t *root = json_loadb(text.at, text.length, 0, &problem);
    if (!root)
        return refuse_bad_json(text, name, &problem, error);

    int result = read_root(pool, root, name, state, error);
    json_decref(root);
    return result;
}

int gpustat_check_understood(const struct gpustat_state *state, struct gpustat_error *error)
{
    for (size_t c = 0; c < state->cluster_count; c++)
        if (state->clusters[c].not_understood)
            return gpustat_fail(
                error, "the snapshot %s is from a later release (%s); upgrade slurm-gpustat",
                state->file, state->clusters[c].not_understood);
    return 0;
}
