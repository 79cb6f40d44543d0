/* What `usage` keeps beside its table: the site as it was, and the further sums of its page. */
#include "usage_report.h"

#include "cluster/gpu_model.h"
#include "cluster/gpu_nodes.h"
#include "usage_table.h"
#include "util/pool.h"
#include "util/units.h"

#include <math.h>
#include <strings.h>

/* Of the capacity. A job and an event are stamped at different moments. */
#define MOST_USE 1.01
#define LONGEST_HOURLY_PERIOD ((int64_t)10 * GPUSTAT_DAY_SECONDS)

/* A table for a chart, with the query that it alone has. */
struct chart_table {
    struct gpustat_usage_table table;
    struct gpustat_query query;
};

static struct gpustat_usage_table *new_table(const struct gpustat_usage_table *table,
                                             struct gpustat_query query, enum gpustat_by by)
{
    struct chart_table *added = gpustat_alloc(table->pool, 1, sizeof *added);

    added->query = query;
    added->query.by = by;
    added->table = (struct gpustat_usage_table){
        .pool = table->pool, .query = &added->query, .usage_report = table->usage_report};
    return &added->table;
}

static void start_chart_tables(const struct gpustat_usage_table *table, int64_t now)
{
    struct gpustat_usage_report *usage_report = table->usage_report;
    struct gpustat_query query = *table->query;
    usage_report->chart_tables[GPUSTAT_TYPE_TABLE] = new_table(table, query, GPUSTAT_BY_TYPE);
    usage_report->chart_tables[GPUSTAT_SIZE_TABLE] = new_table(table, query, GPUSTAT_BY_SIZE);
    usage_report->chart_tables[GPUSTAT_USER_TABLE] = new_table(table, query, GPUSTAT_BY_USER);
    usage_report->chart_tables[GPUSTAT_ACCOUNT_TABLE] = new_table(table, query, GPUSTAT_BY_ACCOUNT);

    int64_t until = query.until ? gpustat_min(query.until, now + 1) : now + 1;
    int64_t length = until - query.since;
    usage_report->step_seconds =
        length <= LONGEST_HOURLY_PERIOD ? GPUSTAT_HOUR_SECONDS : GPUSTAT_DAY_SECONDS;
    if (length <= 0 || length >= query.since)
        return;

    /* A month compares with the month before, whatever its length. */
    struct gpustat_month month = {0};
    gpustat_find_month(&month, query.since);
    bool is_month = query.since == month.start && query.until == month.end;
    gpustat_find_month(&month, query.since - 1);

    query.until = query.since;
    query.since = is_month ? month.start : query.since - length;
    usage_report->chart_tables[GPUSTAT_EARLIER_TABLE] = new_table(table, query, GPUSTAT_BY_TYPE);
}

void gpustat_start_usage_report(struct gpustat_usage_table *table, bool with_page, int64_t now)
{
    struct gpustat_usage_report *usage_report = gpustat_alloc(table->pool, 1, sizeof *usage_report);
    table->usage_report = usage_report;

    const struct gpustat_site_types *described = table->query->site_types;
    for (size_t i = 0; described && i < described->count; i++)
        gpustat_usage_type_named(table, described->at[i].name);

    if (with_page && table->query->jobs.count == 0)
        start_chart_tables(table, now);
}

/* So that what stood idle has a row too. */
static void add_idle_rows(struct gpustat_usage_table *table)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_capacity *capacity = &table->usage_report->capacity;

    for (size_t i = 0; i < capacity->count; i++) {
        const struct gpustat_node_event *event = &capacity->events[i];
        int64_t start = gpustat_max(event->start, query->since);
        int64_t end = gpustat_min(event->end, query->until);
        if (event->is_down || event->is_vague || start >= end)
            continue;

        for (struct gpustat_month month = {.end = start}; month.end < end;) {
            gpustat_find_month(&month, month.end);
            gpustat_usage_row_named(
                table, event->cluster,
                (struct gpustat_usage_names){.type = event->type, .month = month.name});
        }
    }
}

void gpustat_finish_usage_report(struct gpustat_usage_table *table)
{
    struct gpustat_usage_report *usage_report = table->usage_report;

    if (table->query->by == GPUSTAT_BY_ACCOUNT)
        gpustat_sum_up_accounts(table, &usage_report->accounts);
    if (gpustat_has_own_capacity(table->query))
        add_idle_rows(table);

    if (usage_report->chart_tables[GPUSTAT_TYPE_TABLE])
        add_idle_rows(usage_report->chart_tables[GPUSTAT_TYPE_TABLE]);
}

int64_t gpustat_read_since(const struct gpustat_usage_table *table)
{
    const struct gpustat_usage_table *earlier =
        table->usage_report ? table->usage_report->chart_tables[GPUSTAT_EARLIER_TABLE] : NULL;

    return (earlier ? earlier : table)->query->since;
}

bool gpustat_needs_account_tree(const struct gpustat_usage_table *table)
{
    return table->usage_report &&
           ((table->query->by & GPUSTAT_BY_ACCOUNT) || table->query->accounts.count > 0);
}

bool gpustat_needs_capacity(const struct gpustat_usage_table *table)
{
    const struct gpustat_query *query = table->query;
    if (!table->usage_report || query->jobs.count)
        return false;

    return !(query->by & GPUSTAT_BY_JOB) || table->usage_report->chart_tables[GPUSTAT_TYPE_TABLE];
}

