/* sample: adds the GPUs' readings to each run's sums. Its reader does that; here are the rows. */
#include "sample.h"

#include "live/live.h"

#include <inttypes.h>

enum {
    JOB,
    USER,
    GPUS,
    SAMPLES,
    MEAN,
    IDLE,
    NOTIFIED
};

static const struct gpustat_column columns[] = {
    [JOB] = GPUSTAT_NAME_COLUMN("job", "JOB", "the job, as squeue names it"),
    [USER] = GPUSTAT_NAME_COLUMN("user", "USER", "its user"),
    [GPUS] = GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN, "GPUs held whole"),
    [SAMPLES] = GPUSTAT_COLUMN("samples", "SAMPLES", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                               "samples so far, on the node that has the fewest"),
    [MEAN] = GPUSTAT_SAMPLED_MEAN_COLUMN(GPUSTAT_SHOWN),
    [IDLE] = GPUSTAT_IDLE_TIME_COLUMN,
    [NOTIFIED] = GPUSTAT_COLUMN("notified", "NOTIFIED", GPUSTAT_BOOLEAN, GPUSTAT_IF_ANY,
                                "IdleProgram has been told of this spell"),
};

static const struct gpustat_view view = {
    .name = "sample",
    .title = "Samples of the running jobs",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
};

struct gpustat_cell gpustat_idle_time_cell(struct gpustat_report *report,
                                           const struct gpustat_run_sums *run)
{
    static const char legend[] =
        "IDLE: how long all of a job's GPUs have had no process and no load";
    int64_t seconds = gpustat_idle_seconds(run);

    if (seconds > 0)
        gpustat_list_add_once(report->pool, &report->notes, legend);
    return gpustat_integer_if(seconds >= 0, seconds);
}

static void add_row(struct gpustat_report *report, const struct gpustat_run_sums *run)
{
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

    row[JOB] = gpustat_text(gpustat_job_name(report->pool, run->round.job));
    row[USER] = gpustat_text(run->round.job->user);
    row[GPUS] = gpustat_integer(gpustat_gpus_of(run));
    row[SAMPLES] = gpustat_integer(gpustat_samples_of(run));
    row[MEAN] = gpustat_real(gpustat_sampled_mean(run), 1);
    row[IDLE] = gpustat_idle_time_cell(report, run);
    row[NOTIFIED] = gpustat_integer(run->notified);
}

static void tell_of_hosts(const struct gpustat_inputs *inputs, struct gpustat_report *report)
{
    const struct gpustat_sums *sums = inputs->sums;
    const struct gpustat_host *silent = inputs->hosts->at;
    if (sums->hosts)
        gpustat_note(report, "%" PRId64 " of %" PRId64 " host%s answered",
                     sums->hosts - sums->silent_hosts, sums->hosts, gpustat_plural(sums->hosts));
    if (sums->silent_hosts == 0)
        return;

    while (!silent->failure)
        silent++;
    gpustat_warn(report->pool, &report->warnings,
                 "%s (%s: %s); 'slurm-gpustat live' has the reason for each",
                 sums->silent_hosts == sums->hosts ? "no host answered"
                                                   : "some hosts did not answer",
                 silent->name, silent->failure);
    if (sums->silent_hosts == sums->hosts)
        report->status = GPUSTAT_FAILURE;
}

static void tell_of_runs(const struct gpustat_inputs *inputs, struct gpustat_report *report)
{
    int64_t settled = 0, waiting = 0, unclear = 0;

    for (size_t i = 0; i < inputs->sums->count; i++) {
        const struct gpustat_run_sums *run = inputs->sums->runs[i];
        settled += run->is_settled;
        waiting += !run->round.job && !run->is_settled;
        for (size_t n = 0; run->round.job && n < run->node_count; n++)
            unclear += run->nodes[n].unclear;
    }

    if (report->rows.count == 0)
        gpustat_note(report, "No job holds a whole GPU");
    if (unclear)
        gpustat_note(report,
                     "Some readings were nobody's for certain: slurm-gpustat live --by job");

    if (waiting && inputs->settings->dry_run.is_set)
        gpustat_note(report, "Ended runs whose summaries would go to slurmdbd: %" PRId64, waiting);
    else if (settled || waiting)
        gpustat_note(report, "Ended runs: %" PRId64 " done, %" PRId64 " waiting for slurmdbd",
                     settled, waiting);
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    if (!inputs->sums) {
        gpustat_name_report(&view, inputs->query, report);
        return 0;
    }

    gpustat_date_report(&view, inputs->state, inputs->query, report);
    for (size_t i = 0; i < inputs->sums->count; i++)
        if (inputs->sums->runs[i]->round.job)
            add_row(report, inputs->sums->runs[i]);

    tell_of_hosts(inputs, report);
    tell_of_runs(inputs, report);
    if (inputs->settings->dry_run.is_set)
        gpustat_note(report, "This was a dry run: nothing was written, and nobody told");
    return gpustat_sort(report, "job", error);
}

static int check_exempt(const struct gpustat_list *exempt, struct gpustat_error *error)
{
    for (size_t i = 0; i < exempt->count; i++) {
        struct gpustat_span name = gpustat_span_trim(gpustat_span_of(exempt->items[i])), kind;
        if (gpustat_span_next(&name, ':', &kind) &&
            (!name.length || !gpustat_commas_have("user,account,partition,qos", kind)))
            return gpustat_misuse(error,
                                  "bad IdleExempt '%s'; give user:NAME, account:NAME, "
                                  "partition:NAME or qos:NAME",
                                  exempt->items[i]);
    }
    return 0;
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = &plan->settings;

    plan->query.all = true;
    if (!settings->sample_dir.is_set && settings->if_enabled.is_set)
        plan->needs = 0;
    else if (!settings->sample_dir.is_set)
        return gpustat_misuse(error,
                              "sample needs SampleDir in gpustat.conf, or --sample-dir FOLDER");
    return check_exempt(&settings->idle_exempt.list, error);
}

const struct gpustat_view_entry gpustat_sample_entry = {
    .view = &view,
    .help = "record each job's GPU utilisation; the timer runs it",
    .takes =
        GPUSTAT_OUTPUT_SETTINGS "timeout,ssh,over-ssh,fanout,host-timeout,sample-dir,idle-after,"
                                "idle-program,idle-exempt,dry-run,if-enabled",
    .needs = GPUSTAT_NEEDS_ROUND | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_FRESH,
    .is_for_cron = true,
    .refine = refine,
    .build = build,
};
