#include "bill.h"

#include "base/copy.h"
#include "peaks.h"

#include <math.h>

static void charge_summary(struct gpustat_bill *charge, int64_t gpus,
                           const struct gpustat_usage *usage)
{
    /* A requeued job can list a node that it left. Surplus zeros go first. */
    int64_t busy = gpustat_min(usage->busy, gpus);
    int64_t zero = gpustat_min(usage->zero, gpus - busy);
    int64_t low = gpustat_max(0, usage->low - (usage->busy - busy));

    charge->zero_seconds = (double)zero;
    charge->low_seconds = (double)(zero + low);
    charge->measured_seconds = (double)(zero + busy);
    charge->judged_seconds = charge->measured_seconds;
    charge->mean_seconds = charge->measured_seconds;
    if (busy)
        charge->percent_seconds = usage->percent_sum * (double)busy / (double)usage->busy;
}

/* A peak is never taken for a mean. A low one does bound the mean, but a high one says nothing. */
static void charge_peaks(struct gpustat_bill *charge, const struct gpustat_query *query,
                         const struct gpustat_run *run)
{
    const struct gpustat_run_details *details = gpustat_details_of(run);
    int64_t busy = details->peaks.util_pct > 0 ? run->gpus : 0;
    busy = gpustat_min(gpustat_max(busy, run->fallback.busy), run->gpus);
    int64_t zero = gpustat_min(run->fallback.zero, run->gpus - busy);

    charge->zero_seconds = (double)zero;
    charge->measured_seconds = (double)(zero + busy);
    charge->low_seconds = (double)(gpustat_peaked_below(run, query->below_pct) ? run->gpus : zero);
    charge->judged_seconds = charge->low_seconds;
}

static void charge_outcome(struct gpustat_bill *charge, const char *state)
{
    struct gpustat_span word = gpustat_span_of(state);

    if (gpustat_commas_have("FAILED,NODE_FAIL,OUT_OF_MEMORY,BOOT_FAIL", word))
        charge->failed_seconds = charge->seconds;
    else if (gpustat_commas_have("TIMEOUT,DEADLINE", word))
        charge->timeout_seconds = charge->seconds;
    else if (gpustat_span_is(word, "PREEMPTED"))
        charge->preempted_seconds = charge->seconds;
}

struct gpustat_bill gpustat_charge_per_second(const struct gpustat_query *query,
                                              const struct gpustat_run *run,
                                              const struct gpustat_usage *usage)
{
    struct gpustat_bill charge = {.seconds = (double)run->gpus};
    const char *state = gpustat_details_of(run)->state;

    if (usage)
        charge_summary(&charge, run->gpus, usage);
    else
        charge_peaks(&charge, query, run);
    if (state)
        charge_outcome(&charge, state);
    return charge;
}

void gpustat_add_time(struct gpustat_bill *bill, const struct gpustat_bill *other, double times)
{
    bill->seconds += other->seconds * times;
    bill->zero_seconds += other->zero_seconds * times;
    bill->measured_seconds += other->measured_seconds * times;
    bill->low_seconds += other->low_seconds * times;
    bill->judged_seconds += other->judged_seconds * times;
    bill->mean_seconds += other->mean_seconds * times;
    bill->percent_seconds += other->percent_seconds * times;
    bill->failed_seconds += other->failed_seconds * times;
    bill->timeout_seconds += other->timeout_seconds * times;
    bill->preempted_seconds += other->preempted_seconds * times;
    bill->unpriced_seconds += other->unpriced_seconds * times;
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
    int64_t peak_mib = summary_has_memory ? usage->peak_mib : details->peaks.mem_mib;
    if (peak_mib > job->peak_mib) {
        job->peak_mib = peak_mib;
        job->peak_is_sum = !summary_has_memory && run->gpus > 1;
    }

    int64_t card_mib = usage && usage->card_mib ? usage->card_mib : details->card_mib;
    job->card_mib = gpustat_max(job->card_mib, card_mib);
}

double gpustat_mean_utilisation(const struct gpustat_bill *bill)
{
    return bill->mean_seconds > 0 ? bill->percent_seconds / bill->mean_seconds : NAN;
}

double gpustat_cost_of(const struct gpustat_bill *bill)
{
    return bill->unpriced_seconds > 0 ? NAN : bill->cost;
}
