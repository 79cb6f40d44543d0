#include "run.h"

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

struct gpustat_usage_row gpustat_charge_per_second(const struct gpustat_run *run,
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
