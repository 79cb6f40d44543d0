#include "usage_table.h"
#include "util/map.h"
#include "util/pool.h"

#include <math.h>

static void note_cluster(struct gpustat_ledger *ledger, const char *cluster)
{
    /* The source may have listed its clusters beforehand. */
    if (ledger->cluster_set.count == 0)
        ledger->cluster_set = gpustat_set_of(ledger->pool, &ledger->clusters);

    if (cluster && gpustat_set_add(ledger->pool, &ledger->cluster_set, cluster))
        gpustat_list_add(ledger->pool, &ledger->clusters, cluster);
}

static struct gpustat_bill *find_bill(struct gpustat_ledger *ledger, const char *cluster,
                                      const char *name, const char *owner)
{
    const char *key[3] = {cluster, name, owner};
    bool added = false;
    struct gpustat_bill *bill =
        gpustat_group(ledger->pool, &ledger->bills, sizeof *bill, key, &added);
    if (!bill || !added)
        return bill;

    bill->cluster = gpustat_copy_if_any(ledger->pool, cluster);
    bill->name = gpustat_copy_if_any(ledger->pool, name);
    note_cluster(ledger, bill->cluster);
    return bill;
}

struct gpustat_bill *gpustat_bill_named(struct gpustat_ledger *ledger, const char *cluster,
                                        const char *name)
{
    return find_bill(ledger, cluster, name, NULL);
}

struct gpustat_bill *gpustat_bill_of_job(struct gpustat_ledger *ledger,
                                         const struct gpustat_run *run)
{
    return find_bill(ledger, run->cluster, run->job, run->user);
}

void gpustat_add_time(struct gpustat_bill *bill, const struct gpustat_bill *other, double times)
{
    bill->seconds += other->seconds * times;
    bill->zero_seconds += other->zero_seconds * times;
    bill->measured_seconds += other->measured_seconds * times;
    bill->low_seconds += other->low_seconds * times;
    bill->mean_seconds += other->mean_seconds * times;
    bill->percent_seconds += other->percent_seconds * times;
    bill->failed_seconds += other->failed_seconds * times;
    bill->timeout_seconds += other->timeout_seconds * times;
    bill->preempted_seconds += other->preempted_seconds * times;
    bill->unpriced_seconds += other->unpriced_seconds * times;
    bill->inferred_seconds += other->inferred_seconds * times;
    bill->purged_seconds += other->purged_seconds * times;
    bill->cost += other->cost * times;
}

void gpustat_add_wait(struct gpustat_pool *pool, struct gpustat_bill *bill,
                      struct gpustat_wait_bin wait)
{
    if (!bill->waits)
        bill->waits = gpustat_alloc(pool, 1, sizeof *bill->waits);
    if (bill->waits)
        gpustat_add_waits(pool, bill->waits, wait);
}

void gpustat_add_bill(struct gpustat_pool *pool, struct gpustat_bill *bill,
                      const struct gpustat_bill *other)
{
    bill->runs += other->runs;
    gpustat_add_time(bill, other, 1);

    for (size_t i = 0; other->waits && i < other->waits->bin_count; i++)
        gpustat_add_wait(pool, bill, other->waits->bins[i]);
}

static void note_latest_run(struct gpustat_pool *pool, struct gpustat_job_facts *job,
                            const struct gpustat_run *run, const struct gpustat_usage *usage)
{
    const struct gpustat_run_details *details = gpustat_details_of(run);

    job->latest_date = run->date;
    job->name = gpustat_copy_if_any(pool, details->name);
    job->state = gpustat_copy_if_any(pool, details->state);
    job->account = gpustat_copy_if_any(pool, run->account);
    job->partition = gpustat_copy_if_any(pool, run->partition);
    job->latest_gpus = run->gpus;
    job->idle_gpus = usage ? gpustat_max(0, gpustat_min(usage->zero, run->gpus - usage->busy)) : 0;
}

void gpustat_note_job(struct gpustat_pool *pool, struct gpustat_bill *bill,
                      const struct gpustat_run *run, const struct gpustat_usage *usage)
{
    if (!bill->job)
        bill->job = gpustat_alloc(pool, 1, sizeof *bill->job);
    struct gpustat_job_facts *job = bill->job;
    if (!job)
        return;

    if (run->date >= job->latest_date)
        note_latest_run(pool, job, run, usage);
    if (run->date && (!job->date || run->date < job->date))
        job->date = run->date;

    const struct gpustat_run_details *details = gpustat_details_of(run);
    job->gpus = gpustat_max(job->gpus, run->gpus);
    job->peak_util_pct = gpustat_max(job->peak_util_pct, details->peaks.util_pct);

    bool summary_has_memory = usage && usage->peak_mib;
    job->peak_may_be_higher |= !summary_has_memory || usage->memories < run->gpus;
    int64_t peak_mib = summary_has_memory ? usage->peak_mib : details->peaks.mem_mib;
    if (peak_mib > job->peak_mib) {
        job->peak_mib = peak_mib;
        job->peak_is_sum = !summary_has_memory && run->gpus > 1;
        job->peak_is_slurms = !summary_has_memory;
    }

    if (usage)
        job->card_mib = gpustat_max(job->card_mib, usage->card_mib);
}

double gpustat_mean_utilisation(const struct gpustat_bill *bill)
{
    return bill->mean_seconds > 0 ? bill->percent_seconds / bill->mean_seconds : NAN;
}

double gpustat_cost_of(const struct gpustat_bill *bill)
{
    return bill->unpriced_seconds > 0 ? NAN : bill->cost;
}
