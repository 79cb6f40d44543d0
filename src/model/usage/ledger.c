#include "ledger.h"

#include "base/set.h"

#include <string.h>

static const char *keep(struct gpustat_pool *pool, const char *text)
{
    return text && *text ? gpustat_copy(pool, text, strlen(text)) : NULL;
}

/* Remembers the name, so that a filter that matches nothing can be told what there is. */
static bool passes(struct gpustat_pool *pool, const struct gpustat_list *filter,
                   struct gpustat_seen *seen, const char *name)
{
    if (filter->count && name && *name && !gpustat_map_get(&seen->map, gpustat_span_of(name))) {
        gpustat_list_add(pool, &seen->names, keep(pool, name));
        gpustat_map_put(pool, &seen->map, gpustat_span_of(name), seen);
    }

    if (filter->count && seen->wanted.count == 0)
        seen->wanted = gpustat_set_of(pool, filter);
    return gpustat_set_admits(&seen->wanted, name);
}

double gpustat_share_inside(const struct gpustat_query *query, const struct gpustat_run *run)
{
    if (!query->since && !query->until)
        return 1;
    int64_t until = query->until ? query->until : INT64_MAX;
    int64_t inside = gpustat_min(run->end, until) - gpustat_max(run->start, query->since);
    if (run->end <= run->start)
        return run->start >= query->since && run->start < until ? 1 : -1;
    return inside > 0 ? (double)inside / (double)(run->end - run->start) : -1;
}

static void note_cluster(struct gpustat_ledger *ledger, const char *cluster)
{
    /* The source may have listed its clusters beforehand. */
    if (ledger->cluster_set.count == 0)
        ledger->cluster_set = gpustat_set_of(ledger->pool, &ledger->clusters);
    if (cluster && gpustat_set_add(ledger->pool, &ledger->cluster_set, cluster))
        gpustat_list_add(ledger->pool, &ledger->clusters, cluster);
}

static struct gpustat_bill *bill_of(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    const char *const names[] = {[GPUSTAT_BY_DEFAULT] = run->user,
                                 [GPUSTAT_BY_USER] = run->user,
                                 [GPUSTAT_BY_ACCOUNT] = run->account,
                                 [GPUSTAT_BY_PARTITION] = run->partition,
                                 [GPUSTAT_BY_JOB] = run->job};
    const char *name = names[ledger->query->by];
    bool added = false;
    struct gpustat_bill *bill = gpustat_group(ledger->pool, &ledger->bills, sizeof *bill,
                                              (const char *[]){run->cluster, name, NULL}, &added);
    if (bill && added) {
        bill->cluster = keep(ledger->pool, run->cluster);
        bill->name = keep(ledger->pool, name);
        bill->user = keep(ledger->pool, run->user);
        note_cluster(ledger, bill->cluster);
    }
    return bill;
}

bool gpustat_ledger_wants(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    const struct gpustat_query *query = ledger->query;
    struct gpustat_pool *pool = ledger->pool;

    /* Every filter sees every run, so that each learns all the names that there are. */
    bool user = passes(pool, &query->users, &ledger->seen.users, run->user);
    bool account = passes(pool, &query->accounts, &ledger->seen.accounts, run->account);
    bool cluster =
        passes(pool, gpustat_cluster_filter(query), &ledger->seen.clusters, run->cluster);
    bool partition = passes(pool, &query->partitions, &ledger->seen.partitions, run->partition);

    return user && account && cluster && partition && run->gpus > 0 &&
           gpustat_share_inside(query, run) >= 0;
}

struct gpustat_open_time gpustat_ledger_charge(struct gpustat_ledger *ledger,
                                               const struct gpustat_run *run,
                                               struct gpustat_usage usage)
{
    /* A requeued job can list a node that it left. Surplus zeros go first. */
    int64_t busy = gpustat_min(usage.busy, run->gpus);
    int64_t zero = gpustat_min(usage.zero, run->gpus - busy);
    double seconds = (double)run->seconds * gpustat_share_inside(ledger->query, run);

    struct gpustat_bill *bills[] = {bill_of(ledger, run), &ledger->total};
    for (size_t i = 0; bills[0] && i < GPUSTAT_COUNT(bills); i++) {
        bills[i]->runs++;
        bills[i]->seconds += seconds * (double)run->gpus;
        bills[i]->zero_seconds += seconds * (double)zero;
        bills[i]->measured_seconds += seconds * (double)(zero + busy);
    }

    return (struct gpustat_open_time){bills[0], seconds * (double)(run->gpus - zero - busy)};
}

void gpustat_ledger_mark_zero(struct gpustat_ledger *ledger, struct gpustat_open_time time)
{
    struct gpustat_bill *bills[] = {time.bill, &ledger->total};
    for (size_t i = 0; i < GPUSTAT_COUNT(bills); i++) {
        bills[i]->zero_seconds += time.seconds;
        bills[i]->measured_seconds += time.seconds;
    }
}
