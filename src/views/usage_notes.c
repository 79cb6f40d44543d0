#include "acct/usage_report.h"
#include "output/charts.h"
#include "usage.h"
#include "util/files.h"

#include <math.h>

static const char *no_such_job(const struct gpustat_ledger *ledger, const char *export,
                               const char *job)
{
    if (export)
        return gpustat_print(ledger->pool, "%s has no job %s", gpustat_input_name(export), job);

    return gpustat_print(ledger->pool, "slurmdbd has no job %s%s; check the id with sacct", job,
                         ledger->hides_jobs ? " that you may see" : "");
}

int gpustat_check_named_jobs(const struct gpustat_ledger *ledger, const char *export,
                             struct gpustat_error *error)
{
    const struct gpustat_list *jobs = &ledger->query->jobs;

    if (jobs->count && ledger->study->named_jobs_seen.count == 0)
        return gpustat_fail(
            error, "%s", no_such_job(ledger, export, gpustat_list_join(ledger->pool, jobs, ",")));
    return 0;
}

static void explain_named_jobs(const struct gpustat_ledger *ledger, const char *export,
                               struct gpustat_report *report)
{
    const struct gpustat_study *study = ledger->study;
    const struct gpustat_list *jobs = &ledger->query->jobs;

    for (size_t i = 0; i < jobs->count; i++) {
        const char *job = jobs->items[i];
        if (!gpustat_list_has(&study->named_jobs_seen, job))
            gpustat_warn(report->pool, &report->warnings, "%s", no_such_job(ledger, export, job));
        else if (!gpustat_list_has(&study->named_jobs_with_gpus, job))
            gpustat_warn(report->pool, &report->warnings, "job %s had no GPUs, or has not started",
                         job);
    }

    if (study->named_jobs_with_gpus.count && ledger->total.runs == 0)
        gpustat_warn(report->pool, &report->warnings, "the period or a filter leaves the job out");
}

static bool lacks_capacity(const struct gpustat_ledger *ledger)
{
    for (size_t i = 0; i < ledger->bills.count; i++)
        if (isnan(gpustat_supply_for(ledger, ledger->bills.items[i]).seconds))
            return true;
    return false;
}

static void explain_capacity(const struct gpustat_ledger *ledger, const char *export,
                             struct gpustat_report *report)
{
    const struct gpustat_query *query = ledger->query;
    const struct gpustat_capacity *capacity = &ledger->study->capacity;
    struct gpustat_pool *pool = report->pool;
    if (query->by == GPUSTAT_BY_JOB || !gpustat_needs_capacity(ledger) || capacity->is_explained)
        return;

    bool is_unknown = isnan(gpustat_supply_for(ledger, &ledger->total).seconds);
    if (export)
        gpustat_warn(pool, &report->warnings, "an export does not say what the capacity was");
    else if (is_unknown && capacity->recorded_since > query->since)
        gpustat_warn(pool, &report->warnings,
                     "slurmdbd's events begin at %s, so the capacity before that is unknown",
                     gpustat_time_text(pool, capacity->recorded_since, GPUSTAT_LOCAL));
    else if (is_unknown)
        gpustat_warn(pool, &report->warnings, "slurmdbd's events do not give the capacity");
    else if (lacks_capacity(ledger))
        gpustat_warn(pool, &report->warnings,
                     "the capacity of some rows is unknown: accounting does not name their type, "
                     "and the nodes do not tell");

    if (!is_unknown && query->since < capacity->outages_since)
        gpustat_warn(pool, &report->warnings,
                     "slurmdbd purges its events, so the outages before %s are unknown",
                     gpustat_time_text(pool, capacity->outages_since, GPUSTAT_LOCAL));

    bool is_of_all = query->partitions.count || query->by == GPUSTAT_BY_PARTITION;
    if (!is_unknown && is_of_all)
        gpustat_note(report,
                     "ALLOC%% is of the whole cluster: Slurm keeps no partition's past size");
}

