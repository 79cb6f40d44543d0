/* fit: where and when a job would start. */
#include "common.h"

#include "fit_answer.h"
#include "model/fit/choices.h"
#include "model/fit/options.h"

#define FEW_ROWS 6
#define FEW_HOPELESS_ROWS 3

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
    GPU_MEM,
    STARTS,
    PREEMPTIBLE,
    STARTS_NOW,
    MAX_TIME,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [PARTITION] = GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition"),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [VERDICT] = GPUSTAT_COLUMN("verdict", "VERDICT", GPUSTAT_TEXT, GPUSTAT_KEPT,
                               "now, by_preemption, backfill_possible, later or never"),
    [NODELIST] = GPUSTAT_COLUMN("nodelist", "NODES", GPUSTAT_HOSTS, 0,
                                "the nodes with room, or those that would have it then"),
    [START_TIME] = GPUSTAT_COLUMN("start_time", "START", GPUSTAT_TIME, 0,
                                  "when it would start, unless the verdict is now"),
    [ASKED] = GPUSTAT_COLUMN("asked", "ASKED", GPUSTAT_BOOLEAN, 0,
                             "the scheduler was asked about this row"),
    [OPTIONS] = GPUSTAT_COLUMN("options", "OPTIONS", GPUSTAT_TEXT, GPUSTAT_COMMAND,
                               "what to give srun, sbatch or salloc"),
    [WHY_NOT] = GPUSTAT_COLUMN("why_not", "WHY NOT NOW", GPUSTAT_TEXT,
                               GPUSTAT_IF_ANY | GPUSTAT_PROSE, "what is in the way"),
    [GPU_MEM] = GPUSTAT_GPU_MEM_COLUMN(GPUSTAT_IF_ANY),
    [STARTS] = GPUSTAT_COLUMN("starts", "STARTS", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                              "when it would start, in a word"),
    [PREEMPTIBLE] = GPUSTAT_PREEMPTIBLE_COLUMN,
    [STARTS_NOW] = GPUSTAT_COLUMN("starts_now", "NOW", GPUSTAT_BOOLEAN, 0,
                                  "submitted normally, it starts at the next pass"),
    [MAX_TIME] = GPUSTAT_COLUMN("max_time_s", "NOW, UP TO", GPUSTAT_SECONDS, GPUSTAT_IF_ANY,
                                "the longest time limit with which it would"),
};

static const struct gpustat_view view = {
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

    const struct gpustat_outlook *outlook = &placement->outlook;
    bool is_known =
        outlook->start != GPUSTAT_MAY_START && !choice->survey->query->request.not_understood;
    row[GPU_MEM] = gpustat_memory_cell(gpustat_choice_gpu_mem(choice));
    row[STARTS] = gpustat_text(gpustat_start_word(report->pool, placement));
    row[STARTS_NOW] = gpustat_integer_if(is_known, outlook->start == GPUSTAT_STARTS);
    row[MAX_TIME] = gpustat_limit_cell(outlook->window.seconds);
    row[PREEMPTIBLE] = gpustat_preemptible_cell(report, outlook->is_preemptible);
}

static int refine(struct gpustat_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = &plan->settings;
    if (settings->best.is_set &&
        (settings->json.is_set || settings->format.is_set || settings->columns.is_set))
        return gpustat_misuse(error,
                              "--best prints only options; leave out --json, --format and -o");

    /* Each question to the scheduler uses up a job id. */
    if (settings->no_ask.is_set || settings->wait.is_set)
        plan->needs &= ~(unsigned)GPUSTAT_NEEDS_ESTIMATES;
    if (settings->wait.is_set)
        plan->needs &= ~(unsigned)GPUSTAT_NEEDS_FEDERATION;
    return 0;
}

/* What the exit status asks of a row. */
static bool is_good_enough(const struct gpustat_settings *settings,
                           const struct gpustat_placement *placement)
{
    const struct gpustat_choice *choice = &placement->choice;

    if (settings->within.is_set || settings->wait.is_set) {
        bool is_judged = placement->outlook.start != GPUSTAT_MAY_START &&
                         !choice->survey->query->request.not_understood;
        return is_judged &&
               gpustat_expected_start(placement) - choice->survey->time <= settings->within.number;
    }
    if (settings->best.is_set)
        return choice->prospect != GPUSTAT_NEVER;
    return choice->prospect == GPUSTAT_NOW;
}

