#include "cluster/gpu_model.h"
#include "cluster/gpu_nodes.h"
#include "usage_report.h"
#include "usage_table.h"
#include "util/pool.h"
#include "util/units.h"

#include <math.h>
#include <strings.h>

/* Of the capacity. A job and an event are stamped at different moments. */
#define MOST_USE 1.01
#define LONGEST_HOURLY_PERIOD ((int64_t)10 * GPUSTAT_DAY_SECONDS)

/* A sheet, with the query that it alone has. */
struct sheet {
    struct gpustat_ledger ledger;
    struct gpustat_query query;
};

static struct gpustat_ledger *new_sheet(const struct gpustat_ledger *ledger,
                                        struct gpustat_query query, enum gpustat_by by)
{
    struct sheet *sheet = gpustat_alloc(ledger->pool, 1, sizeof *sheet);
    if (!sheet)
        return NULL;

    sheet->query = query;
    sheet->query.by = by;
    sheet->ledger = (struct gpustat_ledger){
        .pool = ledger->pool, .query = &sheet->query, .study = ledger->study};
    return &sheet->ledger;
}

static void start_sheets(const struct gpustat_ledger *ledger, int64_t now)
{
    struct gpustat_study *study = ledger->study;
    struct gpustat_query query = *ledger->query;
    study->sheets[GPUSTAT_TYPE_SHEET] = new_sheet(ledger, query, GPUSTAT_BY_TYPE);
    study->sheets[GPUSTAT_SIZE_SHEET] = new_sheet(ledger, query, GPUSTAT_BY_SIZE);
    study->sheets[GPUSTAT_ACCOUNT_SHEET] = new_sheet(ledger, query, GPUSTAT_BY_ACCOUNT);

    int64_t until = query.until ? gpustat_min(query.until, now + 1) : now + 1;
    int64_t length = until - query.since;
    study->step_seconds =
        length <= LONGEST_HOURLY_PERIOD ? GPUSTAT_HOUR_SECONDS : GPUSTAT_DAY_SECONDS;
    if (length <= 0 || length >= query.since)
        return;

    query.until = query.since;
    query.since -= length;
    study->sheets[GPUSTAT_EARLIER_SHEET] = new_sheet(ledger, query, GPUSTAT_BY_TYPE);
}

void gpustat_start_study(struct gpustat_ledger *ledger, bool with_page, int64_t now)
{
    struct gpustat_study *study = gpustat_alloc(ledger->pool, 1, sizeof *study);
    ledger->study = study;
    if (!study)
        return;

    const struct gpustat_site_types *described = ledger->query->site_types;
    for (size_t i = 0; described && i < described->count; i++)
        gpustat_study_type(ledger, described->at[i].name);

    if (with_page && ledger->query->jobs.count == 0)
        start_sheets(ledger, now);
}

/* So that what stood idle has a row too. */
static void add_idle_rows(struct gpustat_ledger *ledger)
{
    const struct gpustat_query *query = ledger->query;
    const struct gpustat_capacity *capacity = &ledger->study->capacity;

    for (size_t i = 0; i < capacity->count && !ledger->pool->failed; i++) {
        const struct gpustat_spell *spell = &capacity->spells[i];
        int64_t start = gpustat_max(spell->start, query->since);
        int64_t end = gpustat_min(spell->end, query->until);
        if (spell->is_down || spell->is_vague || start >= end)
            continue;

        if (query->by == GPUSTAT_BY_TYPE)
            gpustat_bill_named(ledger, spell->cluster, spell->type);
        for (struct gpustat_month month = {.end = start};
             query->by == GPUSTAT_BY_MONTH && month.end < end;) {
            gpustat_find_month(&month, month.end);
            gpustat_bill_named(ledger, spell->cluster, month.name);
        }
    }
}

void gpustat_finish_study(struct gpustat_ledger *ledger)
{
    struct gpustat_study *study = ledger->study;

    if (ledger->query->by == GPUSTAT_BY_ACCOUNT)
        gpustat_sum_up_accounts(ledger, &study->accounts);
    add_idle_rows(ledger);

    if (study->sheets[GPUSTAT_TYPE_SHEET])
        add_idle_rows(study->sheets[GPUSTAT_TYPE_SHEET]);
}

int64_t gpustat_read_since(const struct gpustat_ledger *ledger)
{
    const struct gpustat_ledger *earlier =
        ledger->study ? ledger->study->sheets[GPUSTAT_EARLIER_SHEET] : NULL;

    return (earlier ? earlier : ledger)->query->since;
}

bool gpustat_needs_account_tree(const struct gpustat_ledger *ledger)
{
    return ledger->study &&
           (ledger->query->by == GPUSTAT_BY_ACCOUNT || ledger->query->accounts.count > 0);
}

bool gpustat_needs_capacity(const struct gpustat_ledger *ledger)
{
    const struct gpustat_query *query = ledger->query;
    if (!ledger->study || query->jobs.count)
        return false;

    return query->by != GPUSTAT_BY_JOB || ledger->study->sheets[GPUSTAT_TYPE_SHEET];
}