static void explain_utilisation(const struct gpustat_ledger *ledger, struct gpustat_report *report)
{
    bool has_peaks = false;
    bool has_slurms_memory = false;
    bool all_run = ledger->query->by == GPUSTAT_BY_JOB;

    for (size_t i = 0; i < ledger->bills.count; i++) {
        const struct gpustat_job_facts *job = ((struct gpustat_bill *)ledger->bills.items[i])->job;
        has_peaks |= job && job->peak_util_pct;
        has_slurms_memory |= job && job->peak_is_slurms;
        all_run &= job && gpustat_commas_have("RUNNING,SUSPENDED", gpustat_span_of(job->state));
    }

    bool is_unexplained = ledger->total.mean_seconds == 0 && !ledger->lacks_readings;
    if (is_unexplained && all_run)
        gpustat_warn(report->pool, &report->warnings,
                     "mean utilisation is unknown while a job runs; 'slurm-gpustat live -j JOB' "
                     "shows the present");
    else if (is_unexplained && ledger->has_summaries)
        gpustat_warn(report->pool, &report->warnings,
                     "mean utilisation is unknown: Jobstats measured no GPU, as for a short job or "
                     "a MIG slice");
    else if (is_unexplained)
        gpustat_warn(report->pool, &report->warnings,
                     "mean utilisation is unknown: the site has stored no Jobstats summary in "
                     "AdminComment, and Slurm keeps no mean");

    if (has_peaks)
        gpustat_note(report,
                     "PEAK%% is Slurm's highest sample, summed over a task's GPUs: no mean");
    if (has_slurms_memory)
        gpustat_note(report, "Without Jobstats, PEAK_MEM is one task's, summed over its GPUs");
}

static void explain_types(const struct gpustat_ledger *ledger, struct gpustat_report *report)
{
    bool any_inferred = false;
    for (size_t i = 0; i < ledger->bills.count && !any_inferred; i++)
        any_inferred = gpustat_rests_on_inference(ledger, ledger->bills.items[i]);

    if (any_inferred && (ledger->query->by == GPUSTAT_BY_TYPE ||
                         ledger->query->by == GPUSTAT_BY_JOB || gpustat_has_rates(ledger)))
        gpustat_note(report,
                     "~ the type is taken from today's nodes, as accounting does not name it");
    else if (any_inferred)
        gpustat_note(report,
                     "The type is taken from today's nodes, as accounting does not name it");

    if (ledger->study->has_unknown_types)
        gpustat_warn(report->pool, &report->warnings,
                     "some hours count as untyped, since their nodes have changed or their jobs "
                     "were purged; naming each type in AccountingStorageTRES keeps it from now on");
}

static void explain_cost(const struct gpustat_ledger *ledger, struct gpustat_report *report)
{
    const struct gpustat_groups *types = &ledger->study->types;
    struct gpustat_list unpriced = {0};

    for (size_t i = 0; i < types->count; i++) {
        const struct gpustat_studied_type *type = types->items[i];
        if (type->was_used && isnan(type->rate))
            gpustat_list_add(report->pool, &unpriced,
                             gpustat_is_unknown_type(type->name) ? "those hours (Type=unknown)"
                                                                 : type->name);
    }

    if (unpriced.count && gpustat_has_rates(ledger))
        gpustat_warn(report->pool, &report->warnings,
                     "gpustat.conf has no Rate for %s, so a cost that includes it is unknown",
                     gpustat_list_choices(report->pool, &unpriced));
}

static void explain_columns(const struct gpustat_ledger *ledger, struct gpustat_report *report)
{
    const struct gpustat_bill *total = &ledger->total;

    bool any_has_jobs = false;
    for (size_t i = 0; i < ledger->bills.count && !any_has_jobs; i++) {
        const struct gpustat_bill *bill = ledger->bills.items[i];
        any_has_jobs = bill->runs && !gpustat_lacks_jobs(ledger, bill);
    }
    if (!any_has_jobs)
        return;

    if (!ledger->study->lacks_states && !gpustat_lacks_jobs(ledger, total))
        gpustat_note(report, "%s GPU-hours were lost to failed, timed-out and preempted jobs",
                     gpustat_amount_text(report->pool, gpustat_lost_seconds(total) / 3600));
    if (total->mean_seconds > 0)
        gpustat_note(report, "UTIL%% is the mean utilisation, without the UNKNOWN hours");
    if (total->waits)
        gpustat_note(report,
                     "Half of the jobs started within WAIT50, and nine in ten within WAIT90");
}

void gpustat_explain_usage(struct gpustat_ledger *ledger, const char *export,
                           struct gpustat_report *report)
{
    const struct gpustat_query *query = ledger->query;
    explain_named_jobs(ledger, export, report);

    bool has_hours = ledger->total.runs || ledger->total.seconds > 0;
    if (has_hours)
        explain_capacity(ledger, export, report);
    if (ledger->total.runs)
        explain_utilisation(ledger, report);
    explain_types(ledger, report);
    explain_cost(ledger, report);

    if (ledger->total.runs && query->by != GPUSTAT_BY_JOB)
        explain_columns(ledger, report);
    if (gpustat_needs_account_tree(ledger))
        gpustat_note(report,
                     export ? "An export has no tree of accounts, so each has only its own jobs"
                            : "An account includes those below it");
    gpustat_note_extent(ledger, report);
}
