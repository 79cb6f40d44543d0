/* What `usage` says beside its rows. */
#include "acct/usage_report.h"
#include "output/charts.h"
#include "usage.h"
#include "util/files.h"

#include <math.h>

static const char *no_such_job(const struct gpustat_usage_table *table, const char *export,
                               const char *job)
{
    if (export)
        return gpustat_print(table->pool, "%s has no job %s", gpustat_input_name(export), job);

    return gpustat_print(table->pool, "slurmdbd has no job %s%s; check the id with sacct", job,
                         table->hides_jobs ? " that you may see" : "");
}

int gpustat_check_named_jobs(const struct gpustat_usage_table *table, const char *export,
                             struct gpustat_error *error)
{
    const struct gpustat_list *jobs = &table->query->jobs;

    if (jobs->count && table->usage_report->named_jobs_seen.count == 0)
        return gpustat_fail(error, "%s",
                            no_such_job(table, export, gpustat_list_join(table->pool, jobs, ",")));
    return 0;
}

static void explain_named_jobs(const struct gpustat_usage_table *table, const char *export,
                               struct gpustat_report *report)
{
    const struct gpustat_usage_report *usage_report = table->usage_report;
    const struct gpustat_list *jobs = &table->query->jobs;

    for (size_t i = 0; i < jobs->count; i++) {
        const char *job = jobs->items[i];
        if (!gpustat_list_has(&usage_report->named_jobs_seen, job))
            gpustat_warn(report->pool, &report->warnings, "%s", no_such_job(table, export, job));
        else if (!gpustat_list_has(&usage_report->named_jobs_with_gpus, job))
            gpustat_warn(report->pool, &report->warnings, "job %s had no GPUs, or has not started",
                         job);
    }

    if (usage_report->named_jobs_with_gpus.count && table->total.runs == 0)
        gpustat_warn(report->pool, &report->warnings, "the period or a filter leaves the job out");
}

static bool lacks_capacity(const struct gpustat_usage_table *table)
{
    for (size_t i = 0; i < table->usage_rows.count; i++)
        if (isnan(gpustat_gpu_time_for(table, table->usage_rows.items[i]).seconds))
            return true;
    return false;
}

static void explain_capacity(const struct gpustat_usage_table *table, const char *export,
                             struct gpustat_report *report)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_capacity *capacity = &table->usage_report->capacity;
    struct gpustat_pool *pool = report->pool;
    if ((query->by & GPUSTAT_BY_JOB) || !gpustat_needs_capacity(table) || capacity->is_explained)
        return;

    bool is_unknown = isnan(gpustat_gpu_time_for(table, &table->total).seconds);
    if (export)
        gpustat_warn(pool, &report->warnings, "an export does not say what the capacity was");
    else if (is_unknown && capacity->recorded_since > query->since)
        gpustat_warn(pool, &report->warnings,
                     "slurmdbd's events begin at %s, so the capacity before that is unknown",
                     gpustat_time_text(pool, capacity->recorded_since, GPUSTAT_LOCAL));
    else if (is_unknown)
        gpustat_warn(pool, &report->warnings, "slurmdbd's events do not give the capacity");
    else if (lacks_capacity(table))
        gpustat_warn(pool, &report->warnings,
                     "the capacity of some rows is unknown: accounting does not name their type, "
                     "and the nodes do not tell");

    if (!is_unknown && query->since < capacity->outages_since)
        gpustat_warn(pool, &report->warnings,
                     "slurmdbd purges its events, so the outages before %s are unknown",
                     gpustat_time_text(pool, capacity->outages_since, GPUSTAT_LOCAL));

    bool is_of_all = query->partitions.count || (query->by & GPUSTAT_BY_PARTITION);
    if (!is_unknown && is_of_all)
        gpustat_note(report,
                     "ALLOC%% is of the whole cluster: Slurm keeps no partition's past size");
}

static void explain_utilisation(const struct gpustat_usage_table *table,
                                struct gpustat_report *report)
{
    bool has_peaks = false;
    bool has_slurms_memory = false;
    bool all_run = (table->query->by & GPUSTAT_BY_JOB);

    for (size_t i = 0; i < table->usage_rows.count; i++) {
        const struct gpustat_job_facts *job =
            ((struct gpustat_usage_row *)table->usage_rows.items[i])->job;
        has_peaks |= job && job->peak_util_pct;
        has_slurms_memory |= job && job->peak_is_slurms;
        all_run &= job && gpustat_commas_have("RUNNING,SUSPENDED", gpustat_span_of(job->state));
    }

