/* outlook: one line on whether the job that srun is about to submit will wait. */
#include "common.h"

#include "base/words.h"
#include "model/fit/conclusion.h"

static const struct gpustat_view view = {.name = "outlook", .title = "Whether a job starts now"};

/* The line is only for a job whose request is certain. */
static int refine(struct gpustat_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_request *request = &plan->query.request;
    if (!request->names_gpus || request->not_understood)
        return gpustat_fail(error, "the job's request is not one that can be judged");

    /* Other partitions are judged too, to find one where it starts. */
    plan->query.partitions = (struct gpustat_list){0};
    return 0;
}

/* Without -N, Slurm may spread a job's tasks or GPUs over more nodes than were judged. So may it
 * give a job of several nodes GPUs of several types. */
static bool may_spread(const struct gpustat_inputs *inputs)
{
    const struct gpustat_settings *settings = inputs->settings;
    const struct gpustat_request *request = &inputs->query->request;

    if (!request->type && request->nodes > 1)
        return true;
    return !settings->nodes.is_set &&
           (settings->tasks.number > 1 || (settings->gpus_in_all.is_set && request->gpus > 1));
}

static bool is_jobs_own(const struct gpustat_inputs *inputs,
                        const struct gpustat_partition *partition)
{
    const struct gpustat_list *named = &inputs->settings->partition.list;
    return named->count ? gpustat_list_has(named, partition->name)
                        : partition->flags & GPUSTAT_PARTITION_DEFAULT;
}

/* NULL if nothing as simple helps. */
static const char *way_out(struct gpustat_pool *pool, const struct gpustat_placements *placements,
                           const struct gpustat_placement *own)
{
    for (size_t i = 0; i < placements->count; i++) {
        const struct gpustat_placement *other = &placements->at[i];
        if (other->outlook.start == GPUSTAT_STARTS &&
            !(other->choice.partition->flags & GPUSTAT_PARTITION_HIDDEN))
            return gpustat_print(pool, "-p %s starts now%s", other->choice.partition->name,
                                 other->outlook.is_preemptible ? ", but can be preempted" : "");
    }

    int64_t seconds = gpustat_safe_seconds(&own->outlook.window);
    if (seconds < GPUSTAT_SHORTEST_USEFUL)
        return NULL;
    return gpustat_print(pool, "-t %s starts now", gpustat_duration_text(pool, seconds));
}

static const char *describe_wait(struct gpustat_pool *pool,
                                 const struct gpustat_placements *placements,
                                 const struct gpustat_placement *own)
{
    const struct gpustat_choice *choice = &own->choice;
    struct gpustat_buffer line = {0};

    /* srun is granted its nodes on the spot if no waiting job has a higher priority. */
    bool may_pass = choice->prospect == GPUSTAT_BACKFILL_POSSIBLE && !own->outlook.limit;
    gpustat_put(&line,
                choice->prospect == GPUSTAT_NEVER ? "this job cannot run" : "this job will wait");
    if (choice->start)
        gpustat_putf(&line, " until about %s",
                     gpustat_moment_text(pool, choice->start, choice->survey->time));

    const char *why = own->outlook.limit ? own->outlook.why : choice->why_not;
    if (may_pass)
        gpustat_put(&line, ", if a waiting job has a higher priority");
    else if (why)
        gpustat_putf(&line, ": %s", why);

    const char *way = way_out(pool, placements, own);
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

    struct gpustat_placements placements;
    if (gpustat_place_by_records(report->pool, inputs->state, &query, &placements,
                                 &report->warnings, error) < 0)
        return -1;

    const struct gpustat_placement *own = NULL;
    for (size_t i = 0; !own && i < placements.count; i++)
        if (is_jobs_own(inputs, placements.at[i].choice.partition))
            own = &placements.at[i];

    if (own && own->outlook.start == GPUSTAT_STARTS)
        report->document = own->outlook.is_preemptible ? "this job starts now, and can be preempted"
                                                       : "this job starts now";
    else if (own && own->outlook.start == GPUSTAT_WAITS &&
             (own->outlook.limit || !may_spread(inputs)))
        report->document = describe_wait(report->pool, &placements, own);
    return report->document ? 0 : gpustat_fail(error, "cannot tell whether the job starts now");
}

const struct gpustat_view_entry gpustat_outlook_entry = {
    .view = &view,
    .takes =
        GPUSTAT_NEW_JOB "job-word,partition,nodelist,constraint,account,clusters,cache,max-age",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_PLAN | GPUSTAT_NEEDS_POLICY |
             GPUSTAT_NEEDS_REQUEST,
    .refine = refine,
    .build = build,
};
