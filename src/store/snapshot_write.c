/* Tables are stored by column. Each column lists its distinct values once, and one short string
 * says which record has which: parsing JSON costs by the value, and a cluster repeats a few. */
#include "privacy.h"
#include "snapshot_fields.h"

#include "gpustat/json.h"
#include "gpustat/map.h"

#include <inttypes.h>

static void put_ids(struct gpustat_buffer *out, const struct gpustat_ids *ids, bool as_ranges)
{
    for (size_t i = 0; i < ids->count; i++) {
        size_t first = i;
        while (as_ranges && i + 1 < ids->count && ids->at[i + 1] == ids->at[i] + 1)
            i++;
        gpustat_putf(out, "%s%" PRIu32, first ? "," : "", ids->at[first]);
        if (i > first)
            gpustat_putf(out, "-%" PRIu32, ids->at[i]);
    }
}

static void put_flags(struct gpustat_buffer *out, int64_t flags, const char *names)
{
    const char *separator = "";
    for (struct gpustat_span rest = gpustat_span_of(names), name;
         flags && gpustat_span_next(&rest, ',', &name); flags >>= 1)
        if (flags & 1) {
            gpustat_putf(out, "%s%.*s", separator, GPUSTAT_SPAN_ARGS(name));
            separator = ",";
        }
}

static void put_value(struct gpustat_buffer *out, const struct gpustat_table *table,
                      const struct gpustat_field *field, const void *record)
{
    const void *member = (const char *)record + field->offset;
    switch (field->kind) {
    case GPUSTAT_FIELD_NAME:
    case GPUSTAT_FIELD_TEXT:
        gpustat_put_json(out, gpustat_json_text(*(const char *const *)member), 0);
        return;
    case GPUSTAT_FIELD_COUNT:
    case GPUSTAT_FIELD_NUMBER:
        gpustat_put_integer(out, *(const int64_t *)member);
        return;
    case GPUSTAT_FIELD_LIST:
        gpustat_put_json(out, gpustat_json_list(member), JSON_COMPACT);
        return;
    default:
        gpustat_put(out, "\"");
        if (field->kind == GPUSTAT_FIELD_FLAGS)
            put_flags(out, *(const int64_t *)member, table->flag_names);
        else
            put_ids(out, member, field->kind == GPUSTAT_FIELD_NODES);
        gpustat_put(out, "\"");
    }
}

static void put_runs(struct gpustat_buffer *out, const size_t *choices, size_t count)
{
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && choices[end] == choices[i])
            end++;
        gpustat_putf(out, "%s%zu", i ? "," : "", choices[i]);
        if (end - i > 1)
            gpustat_putf(out, "*%zu", end - i);
    }
}

static void put_column(struct gpustat_buffer *out, const struct gpustat_table *table,
                       const struct gpustat_field *field, const char *records, size_t count)
{
    struct gpustat_pool pool = {0};
    struct gpustat_map seen = {0}; /* a value's JSON -> the choice of its first record */
    struct gpustat_buffer value = {0}, values = {0};
    size_t *choices = gpustat_alloc(&pool, count, sizeof *choices);
    for (size_t i = 0; choices && i < count; i++) {
        gpustat_buffer_truncate(&value, 0);
        put_value(&value, table, field, records + i * table->record_size);
        struct gpustat_span key = {value.data, value.length};
        const size_t *earlier = gpustat_map_get(&seen, key);
        choices[i] = earlier ? *earlier : seen.count;
        if (!earlier) {
            gpustat_putf(&values, "%s%s", i ? "," : "", gpustat_buffer_text(&value));
            gpustat_map_put(&pool, &seen, key, &choices[i]);
        }
    }
    if (seen.count == count || !choices) {
        gpustat_putf(out, "[%s]", gpustat_buffer_text(&values));
    } else {
        gpustat_putf(out, "{\"values\": [%s], \"runs\": \"", gpustat_buffer_text(&values));
        put_runs(out, choices, count);
        gpustat_put(out, "\"}");
    }
    out->failed |= pool.failed || value.failed || values.failed;
    gpustat_buffer_release(&value);
    gpustat_buffer_release(&values);
    gpustat_pool_release(&pool);
}

static void put_table(struct gpustat_buffer *out, const struct gpustat_table *table,
                      const void *records, size_t count)
{
    gpustat_putf(out, ",\n  \"%s\": {\"count\": %zu", table->key, count);
    for (size_t i = 0; count && i < table->field_count; i++) {
        gpustat_putf(out, ",\n   \"%s\": ", table->fields[i].key);
        put_column(out, table, &table->fields[i], records, count);
    }
    gpustat_put(out, "}");
}

static void put_cluster(struct gpustat_buffer *out, const struct gpustat_cluster *cluster)
{
    const struct gpustat_table *table = &gpustat_cluster_table;
    for (size_t i = 0; i < table->field_count; i++) {
        gpustat_putf(out, "%s\"%s\": ", i ? ", " : " {", table->fields[i].key);
        put_value(out, table, &table->fields[i], cluster);
    }
    put_table(out, &gpustat_node_table, cluster->nodes, cluster->node_count);
    put_table(out, &gpustat_partition_table, cluster->partitions, cluster->partition_count);
    put_table(out, &gpustat_reservation_table, cluster->reservations, cluster->reservation_count);
    put_table(out, &gpustat_job_table, cluster->jobs, cluster->job_count);
    gpustat_put(out, "}");
}

int gpustat_write_snapshot(const struct gpustat_state *state, struct gpustat_buffer *out,
                           struct gpustat_error *error)
{
    gpustat_putf(out, "{\"" GPUSTAT_SNAPSHOT_MARK "\": %d, \"written_by\": \"%s\", \"time\": ",
                 GPUSTAT_SNAPSHOT_VERSION, GPUSTAT_VERSION);
    gpustat_put_json(out, gpustat_json_time(state->time), 0);
    gpustat_putf(out, ",\n \"contains\": {\"jobs\": %s, \"hidden_partitions\": %s",
                 state->has_jobs ? "true" : "false", state->has_hidden ? "true" : "false");
    gpustat_put(out, gpustat_private_kinds(state) ? ", \"private\": true},\n" : "},\n");
    gpustat_put(out, " \"clusters\": [\n");
    for (size_t i = 0; i < state->cluster_count; i++) {
        gpustat_put(out, i ? ",\n" : "");
        put_cluster(out, &state->clusters[i]);
    }
    gpustat_put(out, "\n]}\n");
    return out->failed ? gpustat_no_memory(error) : 0;
}
