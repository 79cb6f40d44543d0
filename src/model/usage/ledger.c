/* Filters runs, and sums their GPU-seconds into a bill for each user, account, partition or job. */
#include "ledger.h"

#include "base/copy.h"
#include "base/set.h"

#include <string.h>

#define OUTSIDE (-1)

/* A copy that outlives the run; NULL for no text. */
static const char *keep(struct gpustat_pool *pool, const char *text)
{
    if (!text || !*text)
        return NULL;
    return gpustat_copy_of(pool, text);
}

/* So that a filter that matches nothing can be told what there is. */
static void remember_name(struct gpustat_pool *pool, struct gpustat_seen *seen, const char *name)
{
    if (!name || !*name || gpustat_set_has(&seen->map, name))
        return;

    gpustat_set_add(pool, &seen->map, name);
    gpustat_list_add(pool, &seen->names, keep(pool, name));
}

static bool passes(struct gpustat_pool *pool, const struct gpustat_list *filter,
                   struct gpustat_seen *seen, const char *name)
{
    if (filter->count == 0)
        return true;

    remember_name(pool, seen, name);

    if (seen->wanted.count == 0)
        seen->wanted = gpustat_set_of(pool, filter);
    return gpustat_set_admits(&seen->wanted, name);
}

double gpustat_share_inside(const struct gpustat_query *query, const struct gpustat_run *run)
{
    if (!query->since && !query->until)
        return 1;

    int64_t until = query->until ? query->until : INT64_MAX;

    /* A run that took no time is wholly where it started. */
    if (run->end <= run->start) {
        if (run->start < query->since || run->start >= until)
            return OUTSIDE;
        return 1;
    }

    int64_t inside = gpustat_min(run->end, until) - gpustat_max(run->start, query->since);
    if (inside <= 0)
        return OUTSIDE;
    return (double)inside / (double)(run->end - run->start);
}

bool gpustat_ledger_wants(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    const struct gpustat_query *query = ledger->query;
    const struct gpustat_list *clusters = gpustat_cluster_filter(query);
    struct gpustat_pool *pool = ledger->pool;

    /* Every filter sees every run, so that each learns all the names that there are. */
    bool user = passes(pool, &query->users, &ledger->seen.users, run->user);
    bool account = passes(pool, &query->accounts, &ledger->seen.accounts, run->account);
    bool cluster = passes(pool, clusters, &ledger->seen.clusters, run->cluster);
    bool partition = passes(pool, &query->partitions, &ledger->seen.partitions, run->partition);
    if (!user || !account || !cluster || !partition)
        return false;

    return run->gpus > 0 && gpustat_share_inside(query, run) >= 0;
}

static void note_cluster(struct gpustat_ledger *ledger, const char *cluster)
{
    /* The source may have listed its clusters beforehand. */
    if (ledger->cluster_set.count == 0)
        ledger->cluster_set = gpustat_set_of(ledger->pool, &ledger->clusters);

    if (cluster && gpustat_set_add(ledger->pool, &ledger->cluster_set, cluster))
        gpustat_list_add(ledger->pool, &ledger->clusters, cluster);
}

static const char *billed_name(const struct gpustat_run *run, enum gpustat_by by)
{
    switch (by) {
    case GPUSTAT_BY_ACCOUNT:
        return run->account;
    case GPUSTAT_BY_PARTITION:
        return run->partition;
    case GPUSTAT_BY_JOB:
        return run->job;
    default:
        return run->user;
    }
}

/* NULL when memory runs out. */
static struct gpustat_bill *bill_of(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    const char *name = billed_name(run, ledger->query->by);
    const char *key[3] = {run->cluster, name};
    bool added = false;
    struct gpustat_bill *bill =
        gpustat_group(ledger->pool, &ledger->bills, sizeof *bill, key, &added);
    if (!bill || !added)
        return bill;

    bill->cluster = keep(ledger->pool, run->cluster);
    bill->name = keep(ledger->pool, name);
    bill->user = keep(ledger->pool, run->user);
    note_cluster(ledger, bill->cluster);
    return bill;
}

static void add_charge(struct gpustat_bill *bill, const struct gpustat_bill *charge)
{
    bill->runs += charge->runs;
    bill->seconds += charge->seconds;
    bill->zero_seconds += charge->zero_seconds;
    bill->measured_seconds += charge->measured_seconds;
}

struct gpustat_open_time gpustat_ledger_charge(struct gpustat_ledger *ledger,
                                               const struct gpustat_run *run,
                                               struct gpustat_usage usage)
{
    /* A requeued job can list a node that it left. Surplus zeros go first. */
    int64_t busy = gpustat_min(usage.busy, run->gpus);
    int64_t zero = gpustat_min(usage.zero, run->gpus - busy);
    int64_t unknown = run->gpus - busy - zero;

    double seconds = (double)run->seconds * gpustat_share_inside(ledger->query, run);
    struct gpustat_bill charge = {
        .runs = 1,
        .seconds = seconds * (double)run->gpus,
        .zero_seconds = seconds * (double)zero,
        .measured_seconds = seconds * (double)(zero + busy),
    };

    struct gpustat_bill *bill = bill_of(ledger, run);
    if (bill) {
        add_charge(bill, &charge);
        add_charge(&ledger->total, &charge);
    }

    return (struct gpustat_open_time){.bill = bill, .seconds = seconds * (double)unknown};
}

void gpustat_ledger_mark_zero(struct gpustat_ledger *ledger, struct gpustat_open_time time)
{
    struct gpustat_bill charge = {.zero_seconds = time.seconds, .measured_seconds = time.seconds};

    add_charge(time.bill, &charge);
    add_charge(&ledger->total, &charge);
}
