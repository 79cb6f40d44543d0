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

static struct gpustat_usage measure(struct gpustat_ledger *ledger, const struct gpustat_run *run,
                                    bool *has_summary)
{
    struct gpustat_usage usage;
    enum gpustat_summary_kind kind = gpustat_read_jobstats(&ledger->jobstats, run->comment, &usage);
    *has_summary = kind != GPUSTAT_NO_SUMMARY;
    if (kind == GPUSTAT_NO_SUMMARY)
        usage = run->fallback;
    if (kind == GPUSTAT_SUMMARY_DAMAGED && ledger->damaged++ == 0)
        ledger->first_damaged = gpustat_print(ledger->pool, "%s", run->job);
    /* A requeued job can list a node that it left. Surplus zeros go first. */
    usage.busy = gpustat_min(usage.busy, run->gpus);
    usage.zero = gpustat_min(usage.zero, run->gpus - usage.busy);
    return usage;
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

struct gpustat_open_time gpustat_ledger_enter(struct gpustat_ledger *ledger,
                                              const struct gpustat_run *run)
{
    const struct gpustat_query *query = ledger->query;
    bool user = passes(ledger->pool, &query->users, &ledger->seen.users, run->user);
    bool account = passes(ledger->pool, &query->accounts, &ledger->seen.accounts, run->account);
    bool cluster =
        passes(ledger->pool, gpustat_cluster_filter(query), &ledger->seen.clusters, run->cluster);
    bool partition =
        passes(ledger->pool, &query->partitions, &ledger->seen.partitions, run->partition);
    double share = gpustat_share_inside(query, run);
    if (!user || !account || !cluster || !partition || run->gpus <= 0 || share < 0)
        return (struct gpustat_open_time){0};

    bool has_summary = false;
    struct gpustat_usage usage = measure(ledger, run, &has_summary);
    struct gpustat_bill *bills[] = {bill_of(ledger, run), &ledger->total};
    double seconds = (double)run->seconds * share;
    for (size_t i = 0; bills[0] && i < GPUSTAT_COUNT(bills); i++) {
        bills[i]->runs++;
        bills[i]->seconds += seconds * (double)run->gpus;
        bills[i]->zero_seconds += seconds * (double)usage.zero;
        bills[i]->measured_seconds += seconds * (double)(usage.zero + usage.busy);
    }

    double unknown = seconds * (double)(run->gpus - usage.zero - usage.busy);
    return (struct gpustat_open_time){has_summary ? NULL : bills[0], unknown};
}

void gpustat_ledger_add(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    gpustat_ledger_enter(ledger, run);
}

void gpustat_ledger_mark_zero(struct gpustat_ledger *ledger, struct gpustat_open_time time)
{
    struct gpustat_bill *bills[] = {time.bill, &ledger->total};
    for (size_t i = 0; i < GPUSTAT_COUNT(bills); i++) {
        bills[i]->zero_seconds += time.seconds;
        bills[i]->measured_seconds += time.seconds;
    }
}

void gpustat_ledger_release(struct gpustat_ledger *ledger)
{
    gpustat_jobstats_release(&ledger->jobstats);
}
