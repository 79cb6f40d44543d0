/* Writes a state as a snapshot.
 *
 * Tables are stored by column. Each column lists its distinct values once, and one short string
 * says which record has which: parsing JSON costs by the value, and a cluster repeats a few. */
#include "cluster/schedule.h"
#include "save.h"
#include "snapshot_fields.h"
#include "util/json.h"
#include "util/map.h"

#include <inttypes.h>

/* "0-3,8", or without `as_ranges` "0,1,2,3,8". */
static void put_ids(struct gpustat_buffer *out, const struct gpustat_ids *ids, bool as_ranges)
{
    gpustat_put(out, "\"");

    size_t first = 0;
    while (first < ids->count) {
        size_t last = first;
        if (as_ranges)
            while (last + 1 < ids->count && ids->at[last + 1] == ids->at[last] + 1)
                last++;

        if (first > 0)
            gpustat_put(out, ",");
        gpustat_put_integer(out, ids->at[first]);
        if (last > first)
            gpustat_putf(out, "-%" PRIu32, ids->at[last]);

        first = last + 1;
    }

    gpustat_put(out, "\"");
}

static void put_flags(struct gpustat_buffer *out, int64_t flags, const char *names)
{
    struct gpustat_span rest = gpustat_span_of(names);
    struct gpustat_span name;
    const char *separator = "";

    gpustat_put(out, "\"");
    for (; flags && gpustat_span_next(&rest, ',', &name); flags >>= 1) {
        if (flags & 1) {
            gpustat_putf(out, "%s%.*s", separator, GPUSTAT_SPAN_ARGS(name));
            separator = ",";
        }
    }
    gpustat_put(out, "\"");
}

static void put_value(struct gpustat_buffer *out, const struct gpustat_table *table,
                      const struct gpustat_field *field, const void *record)
{
    const void *member = (const char *)record + field->offset;

    switch (field->kind) {
    case GPUSTAT_FIELD_NAME:
    case GPUSTAT_FIELD_TEXT:
        gpustat_put_json(out, gpustat_json_text(*(const char *const *)member), 0);
        break;
    case GPUSTAT_FIELD_COUNT:
    case GPUSTAT_FIELD_NUMBER:
        gpustat_put_integer(out, *(const int64_t *)member);
        break;
    case GPUSTAT_FIELD_FLAGS:
        put_flags(out, *(const int64_t *)member, table->flag_names);
        break;
    case GPUSTAT_FIELD_NODES:
    case GPUSTAT_FIELD_NUMBERS:
        put_ids(out, member, field->kind == GPUSTAT_FIELD_NODES);
        break;
    case GPUSTAT_FIELD_LIST:
        gpustat_put_json(out, gpustat_json_list(member), JSON_COMPACT);
        break;
    }
}

/* "0*2,1" for the choices 0, 0 and 1. */
static void put_runs(struct gpustat_buffer *out, const size_t *choices, size_t count)
{
    size_t first = 0;
    while (first < count) {
        size_t end = first + 1;
        while (end < count && choices[end] == choices[first])
            end++;

        if (first > 0)
            gpustat_put(out, ",");
        gpustat_putf(out, "%zu", choices[first]);
        if (end - first > 1)
            gpustat_putf(out, "*%zu", end - first);

        first = end;
    }
}

/* A column's distinct values, in order of arrival. */
struct distinct {
    struct gpustat_pool pool;
    struct gpustat_buffer json; /* all of them, with commas between */
    struct gpustat_map choices; /* a value's JSON -> the choice of its first record */
};

/* Sets *choice, which must stay in place, to the value's position among the distinct ones. */
static void choose_value(struct distinct *distinct, const struct gpustat_buffer *value,
                         size_t *choice)
{
    struct gpustat_span json = {value->data, value->length};
    const size_t *earlier = gpustat_map_get(&distinct->choices, json);
    if (earlier) {
        *choice = *earlier;
        return;
    }

    *choice = distinct->choices.count;
    gpustat_map_put(&distinct->pool, &distinct->choices, json, choice);

    if (*choice > 0)
        gpustat_put(&distinct->json, ",");
    gpustat_put_bytes(&distinct->json, json.at, json.length);
}

static void put_column(struct gpustat_buffer *out, const struct gpustat_table *table,
                       const struct gpustat_field *field, const char *records, size_t count)
{
    struct distinct distinct = {0};
    size_t *choices = gpustat_alloc(&distinct.pool, count, sizeof *choices);

    struct gpustat_buffer value = {0};
    for (size_t i = 0; i < count; i++) {
        gpustat_buffer_truncate(&value, 0);
        put_value(&value, table, field, records + i * table->record_size);
        choose_value(&distinct, &value, &choices[i]);
    }

    const char *values = gpustat_buffer_text(&distinct.json);
    if (distinct.choices.count == count) {
        gpustat_putf(out, "[%s]", values);
    } else {
        gpustat_putf(out, "{\"values\": [%s], \"runs\": \"", values);
        put_runs(out, choices, count);
        gpustat_put(out, "\"}");
    }

    gpustat_buffer_release(&value);
    gpustat_buffer_release(&distinct.json);
    gpustat_pool_release(&distinct.pool);
}

/* Tells an earlier release which columns it may pass over. */
static void put_advisory(struct gpustat_buffer *out, const struct gpustat_table *table)
{
    bool has_any = false;

    for (size_t i = 0; i < table->field_count; i++) {
        if (!table->fields[i].advisory)
            continue;
        gpustat_putf(out, "%s\"%s\"", has_any ? ", " : ",\n   \"advisory\": [",
                     table->fields[i].key);
        has_any = true;
    }

    if (has_any)
        gpustat_put(out, "]");
}

