/* why: what a job waits for, and what would help. */
#include "sched/why/why.h"
#include "cluster/lookup.h"
#include "common.h"
#include "forecasts.h"
#include "output/report.h"
#include "sched/will_run.h"
#include "util/text.h"
#include "util/units.h"
#include "why_jobs.h"

#include <inttypes.h>
#include <unistd.h>

/* So many jobs are told in full; past that, there is a table too. */
#define FEW_JOBS 3
#define FEW_ROWS 10
#define FEW_BLOCKERS 8

enum {
    CLUSTER,
    JOB,
    USER,
    PARTITION,
    REASON,
    CAUSE,
    EXPLANATION,
    AHEAD_JOBS,
    AHEAD_GPUS,
    START_TIME,
    BLOCKING_JOBS,
    ADVICE,
    FIX,
    STARTS,
    FORECAST,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [JOB] = GPUSTAT_NAME_COLUMN("job", "JOB", "the job's id"),
    [USER] = GPUSTAT_COLUMN("user", "USER", GPUSTAT_TEXT, 0, "its owner"),
    [PARTITION] = GPUSTAT_COLUMN("partition", "PARTITION", GPUSTAT_TEXT, GPUSTAT_SHOWN,
                                 "the partitions that it waits in"),
    [REASON] = GPUSTAT_COLUMN("reason", "REASON", GPUSTAT_TEXT, GPUSTAT_SHOWN,
                              "Slurm's code for why it waits"),
    [CAUSE] = GPUSTAT_COLUMN("cause", "CAUSE", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                             "ours, such as resources, priority, limit or never"),
    [EXPLANATION] = GPUSTAT_COLUMN("explanation", "EXPLANATION", GPUSTAT_TEXT, GPUSTAT_PROSE,
                                   "the same in sentences"),
    [AHEAD_JOBS] = GPUSTAT_COLUMN("ahead_jobs", "AHEAD", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                  "the jobs before it that could take its place"),
    [AHEAD_GPUS] = GPUSTAT_COLUMN("ahead_gpus", "AHEAD_GPUS", GPUSTAT_INTEGER, 0,
                                  "the GPUs that those ask for"),
    [START_TIME] = GPUSTAT_COLUMN("start_time", "START", GPUSTAT_TIME, 0,
                                  "its start if every job runs to its limit"),
    [BLOCKING_JOBS] = GPUSTAT_COLUMN("blocking_jobs", "IN THE WAY", GPUSTAT_LIST, 0,
                                     "the jobs that it waits for"),
    [ADVICE] =
        GPUSTAT_COLUMN("advice", "ADVICE", GPUSTAT_TEXT, GPUSTAT_PROSE, "what else would help"),
    [FIX] = GPUSTAT_COLUMN("fix", "FIX", GPUSTAT_TEXT, GPUSTAT_COMMAND,
                           "a command for its owner, after which it starts"),
    [STARTS] = GPUSTAT_COLUMN("starts", "STARTS", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                              "when it likely starts, in words"),
    [FORECAST] = GPUSTAT_FORECAST_COLUMNS,
};

static const struct gpustat_view view = {
    .name = "why",
    .title = "Why jobs wait",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
};

/* "Job 12 (2 a100 in gpu, 12:00:00) has waited 1 h: Priority" */
static const char *headline(struct gpustat_report *report, const struct gpustat_ahead *place)
{
    const struct gpustat_job *job = place->job;
    struct gpustat_buffer line = {0};

    gpustat_putf(&line, "Job %s (", gpustat_job_name(report->pool, job));
    if (job->array_tasks > 1)
        gpustat_putf(&line, "%" PRId64 " tasks of ", job->array_tasks);
    if (place->type.length)
        gpustat_putf(&line, "%" PRId64 " %.*s", place->gpus, GPUSTAT_SPAN_ARGS(place->type));
    else
        gpustat_putf(&line, "%" PRId64 " GPU%s", place->gpus, gpustat_plural(place->gpus));

    gpustat_putf(&line, " in %s", gpustat_span_of(job->partition).at);
    if (job->seconds)
        gpustat_putf(&line, ", %s", gpustat_duration_text(report->pool, job->seconds));
    gpustat_put(&line, ") has waited ");
    gpustat_put_age(&line, report->time - job->submit_time);
    gpustat_putf(&line, ": %s", job->reason);
    return gpustat_buffer_keep(&line, report->pool);
}

/* NULL if there are none. */
static const char *name_blockers(struct gpustat_pool *pool, struct gpustat_list blockers)
{
    size_t count = blockers.count;
    if (count == 0)
        return NULL;

    if (count > FEW_BLOCKERS)
        blockers.count = FEW_BLOCKERS;
    const char *more =
        count > FEW_BLOCKERS ? gpustat_print(pool, " and %zu more", count - FEW_BLOCKERS) : "";
    return gpustat_print(pool, "In its way: job%s %s%s.", gpustat_plural((int64_t)count),
                         gpustat_list_join(pool, &blockers, ", "), more);
}

static struct gpustat_list forecast_in_words(const struct gpustat_wording *wording,
                                             const struct gpustat_pending_reason *reason)
{
    const char *const possible[] = {
        gpustat_wait_sentence(wording, ""),
        gpustat_overtaking_sentence(wording, reason->start),
        gpustat_tasks_sentence(wording, " to go"),
        gpustat_finish_sentence(wording),
        gpustat_basis_sentence(wording),
    };
    struct gpustat_list sentences = {0};

    for (size_t i = 0; i < GPUSTAT_COUNT(possible); i++)
        if (possible[i])
            gpustat_list_add(wording->report->pool, &sentences, possible[i]);
    return sentences;
}