bool gpustat_needs_types(const struct gpustat_usage_table *table)
{
    const struct gpustat_query *query = table->query;
    if (!table->usage_report)
        return false;

    return (query->by & (GPUSTAT_BY_TYPE | GPUSTAT_BY_JOB)) || query->types.count ||
           table->usage_report->chart_tables[GPUSTAT_TYPE_TABLE] || gpustat_has_rates(table);
}

bool gpustat_has_rates(const struct gpustat_usage_table *table)
{
    const struct gpustat_site_types *described = table->query->site_types;

    for (size_t i = 0; described && i < described->count; i++)
        if (!isnan(described->at[i].rate))
            return true;
    return false;
}

struct gpustat_node_event gpustat_times_of(const struct gpustat_usage_table *table,
                                           const struct gpustat_usage_row *usage_row)
{
    const struct gpustat_query *query = table->query;
    struct gpustat_node_event part = {usage_row->cluster, usage_row->names.type,
                                      .start = query->since, .end = query->until};

    struct gpustat_month month;
    if (usage_row->names.month && gpustat_parse_month(usage_row->names.month, 0, &month)) {
        part.start = gpustat_max(part.start, month.start);
        part.end = gpustat_min(part.end, month.end);
    }
    return part;
}

struct gpustat_gpu_time gpustat_gpu_time_for(const struct gpustat_usage_table *table,
                                             const struct gpustat_usage_row *usage_row)
{
    const struct gpustat_capacity *capacity = &table->usage_report->capacity;
    struct gpustat_node_event part = gpustat_times_of(table, usage_row);

    /* Jobs from before the first event show that events were purged. */
    int64_t first_use = gpustat_max(table->usage_report->first_use, part.start);
    bool is_recorded =
        capacity->is_known && (!table->usage_report->first_use ||
                               first_use + GPUSTAT_HOUR_SECONDS >= capacity->recorded_since);

    /* More use than capacity shows that the nodes have changed their types. */
    struct gpustat_gpu_time supply = gpustat_gpu_time_of(capacity, part);
    bool is_of_types = part.type || table->query->types.count;
    bool is_in_doubt = is_of_types && supply.is_vague && supply.is_inferred;
    if (!is_recorded || is_in_doubt || supply.seconds <= 0 ||
        usage_row->seconds > supply.seconds * MOST_USE)
        supply.seconds = supply.down_seconds = NAN;

    if (part.start < capacity->outages_since)
        supply.down_seconds = NAN;
    return supply;
}

static bool is_wanted(const struct gpustat_list *wanted, const char *name, const char *model)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (strcasecmp(wanted->items[i], name) == 0 || strcasecmp(wanted->items[i], model) == 0)
            return true;
    return wanted->count == 0;
}

bool gpustat_is_unknown_type(const char *name)
{
    return gpustat_span_is(gpustat_span_of(name), GPUSTAT_UNKNOWN_TYPE);
}

static struct gpustat_usage_type describe_type(struct gpustat_pool *pool,
                                               const struct gpustat_query *query, const char *name)
{
    const struct gpustat_site_type *described = gpustat_find_site_type(query->site_types, name);
    const char *shown = gpustat_is_unknown_type(name) ? GPUSTAT_UNTYPED : name;
    const char *model = gpustat_model_at_site(pool, query, shown);

    return (struct gpustat_usage_type){
        .name = name,
        .row = query->by_model ? model : shown,
        .is_wanted = is_wanted(&query->types, shown, model),
        .rate = described ? described->rate : NAN,
        .card_mib = gpustat_find_gpu_memory(query->site_types, name, NULL).mib,
    };
}

struct gpustat_usage_type *gpustat_usage_type_named(struct gpustat_usage_table *table,
                                                    const char *name)
{
    struct gpustat_usage_report *usage_report = table->usage_report;
    const char *key[3] = {name ? name : GPUSTAT_UNTYPED};
    bool added = false;

    struct gpustat_usage_type *type =
        gpustat_group(table->pool, &usage_report->types, sizeof *type, key, &added);

    if (added)
        *type = describe_type(table->pool, table->query, gpustat_copy_of(table->pool, key[0]));
    return type;
}

void gpustat_add_node_event(struct gpustat_usage_table *table, struct gpustat_node_event event)
{
    const struct gpustat_usage_type *type = gpustat_usage_type_named(table, event.type);
    if (!type->is_wanted)
        event.gpus = 0;

    bool is_in_period = event.start < gpustat_min(event.end, table->query->until);
    if (!is_in_period || (event.gpus <= 0 && !event.is_vague))
        return;

    struct gpustat_capacity *capacity = &table->usage_report->capacity;
    struct gpustat_node_event *kept =
        GPUSTAT_APPEND(table->pool, capacity->events, capacity->count);

    *kept = event;
    kept->cluster = gpustat_copy_of(table->pool, event.cluster);
    kept->type = type->row;
}

bool gpustat_rests_on_inference(const struct gpustat_usage_table *table,
                                const struct gpustat_usage_row *usage_row)
{
    bool is_of_types = usage_row->names.type || table->query->types.count;
    if (usage_row->inferred_seconds > 0)
        return is_of_types || usage_row->job || gpustat_has_rates(table);

    return is_of_types && !usage_row->job && gpustat_gpu_time_for(table, usage_row).is_inferred;
}
