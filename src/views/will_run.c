/* will-run: one line on whether the job that srun is about to submit will wait. */
#include "common.h"
#include "limits/limits.h"
#include "sched/fit/fit.h"
#include "util/units.h"

static const struct gpustat_view view = {.name = "will-run", .title = "Whether a job starts now"};

/* The line is only for a job whose request is certain. */
static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_request *request = &plan->query.request;
    if (!request->gpus || request->not_understood)
        return gpustat_fail(error, "the job's request is not one that can be judged");

    /* Other partitions are judged too, to find one where it starts. */
    plan->query.partitions = (struct gpustat_list){0};
    return 0;
}

/* Slurm may share a job's totals out unevenly, and give one of several nodes GPUs of several types.
 */
static bool may_spread(const struct gpustat_request *request)
{
    return request->desc->size.max_nodes > 1 &&
           (!request->type || request->desc->size.max_nodes > request->desc->size.min_nodes);
}

static bool is_jobs_own(const struct gpustat_inputs *inputs,
                        const struct gpustat_partition *partition)
{
    const struct gpustat_list *named = &inputs->settings->partition.list;
    return named->count ? gpustat_list_has(named, partition->name)
                        : partition->flags & GPUSTAT_PARTITION_DEFAULT;
}

/* NULL if nothing as simple helps. */
static const char *way_out(struct gpustat_pool *pool, const struct gpustat_fit_rows *rows,
                           const struct gpustat_fit_row *own)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct gpustat_fit_row *other = &rows->at[i];
        if (other->will_run.start == GPUSTAT_STARTS &&
            !(other->place->partition->flags & GPUSTAT_PARTITION_HIDDEN))
            return gpustat_print(pool, "-p %s starts now%s", other->place->partition->name,
                                 other->will_run.is_preemptible ? ", but can be preempted" : "");
    }

    int64_t seconds = gpustat_safe_seconds(&own->will_run.max_time);
    if (seconds < GPUSTAT_SHORTEST_USEFUL)
        return NULL;
    return gpustat_print(pool, "-t %s starts now", gpustat_duration_text(pool, seconds));
}

static const char *describe_wait(struct gpustat_pool *pool, const struct gpustat_fit_rows *rows,
                                 const struct gpustat_fit_row *own)
{
    const struct gpustat_will_run *will_run = &own->will_run;
    bool is_for_ever = will_run->start == GPUSTAT_NEVER;
    const char *why = will_run->why;
    struct gpustat_buffer line = {0};

    if (will_run->limit)
        why = (is_for_ever ? gpustat_maximum_in_words
                           : gpustat_limit_in_words)(pool, will_run->limit, NULL);
    gpustat_putf(&line, "this job %s: %s", is_for_ever ? "cannot run" : "will wait", why);

    if (will_run->start_time)
        gpustat_putf(&line, "; by the time limits, until %s",
                     gpustat_when_text(pool, will_run->start_time, own->place->gpu_nodes->time));

    const char *way = way_out(pool, rows, own);
    if (way)
        gpustat_putf(&line, "; %s", way);
    return gpustat_buffer_keep(&line, pool);
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    /* The job's own partition may be hidden. */
    struct gpustat_query query = *inputs->query;
    query.all = true;

    struct gpustat_fit_rows rows;
    if (gpustat_find_fit(report->pool, inputs->state, &query, &rows, &report->warnings, error) < 0)
        return -1;

    const struct gpustat_fit_row *own = NULL;
    for (size_t i = 0; !own && i < rows.count; i++)
        if (is_jobs_own(inputs, rows.at[i].place->partition))
            own = &rows.at[i];

    if (own && own->will_run.start == GPUSTAT_STARTS)
        report->document = own->will_run.is_preemptible
                               ? "this job starts now, and can be preempted"
                               : "this job starts now";
    else if (own && own->will_run.start >= GPUSTAT_WAITS &&
             (own->will_run.limit || !may_spread(&query.request)))
        report->document = describe_wait(report->pool, &rows, own);

    return report->document ? 0 : gpustat_fail(error, "cannot tell whether the job starts now");
}

const struct gpustat_view_entry gpustat_will_run_entry = {
    .view = &view,
    .takes = GPUSTAT_NEW_JOB "partition,nodelist,constraint,account,clusters,cache,max-age",
    .job_command = GPUSTAT_SRUN,
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_PLAN | GPUSTAT_NEEDS_POLICY |
             GPUSTAT_NEEDS_REQUEST,
    .refine = refine,
    .build = build,
};