static void put_table(struct gpustat_buffer *out, const struct gpustat_table *table,
                      const void *records, size_t count)
{
    gpustat_putf(out, ",\n  \"%s\": {\"count\": %zu", table->key, count);

    if (count > 0) {
        for (size_t i = 0; i < table->field_count; i++) {
            gpustat_putf(out, ",\n   \"%s\": ", table->fields[i].key);
            put_column(out, table, &table->fields[i], records, count);
        }
        put_advisory(out, table);
    }
    gpustat_put(out, "}");
}

/* Without the jobs, a plan entry does not say whose it is. A QOS may be named for a group. */
static void put_schedule(struct gpustat_buffer *out, struct gpustat_pool *pool,
                         const struct gpustat_schedule *schedule, bool has_jobs)
{
    size_t count = schedule ? schedule->plan_entry_count : 0;
    struct gpustat_plan_entry *plan_entries = gpustat_alloc(pool, count, sizeof *plan_entries);

    for (size_t i = 0; i < count; i++) {
        plan_entries[i] = schedule->plan_entries[i];
        if (!has_jobs) {
            plan_entries[i].job_id = 0;
            plan_entries[i].qos = NULL;
        }
    }

    put_table(out, &gpustat_schedule_table, schedule, schedule != NULL);
    put_table(out, &gpustat_plan_entry_table, plan_entries, count);
}

/* Who may use a reservation is told only where the jobs name their users anyway. */
static void put_reservations(struct gpustat_buffer *out, const struct gpustat_cluster *cluster,
                             bool has_jobs)
{
    struct gpustat_pool pool = {0};
    size_t count = cluster->reservation_count;
    struct gpustat_reservation *copies = gpustat_alloc(&pool, count, sizeof *copies);

    for (size_t i = 0; i < count; i++) {
        struct gpustat_reservation *copy = &copies[i];
        *copy = cluster->reservations[i];
        if (!has_jobs)
            copy->users = copy->accounts = copy->groups = copy->qos = copy->partitions = NULL;
    }

    put_table(out, &gpustat_reservation_table, copies, copies ? count : 0);
    gpustat_pool_release(&pool);
}

static void put_later_tables(struct gpustat_buffer *out, const struct gpustat_cluster *cluster,
                             bool has_jobs)
{
    struct gpustat_pool pool = {0};
    put_schedule(out, &pool, cluster->schedule, has_jobs);

    struct gpustat_stored_policy policy = gpustat_flatten_policy(&pool, cluster, has_jobs);
    put_table(out, &gpustat_policy_table, policy.settings, policy.settings_count);
    put_table(out, &gpustat_association_table, policy.associations, policy.association_count);
    put_table(out, &gpustat_qos_table, policy.qos, policy.qos_count);
    put_table(out, &gpustat_member_table, policy.members, policy.member_count);

    const struct gpustat_past *past = has_jobs ? cluster->past : NULL;
    put_table(out, &gpustat_past_table, past, past != NULL);
    put_table(out, &gpustat_past_job_table, past ? past->jobs : NULL, past ? past->job_count : 0);

    gpustat_put(out, ",\n  \"advisory\": [\"schedule\", \"claims\", \"policy\", \"associations\", "
                     "\"qos\", \"qos_members\", \"past\", \"past_jobs\"]");
    gpustat_pool_release(&pool);
}

static void put_cluster(struct gpustat_buffer *out, const struct gpustat_cluster *cluster,
                        bool has_jobs)
{
    const struct gpustat_table *table = &gpustat_cluster_table;

    gpustat_put(out, " {");
    for (size_t i = 0; i < table->field_count; i++) {
        if (i > 0)
            gpustat_put(out, ", ");
        gpustat_putf(out, "\"%s\": ", table->fields[i].key);
        put_value(out, table, &table->fields[i], cluster);
    }

    put_table(out, &gpustat_node_table, cluster->nodes, cluster->node_count);
    put_table(out, &gpustat_partition_table, cluster->partitions, cluster->partition_count);
    put_reservations(out, cluster, has_jobs);
    put_table(out, &gpustat_job_table, cluster->jobs, cluster->job_count);
    put_later_tables(out, cluster, has_jobs);
    gpustat_put(out, "}");
}

static const char *boolean_text(bool value)
{
    return value ? "true" : "false";
}

static void put_header(struct gpustat_buffer *out, const struct gpustat_state *state)
{
    gpustat_putf(out, "\"" GPUSTAT_SNAPSHOT_MARK "\": %d", GPUSTAT_SNAPSHOT_VERSION);
    gpustat_put(out, ", \"written_by\": \"" GPUSTAT_VERSION "\", \"time\": ");
    gpustat_put_json(out, gpustat_json_time(state->time), 0);

    gpustat_putf(out, ",\n \"contains\": {\"jobs\": %s", boolean_text(state->has_jobs));
    gpustat_putf(out, ", \"hidden_partitions\": %s", boolean_text(state->has_hidden));
    if (gpustat_holds_private_data(state, GPUSTAT_PRIVATE_ANY))
        gpustat_put(out, ", \"private\": true");
    gpustat_put(out, "}");
}

void gpustat_write_snapshot(const struct gpustat_state *state, struct gpustat_buffer *out)
{
    gpustat_put(out, "{");
    put_header(out, state);

    gpustat_put(out, ",\n \"clusters\": [\n");
    for (size_t i = 0; i < state->cluster_count; i++) {
        if (i > 0)
            gpustat_put(out, ",\n");
        put_cluster(out, &state->clusters[i], state->has_jobs);
    }
    gpustat_put(out, "\n]}\n");
}