    bool is_unexplained = table->total.mean_seconds == 0 && !table->lacks_readings;
    if (is_unexplained && all_run)
        gpustat_warn(report->pool, &report->warnings,
                     "mean utilisation is unknown while a job runs; 'slurm-gpustat live -j JOB' "
                     "shows the present");
    else if (is_unexplained && table->has_summaries)
        gpustat_warn(
            report->pool, &report->warnings,
            "mean utilisation is unknown: no GPU was measured, as for a short job or a MIG "
            "slice");
    else if (is_unexplained)
        gpustat_warn(report->pool, &report->warnings,
                     "mean utilisation is unknown: Slurm keeps no mean, and neither 'slurm-gpustat "
                     "sample' nor Jobstats has stored one");

    if (table->has_means_so_far)
        gpustat_note(report, "UTIL%% of a job that still runs is the mean of its samples so far");
    if (has_peaks)
        gpustat_note(report,
                     "PEAK%% is Slurm's highest sample, summed over a task's GPUs: no mean");
    if (has_slurms_memory)
        gpustat_note(report, "Without a summary, PEAK_MEM is one task's, summed over its GPUs");
}

static void explain_types(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    bool any_inferred = false;
    for (size_t i = 0; i < table->usage_rows.count && !any_inferred; i++)
        any_inferred = gpustat_rests_on_inference(table, table->usage_rows.items[i]);

    if (any_inferred &&
        ((table->query->by & (GPUSTAT_BY_TYPE | GPUSTAT_BY_JOB)) || gpustat_has_rates(table)))
        gpustat_note(report,
                     "~ the type is taken from today's nodes, as accounting does not name it");
    else if (any_inferred)
        gpustat_note(report,
                     "The type is taken from today's nodes, as accounting does not name it");

    if (table->usage_report->has_unknown_types)
        gpustat_warn(report->pool, &report->warnings,
                     "some hours count as untyped, since their nodes have changed or their jobs "
                     "were purged; naming each type in AccountingStorageTRES keeps it from now on");
}

static void explain_cost(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    const struct gpustat_groups *types = &table->usage_report->types;
    struct gpustat_list unpriced = {0};

    for (size_t i = 0; i < types->count; i++) {
        const struct gpustat_usage_type *type = types->items[i];
        if (type->was_used && isnan(type->rate))
            gpustat_list_add(report->pool, &unpriced,
                             gpustat_is_unknown_type(type->name) ? "those hours (Type=unknown)"
                                                                 : type->name);
    }

    if (unpriced.count && gpustat_has_rates(table))
        gpustat_warn(report->pool, &report->warnings,
                     "gpustat.conf has no Rate for %s, so a cost that includes it is unknown",
                     gpustat_list_choices(report->pool, &unpriced));
}

static void explain_columns(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    const struct gpustat_usage_row *total = &table->total;

    bool any_has_jobs = false;
    for (size_t i = 0; i < table->usage_rows.count && !any_has_jobs; i++) {
        const struct gpustat_usage_row *usage_row = table->usage_rows.items[i];
        any_has_jobs = usage_row->runs && !gpustat_lacks_jobs(table, usage_row);
    }
    if (!any_has_jobs)
        return;

    if (!table->usage_report->lacks_states && !gpustat_lacks_jobs(table, total))
        gpustat_note(report, "%s GPU-hours were lost to failed, timed-out and preempted jobs",
                     gpustat_amount_text(report->pool, gpustat_lost_seconds(total) / 3600));
    if (total->mean_seconds > 0)
        gpustat_note(report, "UTIL%% is the mean utilisation, without the UNKNOWN hours");
    if (total->waits && !table->query->by_list)
        gpustat_note(report,
                     "Half of the jobs started within WAIT50, and nine in ten within WAIT90");
}

void gpustat_explain_usage(struct gpustat_usage_table *table, const char *export,
                           struct gpustat_report *report)
{
    const struct gpustat_query *query = table->query;
    explain_named_jobs(table, export, report);

    bool has_hours = table->total.runs || table->total.seconds > 0;
    if (has_hours)
        explain_capacity(table, export, report);
    if (table->total.runs)
        explain_utilisation(table, report);
    explain_types(table, report);
    explain_cost(table, report);

    if (table->total.runs && !(query->by & GPUSTAT_BY_JOB))
        explain_columns(table, report);
    if (query->by_list && (query->by & GPUSTAT_BY_ACCOUNT))
        gpustat_note(report, "Each account has only its own jobs, so the rows add up");
    else if (gpustat_needs_account_tree(table))
        gpustat_note(report,
                     export ? "An export has no tree of accounts, so each has only its own jobs"
                            : "An account includes those below it");
    gpustat_note_extent(table, report);
}
