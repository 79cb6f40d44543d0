/* Enters runs into a ledger, each with what its Jobstats summary measured. */
#include "enter.h"

static void count_damaged(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    if (ledger->damaged == 0)
        ledger->first_damaged = gpustat_print(ledger->pool, "%s", run->job);

    ledger->damaged++;
}

struct gpustat_open_time gpustat_ledger_enter(struct gpustat_ledger *ledger,
                                              const struct gpustat_run *run)
{
    /* Unwrapping a summary is the costly part, so the filters come first. */
    if (!gpustat_ledger_wants(ledger, run))
        return (struct gpustat_open_time){0};

    struct gpustat_usage usage;
    enum gpustat_summary_kind kind = gpustat_read_jobstats(&ledger->jobstats, run->comment, &usage);

    if (kind == GPUSTAT_NO_SUMMARY)
        return gpustat_ledger_charge(ledger, run, run->fallback);
    if (kind == GPUSTAT_SUMMARY_DAMAGED)
        count_damaged(ledger, run);

    /* What a summary leaves unknown stays so. */
    gpustat_ledger_charge(ledger, run, usage);
    return (struct gpustat_open_time){0};
}

void gpustat_ledger_add(struct gpustat_ledger *ledger, const struct gpustat_run *run)
{
    gpustat_ledger_enter(ledger, run);
}

void gpustat_ledger_release(struct gpustat_ledger *ledger)
{
    gpustat_jobstats_release(&ledger->jobstats);
}
