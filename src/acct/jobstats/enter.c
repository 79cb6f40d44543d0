/* Enters runs into a ledger, each with what its Jobstats summary measured. */
#include "acct/usage_table.h"

static void count_damaged(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    if (ledger->damaged == 0)
        ledger->first_damaged = gpustat_print(ledger->pool, "%s", run->job);

    ledger->damaged++;
}

void gpustat_ledger_add(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    /* Unwrapping a summary is the costly part, so the filters come first. */
    if (!gpustat_ledger_wants(ledger, run))
        return;

    struct gpustat_usage usage;
    ledger->jobstats.below_pct = ledger->query->below_pct;
    enum gpustat_summary_kind kind = gpustat_read_jobstats(&ledger->jobstats, run->comment, &usage);
    ledger->has_summaries |= kind != GPUSTAT_NO_SUMMARY;
    if (kind == GPUSTAT_SUMMARY_DAMAGED)
        count_damaged(ledger, run);

    /* What a summary leaves unknown stays so. */
    gpustat_ledger_charge(ledger, run, kind == GPUSTAT_NO_SUMMARY ? NULL : &usage);
}

void gpustat_ledger_release(struct gpustat_ledger *ledger)
{
    gpustat_jobstats_release(&ledger->jobstats);
}