static void tell(struct gpustat_report *report, const struct gpustat_pending_reason *reason,
                 const struct gpustat_list *forecast)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_prose *lead = &report->lead;

    if (lead->count)
        gpustat_say(pool, lead, "");
    gpustat_say(pool, lead, headline(report, reason->place));
    for (size_t i = 0; i < forecast->count; i++)
        gpustat_say_indented(pool, lead, forecast->items[i]);
    for (size_t i = 0; i < reason->sentences.count; i++)
        gpustat_say_indented(pool, lead, reason->sentences.items[i]);

    gpustat_say_indented(pool, lead, name_blockers(pool, reason->blockers));
    gpustat_say_indented(pool, lead, reason->advice);
    gpustat_say(pool, lead, reason->fix_effect);
    gpustat_say_command(pool, lead, reason->fix);
}

static void add_row(const struct gpustat_wording *wording,
                    const struct gpustat_pending_reason *reason)
{
    struct gpustat_report *report = wording->report;
    const struct gpustat_job *job = reason->place->job;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

    row[CLUSTER] = gpustat_text(wording->sched->cluster->name);
    row[JOB] = gpustat_text(gpustat_job_name(report->pool, job));
    row[USER] = gpustat_text(job->user);
    row[PARTITION] = gpustat_text(job->partition);
    row[REASON] = gpustat_text(job->reason);
    row[CAUSE] = gpustat_text(gpustat_cause_word(reason->cause));
    row[EXPLANATION] = gpustat_text(gpustat_list_join(report->pool, &reason->sentences, " "));

    /* A job on hold has no place in line. */
    bool has_place = reason->knows_place && job->priority;
    row[AHEAD_JOBS] = gpustat_integer_if(has_place, reason->place->jobs_ahead);
    row[AHEAD_GPUS] = gpustat_integer_if(has_place, reason->place->gpus_ahead);
    row[START_TIME] = gpustat_time_cell(reason->start);
    row[BLOCKING_JOBS] = gpustat_list_cell(report, reason->blockers);
    row[ADVICE] = gpustat_text(reason->advice);
    row[FIX] = gpustat_text(reason->fix);

    row[STARTS] = gpustat_text(
        reason->cause == GPUSTAT_FOR_EVER ? "never" : gpustat_wait_word(wording, reason->start));
    gpustat_add_forecast(wording, &row[FORECAST]);
}

static void add_cluster(struct gpustat_report *report, const struct gpustat_gpu_nodes *gpu_nodes,
                        const struct gpustat_ids *jobs, int64_t work)
{
    const struct gpustat_sched *sched =
        jobs->count ? gpustat_model_scheduler(report->pool, gpu_nodes, true) : NULL;
    if (!sched)
        return;

    struct gpustat_pending_reasons reasons = gpustat_explain_pending(sched, jobs, getuid());
    gpustat_forecast_pending(sched, &reasons, work);

    for (size_t i = 0; i < reasons.count; i++) {
        struct gpustat_pending_reason *reason = &reasons.at[i];
        const struct gpustat_job *job = reason->place->job;
        const struct gpustat_wording wording = {report, sched, reason->forecast,
                                                job->uid == getuid() ? NULL : job->user};

        struct gpustat_list forecast = forecast_in_words(&wording, reason);
        if (report->rows.count < FEW_JOBS)
            tell(report, reason, &forecast);

        /* A table may have room for only the start of the explanation, so there the cause leads. */
        for (size_t s = 0; s < forecast.count; s++)
            gpustat_list_add(report->pool, &reason->sentences, forecast.items[s]);
        add_row(&wording, reason);
    }

    if (reasons.some_unjudged)
        gpustat_warn(report->pool, &report->warnings,
                     "a fix was sought for the first jobs only; name a job to get its own");
    if (!sched->sees_jobs)
        gpustat_warn(
            report->pool, &report->warnings,
            "PrivateData hides other people's jobs, and so the place in line and the wait");
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    /* A job may move to any partition. */
    plan->query.partitions = (struct gpustat_list){0};
    return gpustat_check_job_ids(&plan->query.jobs, error);
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    /* It may wait in a hidden one. */
    struct gpustat_query query = *inputs->query;
    query.all = true;

    struct gpustat_gpu_clusters clusters;
    if (gpustat_begin_report(&view, inputs->state, &query, report, &clusters, error) < 0)
        return -1;

    const struct gpustat_ids *jobs = gpustat_choose_waiting_jobs(inputs, report, error);
    if (!jobs)
        return -1;
    for (size_t s = 0; s < clusters.count; s++)
        add_cluster(report, &clusters.at[s], &jobs[s],
                    gpustat_forecast_work(inputs->state) / (int64_t)clusters.count);

    if (report->rows.count <= FEW_JOBS && !inputs->settings->top.is_set)
        report->spare_rows = report->rows.count;
    else
        gpustat_keep_first_rows(report, inputs->settings, FEW_ROWS);
    if (report->rows.count > FEW_JOBS)
        gpustat_note(report, "One job in full: slurm-gpustat why JOB");
    return 0;
}

const struct gpustat_view_entry gpustat_why_entry = {
    .view = &view,
    .help = "why your jobs wait, and what would start them",
    .example = "why",
    .example_help = "why does my job wait?",
    .takes =
        GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_SNAPSHOT_SETTINGS GPUSTAT_JOB_FILTERS
    "partition,jobs,top,iterate",
    .words = "jobs",
    .takes_several_owners = true,
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_PLAN | GPUSTAT_NEEDS_POLICY |
             GPUSTAT_NEEDS_REQUEST | GPUSTAT_NEEDS_FRESH | GPUSTAT_NEEDS_PAST,
    .names_reservations = true,
    .refine = refine,
    .wants_past = gpustat_why_wants_past,
    .build = build,
};
