/* Shares out a run's GPU time among the bills: by its owner, or by its types and its months. */
#include "run.h"
#include "usage_report.h"
#include "usage_table.h"
#include "util/pool.h"

#include <math.h>

/* A run, or its GPUs of one type, on the way into one ledger. */
struct entry {
    struct gpustat_ledger *ledger;
    const struct gpustat_run *run;
    const struct gpustat_usage *usage;
    struct gpustat_bill charge; /* for each of `seconds` */
    double seconds;
    int64_t start, end; /* within the period */
    const char *type;
};

static bool is_earlier(const struct gpustat_ledger *ledger)
{
    return ledger->study && ledger == ledger->study->sheets[GPUSTAT_EARLIER_SHEET];
}

static void observe(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    struct gpustat_study *study = ledger->study;
    if (run->start > 0 && (!study->first_end || run->end < study->first_end))
        study->first_end = run->end;

    /* Advice and --type can name any type that the site has had. */
    const struct gpustat_gpu_mix *types = &gpustat_details_of(run)->types;
    bool names_types = ledger->query->by == GPUSTAT_BY_JOB || ledger->query->types.count;
    for (size_t i = 0; names_types && i < types->count; i++)
        gpustat_study_type(ledger, types->at[i].type);
}

bool gpustat_ledger_wants(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    if (ledger->study)
        observe(ledger, run);
    if (!gpustat_passes_filters(ledger, run) || run->gpus <= 0)
        return false;

    const struct gpustat_ledger *earlier =
        ledger->study ? ledger->study->sheets[GPUSTAT_EARLIER_SHEET] : NULL;
    return gpustat_share_inside(ledger->query, run) >= 0 ||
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

static const char *billed_name(const struct entry *entry)
{
    const struct gpustat_run *run = entry->run;

    switch (entry->ledger->query->by) {
    case GPUSTAT_BY_ACCOUNT:
        return run->account;
    case GPUSTAT_BY_PARTITION:
        return run->partition;
    case GPUSTAT_BY_TYPE:
        return entry->type;
    case GPUSTAT_BY_SIZE:
        return run->is_rollup ? NULL : size_of(run->gpus);
    default:
        return run->user;
    }
}

/* A run counts once on a bill, however many of its types or months go there. */
static void post(const struct entry *entry, struct gpustat_bill *bill, double seconds,
                 bool holds_start)
{
    struct gpustat_ledger *ledger = entry->ledger;
    const struct gpustat_run *run = entry->run;

    gpustat_add_time(bill, &entry->charge, seconds);
    if (bill->last_run == ledger->runs_charged || run->is_rollup)
        return;

    bill->last_run = ledger->runs_charged;
    bill->runs++;

    bool has_wait = run->eligible > 0 && run->start >= run->eligible;
    if (ledger->study && has_wait && holds_start && run->start >= ledger->query->since)
        gpustat_add_wait(ledger->pool, bill,
                         (struct gpustat_wait_bin){run->start - run->eligible, 1});
}

static void post_by_month(const struct entry *entry)
{
    struct gpustat_month *month = &entry->ledger->study->month;
    int64_t at = entry->start;

    do {
        gpustat_find_month(month, at);
        struct gpustat_bill *bill =
            gpustat_bill_named(entry->ledger, entry->run->cluster, at > 0 ? month->name : NULL);
        if (!bill)
            return;

        double share = 1;
        if (entry->end > entry->start)
            share = (double)(gpustat_min(entry->end, month->end) - at) /
                    (double)(entry->end - entry->start);
        post(entry, bill, entry->seconds * share, at == entry->start);
        at = month->end;
    } while (at < entry->end);
}

static void post_by_name(const struct entry *entry)
{
    struct gpustat_ledger *ledger = entry->ledger;
    const struct gpustat_run *run = entry->run;
    bool is_by_job = ledger->query->by == GPUSTAT_BY_JOB;
    struct gpustat_bill *bill = is_by_job
                                    ? gpustat_bill_of_job(ledger, run)
                                    : gpustat_bill_named(ledger, run->cluster, billed_name(entry));
    if (!bill)
        return;

    bool is_new_run = bill->last_run != ledger->runs_charged;
    if (bill->runs == 0 && is_by_job)
        bill->user = gpustat_copy_if_any(ledger->pool, run->user);
    post(entry, bill, entry->seconds, true);

    if (is_by_job && is_new_run)
        gpustat_note_job(ledger->pool, bill, run, entry->usage);
    if (bill->job && entry->type)
        gpustat_list_add_once(ledger->pool, &bill->job->types, entry->type);
}

static void enter(const struct entry *entry)
{
    post(entry, &entry->ledger->total, entry->seconds, true);

    if (entry->ledger->query->by == GPUSTAT_BY_MONTH)
        post_by_month(entry);
    else
        post_by_name(entry);
}

static void note_use(const struct entry *entry)
{
    struct gpustat_ledger *ledger = entry->ledger;
    struct gpustat_study *study = ledger->study;
    if (entry->start <= 0 || is_earlier(ledger))
        return;

    if (!study->first_use || entry->start < study->first_use)
        study->first_use = entry->start;
    study->last_use = gpustat_max(study->last_use, entry->end);

    struct gpustat_spell use = {entry->run->cluster, entry->type, .start = entry->start,
                                .end = entry->end};
    if (ledger == study->sheets[GPUSTAT_TYPE_SHEET])
        gpustat_add_to_timeline(ledger, use, entry->charge.seconds * entry->seconds);
}

/* Readings are not tied to types, so each type gets its share of them. */
static void enter_type(struct entry entry, struct gpustat_typed_gpus part)
{
    if (part.gpus <= 0)
        return;
    struct gpustat_studied_type *type = gpustat_study_type(entry.ledger, part.type);
    entry.ledger->study->has_unknown_types |=
        !is_earlier(entry.ledger) && gpustat_is_unknown_type(part.type);
    if (!type->is_wanted)
        return;

    type->was_used |= !is_earlier(entry.ledger);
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

static void charge_one(struct gpustat_ledger *ledger, struct entry entry)
{
    const struct gpustat_query *query = ledger->query;
    const struct gpustat_run *run = entry.run;
    double share = gpustat_share_inside(query, run);
    if (share < 0)
        return;

    ledger->runs_charged++;
    entry.ledger = ledger;
    entry.seconds = (double)run->seconds * share;
    entry.start = gpustat_max(run->start, query->since);
    entry.end = query->until ? gpustat_min(run->end, query->until) : run->end;
    if (!ledger->study) {
        enter(&entry);
        return;
    }

    const struct gpustat_gpu_mix *types = &gpustat_details_of(run)->types;
    for (size_t i = 0; i < types->count; i++)
        enter_type(entry, types->at[i]);
    enter_type(entry,
               (struct gpustat_typed_gpus){.gpus = run->gpus - gpustat_gpus_in(types, NULL)});
}

void gpustat_ledger_charge(struct gpustat_ledger *ledger, const struct gpustat_run *run,
                           const struct gpustat_usage *usage)
{
    struct entry entry = {
        .run = run,
        .usage = usage,
        .charge = gpustat_charge_per_second(run, usage),
    };

    const struct gpustat_peaks *peaks = &gpustat_details_of(run)->peaks;
    ledger->runs_at_zero += !usage && peaks->has_util && peaks->util_pct == 0;

    charge_one(ledger, entry);
    for (size_t i = 0; ledger->study && i < GPUSTAT_SHEET_COUNT; i++)
        if (ledger->study->sheets[i])
            charge_one(ledger->study->sheets[i], entry);
}

static void restart(struct gpustat_ledger *ledger, struct gpustat_purge purge)
{
    ledger->purge = purge;
    if (!purge.has_rollups)
        return;

    ledger->bills = (struct gpustat_groups){0};
    ledger->total = (struct gpustat_bill){0};
    ledger->damaged = ledger->runs_at_zero = 0;
}

void gpustat_note_purge(struct gpustat_ledger *ledger, struct gpustat_purge purge)
{
    struct gpustat_study *study = ledger->study;

    restart(ledger, purge);
    for (size_t i = 0; study && i < GPUSTAT_SHEET_COUNT; i++)
        if (study->sheets[i])
            restart(study->sheets[i], purge);

    if (study && purge.has_rollups)
        study->timelines = (struct gpustat_groups){0};
}

bool gpustat_lacks_hours(const struct gpustat_ledger *ledger, const struct gpustat_bill *bill)
{
    const struct gpustat_purge *purge = &ledger->purge;
    int64_t until = gpustat_max(purge->rollups_until, purge->has_rollups ? 0 : purge->jobs_until);

    return !bill->job && gpustat_times_of(ledger, bill).start < until;
}
