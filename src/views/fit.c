/* fit: where and when a job would start. */
#include "common.h"

#include "model/fit/estimate.h"

enum {
    CLUSTER,
    PARTITION,
    TYPE,
    INFERRED,
    VERDICT,
    NODELIST,
    START_TIME,
    ASKED,
    OPTIONS,
    WHY_NOT,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [VERDICT] = GPUSTAT_COLUMN("verdict", "VERDICT", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                               "now, by_preemption, backfill_possible, later or never"),
    [NODELIST] = GPUSTAT_COLUMN("nodelist", "NODES", GPUSTAT_HOSTS, GPUSTAT_SHOWN,
                                "the nodes with room, or those that Slurm would use"),
    [START_TIME] = GPUSTAT_COLUMN("start_time", "START", GPUSTAT_TIME, GPUSTAT_IF_ANY,
                                  "the scheduler's estimate, unless the verdict is now"),
    [ASKED] = GPUSTAT_COLUMN("asked", "ASKED", GPUSTAT_BOOLEAN, 0,
                             "the scheduler was asked about this row"),
    [OPTIONS] = GPUSTAT_COLUMN("options", "OPTIONS", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_COMMAND,
                               "what to give srun, sbatch or salloc"),
    [WHY_NOT] = GPUSTAT_COLUMN("why_not", "WHY NOT NOW", GPUSTAT_TEXT,
                               GPUSTAT_IF_ANY | GPUSTAT_PROSE, "what is in the way"),
};

const struct gpustat_view gpustat_fit_view = {
    .name = "fit",
    .title = "Where the job fits",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
};

static const char *const verdicts[] = {
    [GPUSTAT_NOW] = "now",
    [GPUSTAT_BY_PREEMPTION] = "by_preemption",
    [GPUSTAT_BACKFILL_POSSIBLE] = "backfill_possible",
    [GPUSTAT_LATER] = "later",
    [GPUSTAT_NEVER] = "never",
};

static void add_row(struct gpustat_report *report, const struct gpustat_placement *placement)
{
    const struct gpustat_choice *choice = &placement->choice;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
    if (!row)
        return;

    row[CLUSTER] = gpustat_text(choice->survey->cluster->name);
    row[PARTITION] = gpustat_text(choice->partition->name);
    row[TYPE] = gpustat_text(choice->type->name);
    row[INFERRED] = gpustat_inferred_cell(report, choice->type->inferred);

    row[VERDICT] = gpustat_text(verdicts[choice->prospect]);
    row[NODELIST] = gpustat_list_cell(report, choice->nodes);
    row[START_TIME] = gpustat_time_cell(choice->start);
    row[ASKED] = gpustat_integer(choice->asked);
    row[OPTIONS] = gpustat_text(placement->options);
    row[WHY_NOT] = gpustat_text(choice->why_not);

    if (choice->prospect == GPUSTAT_BACKFILL_POSSIBLE)
        gpustat_note(report, "backfill_possible: there is room, and a short job may start well "
                             "before Slurm's estimate");
}

static int refine(struct gpustat_plan *plan, struct gpustat_error *error)
{
    (void)error;
    if (plan->settings.no_ask.is_set)
        plan->needs &= ~(unsigned)(GPUSTAT_NEEDS_POLICY | GPUSTAT_NEEDS_ESTIMATES);
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    const struct gpustat_placements *placements = inputs->placements;
    gpustat_date_report(&gpustat_fit_view, inputs->state, inputs->query, report);

    if (gpustat_some_went_unasked(placements))
        gpustat_note(report,
                     "The scheduler was asked about the best %d choices; the others "
                     "are from the records alone",
                     GPUSTAT_MAX_QUESTIONS);

    for (size_t i = 0; i < placements->count; i++)
        add_row(report, &placements->at[i]);

    bool fits_now = placements->count && placements->at[0].choice.prospect == GPUSTAT_NOW;
    report->status = fits_now ? GPUSTAT_OK : GPUSTAT_NO_ROOM;
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}

const struct gpustat_view_entry gpustat_fit_entry = {
    .view = &gpustat_fit_view,
    .help = "where and when a job would start, and the options to ask with",
    .example = "fit -G 2 -t 4h",
    .example_help = "where would my job start?",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_NODE_FILTERS GPUSTAT_JOB_FILTERS
    "from,gpus,cpus,mem,time,nodes,qos,no-ask",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_FEDERATION |
             GPUSTAT_NEEDS_POLICY | GPUSTAT_NEEDS_PLACEMENTS | GPUSTAT_NEEDS_ESTIMATES,
    .names_reservations = true,
    .refine = refine,
    .build = build,
};
