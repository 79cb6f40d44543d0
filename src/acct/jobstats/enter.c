/* Enters runs into a ledger, each with what its Jobstats summary measured. */
#include "acct/usage_table.h"

static void count_damaged(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    if (table->damaged == 0)
        table->first_damaged = gpustat_print(table->pool, "%s", run->job);

    table->damaged++;
}

void gpustat_add_run(struct gpustat_usage_table *table, const struct gpustat_run *run)
{
    /* Unwrapping a summary is the costly part, so the filters come first. */
    if (!gpustat_wants_run(table, run))
        return;

    struct gpustat_gpu_util usage;
    table->jobstats.below_pct = table->query->below_pct;
    enum gpustat_summary_kind kind = gpustat_read_jobstats(&table->jobstats, run->comment, &usage);
    table->has_summaries |= kind != GPUSTAT_NO_SUMMARY;
    if (kind == GPUSTAT_SUMMARY_DAMAGED)
        count_damaged(table, run);

    /* What a summary leaves unknown stays so. */
    gpustat_charge_run(table, run, kind == GPUSTAT_NO_SUMMARY ? NULL : &usage);
}

void gpustat_release_usage(struct gpustat_usage_table *table)
{
    gpustat_jobstats_release(&table->jobstats);
}