bool gpustat_needs_types(const struct gpustat_ledger *ledger)
{
    const struct gpustat_query *query = ledger->query;
    if (!ledger->study)
        return false;

    return query->by == GPUSTAT_BY_TYPE || query->by == GPUSTAT_BY_JOB || query->types.count ||
           ledger->study->sheets[GPUSTAT_TYPE_SHEET] || gpustat_has_rates(ledger);
}

bool gpustat_has_rates(const struct gpustat_ledger *ledger)
{
    const struct gpustat_site_types *described = ledger->query->site_types;

    for (size_t i = 0; described && i < described->count; i++)
        if (!isnan(described->at[i].rate))
            return true;
    return false;
}

struct gpustat_spell gpustat_times_of(const struct gpustat_ledger *ledger,
                                      const struct gpustat_bill *bill)
{
    const struct gpustat_query *query = ledger->query;
    struct gpustat_spell part = {bill->cluster, .start = query->since, .end = query->until};

    if (bill->name && query->by == GPUSTAT_BY_TYPE)
        part.type = bill->name;
    if (bill->name && query->by == GPUSTAT_BY_MONTH) {
        struct gpustat_month month = gpustat_month_named(bill->name);
        part.start = gpustat_max(part.start, month.start);
        part.end = gpustat_min(part.end, month.end);
    }
    return part;
}

struct gpustat_supply gpustat_supply_for(const struct gpustat_ledger *ledger,
                                         const struct gpustat_bill *bill)
{
    const struct gpustat_capacity *capacity = &ledger->study->capacity;
    struct gpustat_spell part = gpustat_times_of(ledger, bill);

    /* Jobs from before the first event show that events were purged. */
    int64_t first_use = gpustat_max(ledger->study->first_use, part.start);
    bool is_recorded =
        capacity->is_known &&
        (!ledger->study->first_use || first_use + GPUSTAT_HOUR_SECONDS >= capacity->recorded_since);

    /* More use than capacity shows that the nodes have changed their types. */
    struct gpustat_supply supply = gpustat_supply_of(capacity, part);
    bool is_of_types = part.type || ledger->query->types.count;
    bool is_in_doubt = is_of_types && supply.is_vague && supply.is_inferred;
    if (!is_recorded || is_in_doubt || supply.seconds <= 0 ||
        bill->seconds > supply.seconds * MOST_USE)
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

static struct gpustat_studied_type
describe_type(struct gpustat_pool *pool, const struct gpustat_query *query, const char *name)
{
    const struct gpustat_site_type *described = gpustat_find_site_type(query->site_types, name);
    const char *shown = gpustat_is_unknown_type(name) ? GPUSTAT_UNTYPED : name;
    const char *model = gpustat_model_at_site(pool, query, shown);

    return (struct gpustat_studied_type){
        .name = name,
        .row = query->by_model ? model : shown,
        .is_wanted = is_wanted(&query->types, shown, model),
        .rate = described ? described->rate : NAN,
        .card_mib = gpustat_find_gpu_memory(query->site_types, name, NULL).mib,
    };
}

struct gpustat_studied_type *gpustat_study_type(struct gpustat_ledger *ledger, const char *name)
{
    struct gpustat_study *study = ledger->study;
    const char *key[3] = {name ? name : GPUSTAT_UNTYPED};
    bool added = false;

    struct gpustat_studied_type *type =
        gpustat_group(ledger->pool, &study->types, sizeof *type, key, &added);
    if (!type)
        return &study->no_type;

    if (added)
        *type = describe_type(ledger->pool, ledger->query, gpustat_copy_of(ledger->pool, key[0]));
    return type;
}

void gpustat_add_spell(struct gpustat_ledger *ledger, struct gpustat_spell spell)
{
    const struct gpustat_studied_type *type = gpustat_study_type(ledger, spell.type);
    if (!type->is_wanted)
        spell.gpus = 0;

    bool is_in_period = spell.start < gpustat_min(spell.end, ledger->query->until);
    if (!is_in_period || (spell.gpus <= 0 && !spell.is_vague))
        return;

    struct gpustat_capacity *capacity = &ledger->study->capacity;
    struct gpustat_spell *kept = GPUSTAT_APPEND(ledger->pool, capacity->spells, capacity->count);
    if (!kept)
        return;

    *kept = spell;
    kept->cluster = gpustat_copy_of(ledger->pool, spell.cluster);
    kept->type = type->row;
}

bool gpustat_rests_on_inference(const struct gpustat_ledger *ledger,
                                const struct gpustat_bill *bill)
{
    bool is_of_types = gpustat_times_of(ledger, bill).type || ledger->query->types.count;
    if (bill->inferred_seconds > 0)
        return is_of_types || bill->job || gpustat_has_rates(ledger);

    return is_of_types && !bill->job && gpustat_supply_for(ledger, bill).is_inferred;
}
