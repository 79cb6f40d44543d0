/* What a finished job should ask for next time. */
#include "cluster/gpu_model.h"
#include "usage_report.h"
#include "usage_table.h"
#include "util/units.h"

#include <inttypes.h>
#include <string.h>

/* A peak is sampled, and the driver keeps some memory, so a smaller card must have this to spare.
 */
#define HEADROOM 1.2
/* A card reports less than its nominal size. One that is this near it is the same size. */
#define SAME_SIZE 0.9
#define BUSY_PCT 50
/* A job that keeps its GPU this busy is well placed, however little memory it takes. */
#define FULL_PCT 90

int64_t gpustat_card_of_job(struct gpustat_usage_table *table,
                            const struct gpustat_usage_row *usage_row)
{
    const struct gpustat_job_facts *job = usage_row->job;

    if (job->card_mib || job->types.count != 1)
        return job->card_mib;
    return gpustat_usage_type_named(table, job->types.items[0])->card_mib;
}

/* Code is built for one vendor, and MIG slices cannot work together. */
static bool could_run_on(const struct gpustat_job_facts *job, const char *type)
{
    bool ran_on_amd = job->types.count && gpustat_is_amd_type(job->types.items[0]);

    return gpustat_is_amd_type(type) == ran_on_amd &&
           (job->gpus == 1 || !gpustat_is_mig_type(type));
}

/* The smallest of the site's types within those sizes, or NULL. */
static const struct gpustat_usage_type *
find_smaller(const struct gpustat_usage_report *usage_report, const struct gpustat_job_facts *job,
             double least_mib, double most_mib)
{
    const struct gpustat_usage_type *best = NULL;

    for (size_t i = 0; i < usage_report->types.count; i++) {
        const struct gpustat_usage_type *type = usage_report->types.items[i];
        int64_t mib = type->is_offered || !usage_report->knows_offer ? type->card_mib : 0;
        if ((double)mib < least_mib || (double)mib > most_mib || !could_run_on(job, type->name))
            continue;

        int order = best ? gpustat_order(mib, best->card_mib) : -1;
        if (order < 0 || (order == 0 && strcmp(type->name, best->name) < 0))
            best = type;
    }
    return best;
}

static const char *advise_smaller(struct gpustat_usage_table *table,
                                  const struct gpustat_usage_row *usage_row)
{
    double needed = (double)usage_row->job->peak_mib * HEADROOM;
    double card = (double)gpustat_card_of_job(table, usage_row);
    if (gpustat_mean_utilisation(usage_row) >= FULL_PCT)
        return NULL;

    struct gpustat_buffer text = {0};
    const struct gpustat_usage_type *smaller =
        find_smaller(table->usage_report, usage_row->job, needed, card * SAME_SIZE);
    if (smaller) {
        gpustat_putf(&text, "A smaller GPU would have done: %s has ", smaller->name);
        gpustat_put_size(&text, smaller->card_mib);
    } else if (!table->usage_report->knows_offer && needed <= card / 2) {
        gpustat_put(&text, "A GPU with half the memory would have done");
    } else {
        return NULL;
    }

    if (gpustat_mean_utilisation(usage_row) >= BUSY_PCT)
        gpustat_put(&text, ", though it may be slower");
    return gpustat_buffer_keep(&text, table->pool);
}

bool gpustat_knows_peak_memory(const struct gpustat_job_facts *job)
{
    /* One that was cut short, or still runs, may not have reached its peak. */
    return !job->peak_may_be_higher &&
           gpustat_commas_have("COMPLETED,TIMEOUT", gpustat_span_of(job->state));
}

const char *gpustat_advise_job(struct gpustat_usage_table *table,
                               const struct gpustat_usage_row *usage_row)
{
    const struct gpustat_job_facts *job = usage_row->job;

    if (usage_row->seconds > 0 && usage_row->zero_seconds >= usage_row->seconds)
        return job->peak_mib > GPUSTAT_IDLE_MEMORY_MIB
                   ? "It held GPU memory, but left its GPUs at 0%"
                   : "It never used a GPU: check its code, or ask for none";
    if (job->idle_gpus > 0)
        return gpustat_print(table->pool, "It left %" PRId64 " of its %" PRId64 " GPUs idle",
                             job->idle_gpus, job->latest_gpus);

    return gpustat_knows_peak_memory(job) ? advise_smaller(table, usage_row) : NULL;
}
