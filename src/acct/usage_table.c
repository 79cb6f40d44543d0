/* Shares out a run's GPU time among the rows: by its owner, or by its types and its months. */
#include "usage_table.h"

#include "run.h"
#include "usage_report.h"
#include "util/pool.h"

#include <math.h>

static void charge_summary(struct gpustat_usage_row *charge, int64_t gpus,
                           const struct gpustat_gpu_util *usage)
{
    /* A requeued job can list a node that it left. Surplus zeros go first. */
    int64_t busy = gpustat_min(usage->busy, gpus);
    int64_t zero = gpustat_min(usage->zero, gpus - busy);
    int64_t low = gpustat_max(0, usage->low - (usage->busy - busy));

    charge->zero_seconds = (double)zero;
    charge->low_seconds = (double)(zero + low);
    charge->measured_seconds = (double)(zero + busy);
    charge->mean_seconds = charge->measured_seconds;
    if (busy)
        charge->percent_seconds = usage->percent_sum * (double)busy / (double)usage->busy;
}

static void charge_outcome(struct gpustat_usage_row *charge, const char *state)
{
    struct gpustat_span word = gpustat_span_of(state);

    if (gpustat_commas_have("FAILED,NODE_FAIL,OUT_OF_MEMORY,BOOT_FAIL", word))
        charge->failed_seconds = charge->seconds;
    else if (gpustat_commas_have("TIMEOUT,DEADLINE", word))
        charge->timeout_seconds = charge->seconds;
    else if (gpustat_span_is(word, "PREEMPTED"))
        charge->preempted_seconds = charge->seconds;
}

/* What one second of the run adds to a row. `usage` is NULL where it has no Jobstats summary. */
static struct gpustat_usage_row charge_per_second(const struct gpustat_run *run,
                                                  const struct gpustat_gpu_util *usage)
{
    struct gpustat_usage_row charge = {.seconds = (double)run->gpus};
    const char *state = gpustat_details_of(run)->state;

    if (usage)
        charge_summary(&charge, run->gpus, usage);
    else if (gpustat_details_of(run)->peaks.util_pct > 0)
        charge.measured_seconds = charge.seconds;

    if (run->is_rollup)
        charge.purged_seconds = charge.seconds;
    if (state)
        charge_outcome(&charge, state);
    return charge;
}

/* A run, or its GPUs of one type, on the way into one usage table. */
struct entry {
    struct gpustat_usage_table *table;
    const struct gpustat_run *run;
    const struct gpustat_gpu_util *usage;
    struct gpustat_usage_row charge; /* for each of `seconds` */
    double seconds;
    int64_t start, end; /* within the period */
    const char *type;
};

static bool is_earlier(const struct gpustat_usage_table *table)
{
    return table->usage_report && table == table->usage_report->chart_tables[GPUSTAT_EARLIER_TABLE];
}

static void observe(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    struct gpustat_usage_report *usage_report = table->usage_report;
    if (run->start > 0 && (!usage_report->first_end || run->end < usage_report->first_end))
        usage_report->first_end = run->end;

    /* Advice and --type can name any type that the site has had. */
    const struct gpustat_gpu_mix *types = &gpustat_details_of(run)->types;
    bool names_types = (table->query->by & GPUSTAT_BY_JOB) || table->query->types.count;
    for (size_t i = 0; names_types && i < types->count; i++)
        gpustat_usage_type_named(table, types->at[i].type);
}

bool gpustat_wants_run(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    if (table->usage_report)
        observe(table, run);
    if (!gpustat_passes_filters(table, run) || run->gpus <= 0)
        return false;

    const struct gpustat_usage_table *earlier =
        table->usage_report ? table->usage_report->chart_tables[GPUSTAT_EARLIER_TABLE] : NULL;
    return gpustat_share_inside(table->query, run) >= 0 ||
           (earlier && gpustat_share_inside(earlier->query, run) >= 0);
}