/* The shell splits $(...) into words, but does not take quotes off them. */
static const char *bare_options(struct gpustat_pool *pool,
                                const struct gpustat_placement *placement)
{
    struct gpustat_list words = gpustat_option_words(pool, &placement->choice);
    struct gpustat_buffer line = {0};

    gpustat_put_safe(&line, gpustat_list_join(pool, &words, " "), GPUSTAT_SHOW_CONTROLS);
    gpustat_put(&line, "\n");
    return gpustat_buffer_keep(&line, pool);
}

static void give_best(struct gpustat_report *report, const struct gpustat_placements *placements,
                      const struct gpustat_placement *best)
{
    report->document = best ? bare_options(report->pool, best) : "";
    if (best || placements->count == 0)
        return;

    const char *why = placements->at->choice.why_not;
    gpustat_warn(report->pool, &report->warnings, "no options, as the job does not start %s: %s",
                 placements->at->choice.prospect == GPUSTAT_NEVER ? "anywhere" : "that soon",
                 why ? why : "it must wait");
}

static void warn_of_request(struct gpustat_report *report, const struct gpustat_inputs *inputs)
{
    const struct gpustat_request *request = &inputs->query->request;

    if (request->not_understood)
        gpustat_warn(report->pool, &report->warnings,
                     "cannot tell whether the job starts now, as this is not judged: %s",
                     request->not_understood);
    if (inputs->settings->script.is_set && !request->names_gpus)
        gpustat_warn(report->pool, &report->warnings,
                     "the script asks for no GPU; judged with one");
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    const struct gpustat_placements *placements = inputs->placements;
    const struct gpustat_placement *good = NULL;
    size_t possible = 0;
    bool stays_unsure = false;
    gpustat_date_report(&view, inputs->state, inputs->query, report);
    warn_of_request(report, inputs);

    for (size_t i = 0; i < placements->count; i++) {
        add_row(report, &placements->at[i]);
        if (!good && is_good_enough(inputs->settings, &placements->at[i]))
            good = &placements->at[i];
        if (placements->at[i].choice.prospect != GPUSTAT_NEVER)
            possible++;

        const struct gpustat_outlook *outlook = &placements->at[i].outlook;
        if (outlook->start == GPUSTAT_MAY_START && outlook->doubt_lasts)
            stays_unsure = true;
    }

    report->status = good ? GPUSTAT_OK : GPUSTAT_NO_ROOM;
    report->is_final = possible == 0 || stays_unsure || inputs->query->request.not_understood;
    gpustat_keep_first_rows(report, inputs->settings,
                            possible ? (size_t)gpustat_min((int64_t)possible, FEW_ROWS)
                                     : FEW_HOPELESS_ROWS);

    if (inputs->settings->best.is_set)
        give_best(report, placements, good);
    else
        gpustat_answer_in_words(inputs, report);
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}

const struct gpustat_view_entry gpustat_fit_entry = {
    .view = &view,
    .help = "where and when a job would start, and the options to ask with",
    .example = "fit -G 2 -t 4h",
    .example_help = "where would my job start?",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_SLURM_SETTINGS GPUSTAT_SNAPSHOT_SETTINGS
        GPUSTAT_NODE_FILTERS GPUSTAT_JOB_FILTERS GPUSTAT_NEW_JOB
    "script,within,wait,best,no-ask,top",
    .words = "script",
    .is_for_sbatch = true,
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_FEDERATION |
             GPUSTAT_NEEDS_PLAN | GPUSTAT_NEEDS_FRESH | GPUSTAT_NEEDS_POLICY |
             GPUSTAT_NEEDS_REQUEST | GPUSTAT_NEEDS_PLACEMENTS | GPUSTAT_NEEDS_ESTIMATES,
    .names_reservations = true,
    .refine = refine,
    .build = build,
};
