/* snapshot: the state as a document. It is registered as a view, but it stands here because it uses
 * the store. */
#include "store/snapshot.h"
#include "cluster/schedule.h"
#include "store/save.h"
#include "views/common.h"

static const struct gpustat_view view = {.name = "snapshot", .title = "The cluster's state"};

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    (void)error;

    /* What is left out of the file must not depend on the writer's own groups. */
    plan->query.all = true;

    /* Only `fit` speaks of the federation, and it needs the jobs. */
    if (plan->settings.with_jobs.is_set)
        plan->needs |= GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_FEDERATION | GPUSTAT_NEEDS_PAST;
    return 0;
}

static enum gpustat_past_wanted wants_past(const struct gpustat_inputs *inputs)
{
    return inputs->state->has_jobs ? GPUSTAT_PAST : GPUSTAT_NO_PAST;
}

/* What slurmdbd alone hides must not close a file that is otherwise for everyone. */
static void drop_private_past(struct gpustat_state *state)
{
    for (size_t c = 0; c < state->cluster_count; c++)
        if (state->clusters[c].past && (state->clusters[c].past->flags & GPUSTAT_PAST_PRIVATE))
            state->clusters[c].past = NULL;
}

/* Those that came with --from, and the flag that tells of some in hidden partitions. */
static void drop_jobs(struct gpustat_state *state)
{
    state->has_jobs = false;
    for (size_t c = 0; c < state->cluster_count; c++) {
        state->clusters[c].job_count = 0;
        state->clusters[c].flags &= ~GPUSTAT_JOBS_WITHHELD;
    }
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_state *state = inputs->state;
    if (gpustat_check_understood(state, error) < 0)
        return -1;

    if (!inputs->settings->all.is_set)
        gpustat_drop_hidden(report->pool, state);
    if (!inputs->settings->with_jobs.is_set)
        drop_jobs(state);

    gpustat_date_report(&view, state, inputs->query, report);
    report->is_private = gpustat_holds_private_data(state, GPUSTAT_PRIVATE_ANY);
    if (!report->is_private && !inputs->settings->share.number)
        drop_private_past(state);

    struct gpustat_buffer text = {0};
    gpustat_write_snapshot(state, &text);
    report->document = gpustat_buffer_keep(&text, report->pool);
    return 0;
}

const struct gpustat_view_entry gpustat_snapshot_entry = {
    .view = &view,
    .help = "save the cluster's state, for --from and the cache",
    .takes = GPUSTAT_SLURM_SETTINGS "from,output,share,public,with-jobs",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_PLAN | GPUSTAT_NEEDS_POLICY,
    .refine = refine,
    .wants_past = wants_past,
    .build = build,
};