static const char *size_of(int64_t gpus)
{
    static const char *const sizes[] = {"1", "2", "3-4", "5-8", "9-16", "17-32", "33-64", "65+"};
    size_t size = 0;

    while (size + 1 < GPUSTAT_COUNT(sizes) && gpus > (int64_t)1 << size)
        size++;
    return sizes[size];
}

/* A run counts once in a row, however many of its types or months go there. */
static void post(const struct entry *entry, struct gpustat_usage_row *usage_row, double seconds,
                 bool holds_start)
{
    struct gpustat_usage_table *table = entry->table;
    const struct gpustat_run *run = entry->run;

    gpustat_add_time(usage_row, &entry->charge, seconds);
    if (usage_row->last_run == table->runs_charged || run->is_rollup)
        return;

    usage_row->last_run = table->runs_charged;
    usage_row->runs++;

    bool has_wait = run->eligible > 0 && run->start >= run->eligible;
    if (table->usage_report && has_wait && holds_start && run->start >= table->query->since)
        gpustat_add_wait(table->pool, usage_row,
                         (struct gpustat_wait_bin){run->start - run->eligible, 1});
}

/* `month` is NULL unless the table goes by months, and the run has times. */
static void post_to_row(const struct entry *entry, const char *month, double share,
                        bool holds_start)
{
    struct gpustat_usage_table *table = entry->table;
    const struct gpustat_run *run = entry->run;
    struct gpustat_usage_row *usage_row = gpustat_usage_row_named(
        table, run->cluster,
        (struct gpustat_usage_names){run->job, run->user, run->account, run->partition, month,
                                     run->is_rollup ? NULL : size_of(run->gpus), entry->type});

    bool is_new_run = usage_row->last_run != table->runs_charged;
    post(entry, usage_row, entry->seconds * share, holds_start);

    if ((table->query->by & GPUSTAT_BY_JOB) && is_new_run)
        gpustat_note_job(table->pool, usage_row, run, entry->usage);
    if (usage_row->job && entry->type)
        gpustat_list_add_once(table->pool, &usage_row->job->types, entry->type);
}

static void post_by_month(const struct entry *entry)
{
    struct gpustat_month *month = &entry->table->usage_report->month;
    int64_t at = entry->start;

    do {
        gpustat_find_month(month, at);

        double share = 1;
        if (entry->end > entry->start)
            share = (double)(gpustat_min(entry->end, month->end) - at) /
                    (double)(entry->end - entry->start);
        post_to_row(entry, at > 0 ? month->name : NULL, share, at == entry->start);
        at = month->end;
    } while (at < entry->end);
}

static void enter(const struct entry *entry)
{
    post(entry, &entry->table->total, entry->seconds, true);

    if (entry->table->shelving)
        return;
    if (entry->table->query->by & GPUSTAT_BY_MONTH)
        post_by_month(entry);
    else
        post_to_row(entry, NULL, 1, true);
}

static void note_use(const struct entry *entry)
{
    struct gpustat_usage_table *table = entry->table;
    struct gpustat_usage_report *usage_report = table->usage_report;
    if (entry->start <= 0 || is_earlier(table))
        return;

    if (!usage_report->first_use || entry->start < usage_report->first_use)
        usage_report->first_use = entry->start;
    usage_report->last_use = gpustat_max(usage_report->last_use, entry->end);

    struct gpustat_node_event use = {entry->run->cluster, entry->type, .start = entry->start,
                                     .end = entry->end};
    if (table == usage_report->chart_tables[GPUSTAT_TYPE_TABLE])
        gpustat_add_to_timeline(table, use, entry->charge.seconds * entry->seconds);
}

/* Readings are not tied to types, so each type gets its share of them. */
static void enter_type(struct entry entry, struct gpustat_typed_gpus part)
{
    if (part.gpus <= 0)
        return;
    struct gpustat_usage_type *type = gpustat_usage_type_named(entry.table, part.type);
    entry.table->usage_report->has_unknown_types |=
        !is_earlier(entry.table) && gpustat_is_unknown_type(part.type);
    if (!type->is_wanted)
        return;

    type->was_used |= !is_earlier(entry.table);
    entry.type = type->row;
    entry.seconds *= (double)part.gpus / (double)entry.run->gpus;
    if (part.is_inferred)
        entry.charge.inferred_seconds = entry.charge.seconds;
    if (isnan(type->rate))
        entry.charge.unpriced_seconds = entry.charge.seconds;
    else
        entry.charge.cost = entry.charge.seconds * type->rate / 3600;

    enter(&entry);
    note_use(&entry);
}

static void charge_one(struct gpustat_usage_table *table, struct entry entry)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_run *run = entry.run;
    double share = gpustat_share_inside(query, run);
    if (share < 0)
        return;

    table->runs_charged++;
    entry.table = table;
    entry.seconds = (double)run->seconds * share;
    entry.start = gpustat_max(run->start, query->since);
    entry.end = query->until ? gpustat_min(run->end, query->until) : run->end;
    if (!table->usage_report) {
        enter(&entry);
        return;
    }

    const struct gpustat_gpu_mix *types = &gpustat_details_of(run)->types;
    for (size_t i = 0; i < types->count; i++)
        enter_type(entry, types->at[i]);
    enter_type(entry,
               (struct gpustat_typed_gpus){.gpus = run->gpus - gpustat_gpus_in(types, NULL)});
}

static struct entry entry_for(const struct gpustat_run *run, const struct gpustat_gpu_util *usage)
{
    return (struct entry){.run = run, .usage = usage, .charge = charge_per_second(run, usage)};
}

void gpustat_charge_rows(struct gpustat_usage_table *table, const struct gpustat_run *run,
                         const struct gpustat_gpu_util *usage)
{
    charge_one(table, entry_for(run, usage));
}

void gpustat_charge_run(struct gpustat_usage_table *table, const struct gpustat_run *run,
                        const struct gpustat_gpu_util *usage)
{
    struct entry entry = entry_for(run, usage);

    const struct gpustat_peaks *peaks = &gpustat_details_of(run)->peaks;
    table->runs_at_zero += !usage && peaks->has_util && peaks->util_pct == 0;

    int64_t runs_before = table->total.runs;
    charge_one(table, entry);
    if (table->shelving && table->total.runs > runs_before)
        table->shelving->shelve(table, run, usage);

    for (size_t i = 0; table->usage_report && i < GPUSTAT_TABLE_COUNT; i++)
        if (table->usage_report->chart_tables[i])
            charge_one(table->usage_report->chart_tables[i], entry);
}

static void restart(struct gpustat_usage_table *table, struct gpustat_purge purge)
{
    table->purge = purge;
    if (!purge.has_rollups)
        return;

    table->usage_rows = (struct gpustat_groups){0};
    table->total = (struct gpustat_usage_row){0};
    table->damaged = table->runs_at_zero = 0;
}

void gpustat_note_purge(struct gpustat_usage_table *table, struct gpustat_purge purge)
{
    struct gpustat_usage_report *usage_report = table->usage_report;

    restart(table, purge);
    for (size_t i = 0; usage_report && i < GPUSTAT_TABLE_COUNT; i++)
        if (usage_report->chart_tables[i])
            restart(usage_report->chart_tables[i], purge);

    if (usage_report && purge.has_rollups)
        usage_report->timelines = (struct gpustat_groups){0};
}

bool gpustat_lacks_hours(const struct gpustat_usage_table *table,
                         const struct gpustat_usage_row *usage_row)
{
    const struct gpustat_purge *purge = &table->purge;
    int64_t until = gpustat_max(purge->rollups_until, purge->has_rollups ? 0 : purge->jobs_until);

    return !usage_row->job && gpustat_times_of(table, usage_row).start < until;
}
