/* fit: where and when a job would start. */
#include "fit.h"

#include "common.h"
#include "forecasts.h"
#include "sched/fit/fit.h"
#include "sched/will_run.h"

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
    PRIORITY,
    PREEMPTS,
    FORECAST,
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
                                  "its start if every job runs to its limit; null if now"),
    [ASKED] = GPUSTAT_COLUMN("asked", "ASKED", GPUSTAT_BOOLEAN, 0,
                             "the site's submit filters were asked about this row"),
    [OPTIONS] = GPUSTAT_COLUMN("options", "OPTIONS", GPUSTAT_TEXT, GPUSTAT_COMMAND,
                               "what to give srun, sbatch or salloc"),
    [WHY_NOT] = GPUSTAT_COLUMN("why_not", "WHY NOT NOW", GPUSTAT_TEXT,
                               GPUSTAT_IF_ANY | GPUSTAT_PROSE, "what is in the way"),
    [GPU_MEM] = GPUSTAT_GPU_MEM_COLUMN(GPUSTAT_IF_ANY),
    [STARTS] = GPUSTAT_COLUMN("starts", "STARTS", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                              "when it would likely start, in words"),
    [PREEMPTIBLE] = GPUSTAT_PREEMPTIBLE_COLUMN,
    [STARTS_NOW] = GPUSTAT_COLUMN("starts_now", "NOW", GPUSTAT_BOOLEAN, 0,
                                  "submitted normally, it starts at the next pass"),
    [MAX_TIME] = GPUSTAT_COLUMN("max_time_s", "NOW, UP TO", GPUSTAT_SECONDS, GPUSTAT_IF_ANY,
                                "the longest time limit with which it would"),
    [PRIORITY] = GPUSTAT_COLUMN("priority", "PRIORITY", GPUSTAT_INTEGER, 0,
                                "the priority that Slurm would give it"),
    [PREEMPTS] = GPUSTAT_COLUMN("preempts", "PREEMPTS", GPUSTAT_BOOLEAN, 0,
                                "it would start by preempting other jobs"),
    [FORECAST] = GPUSTAT_FORECAST_COLUMNS,
};

static const struct gpustat_view view = {
    .name = "fit",
    .title = "Where the job fits",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
};

static const char *verdict_of(const struct gpustat_will_run *will_run)
{
    if (will_run->start == GPUSTAT_STARTS)
        return "now";
    if (will_run->start == GPUSTAT_NEVER)
        return "never";
    if (will_run->preempts)
        return "by_preemption";
    return will_run->has_room && !will_run->limit ? "backfill_possible" : "later";
}

static const char *start_word(const struct gpustat_wording *wording,
                              const struct gpustat_will_run *will_run)
{
    static const char *const words[] = {
        [GPUSTAT_STARTS] = "now", [GPUSTAT_MAY_START] = "maybe now", [GPUSTAT_NEVER] = "never"};

    return will_run->start == GPUSTAT_WAITS ? gpustat_wait_word(wording, will_run->start_time)
                                            : words[will_run->start];
}

/* Rows with the same nodes share one cell. */
static struct gpustat_cell nodes_cell(struct gpustat_report *report, struct gpustat_map *cells,
                                      const struct gpustat_fit_row *fit)
{
    const struct gpustat_cluster *cluster = fit->place->gpu_nodes->cluster;
    const struct gpustat_ids *nodes = &fit->will_run.nodes;
    const void *const key[] = {cluster, nodes->at};

    struct gpustat_span both = {(const char *)key, sizeof key};
    const struct gpustat_list *known = gpustat_map_get(cells, both);
    if (known)
        return (struct gpustat_cell){.known = true, .list = known};

    struct gpustat_list names = {0};
    for (size_t i = 0; i < nodes->count; i++)
        gpustat_list_add(report->pool, &names, cluster->nodes[nodes->at[i]].name);
    gpustat_list_sort(&names);

    struct gpustat_cell cell = gpustat_list_cell(report, names);
    gpustat_map_put(report->pool, cells, both, cell.list);
    return cell;
}

static void add_row(struct gpustat_report *report, struct gpustat_map *node_cells,
                    const struct gpustat_sched *sched, const struct gpustat_fit_row *fit)
{
    const struct gpustat_wording wording = {report, sched, fit->forecast, NULL};
    const struct gpustat_place *place = fit->place;
    const struct gpustat_will_run *will_run = &fit->will_run;
    struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

    row[CLUSTER] = gpustat_text(place->gpu_nodes->cluster->name);
    row[PARTITION] = gpustat_text(place->partition->name);
    row[TYPE] = gpustat_text(place->type->name);
    row[INFERRED] = gpustat_inferred_cell(report, place->type->inferred);
    row[GPU_MEM] = gpustat_memory_cell(gpustat_gpu_mem_in(place));
    row[OPTIONS] = gpustat_text(gpustat_options_text(report->pool, place, fit->request, NULL));
    row[PRIORITY] = gpustat_integer_if(fit->priority && !will_run->is_barred, fit->priority);
    row[ASKED] = gpustat_integer(fit->asked);

    bool is_known = will_run->start != GPUSTAT_MAY_START && !fit->request->not_understood;
    row[VERDICT] = gpustat_text(verdict_of(will_run));
    row[STARTS] = gpustat_text(start_word(&wording, will_run));
    row[STARTS_NOW] = gpustat_integer_if(is_known, will_run->start == GPUSTAT_STARTS);
    row[START_TIME] = gpustat_time_cell(will_run->start_time);
    row[NODELIST] = nodes_cell(report, node_cells, fit);
    row[WHY_NOT] = gpustat_text(will_run->why);
    row[MAX_TIME] = gpustat_limit_cell(will_run->max_time.seconds);
    row[PREEMPTS] = gpustat_integer(will_run->preempts);
    row[PREEMPTIBLE] = gpustat_preemptible_cell(report, will_run->is_preemptible);
    gpustat_add_forecast(&wording, &row[FORECAST]);

    if (will_run->start == GPUSTAT_MAY_START && !fit->request->not_understood)
        gpustat_warn(report->pool, &report->warnings, GPUSTAT_CANNOT_TELL, will_run->why);
    if (will_run->start == GPUSTAT_WAITS && !sched->sees_jobs)
        gpustat_warn(report->pool, &report->warnings,
                     "the wait is unknown, as PrivateData hides the queue");
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_settings *settings = &plan->settings;
    if (settings->best.is_set &&
        (settings->json.is_set || settings->format.is_set || settings->columns.is_set))
        return gpustat_misuse(error,
                              "--best prints only options; leave out --json, --format and -o");

    /* Each question to the scheduler uses up a job id. */
    if (settings->no_ask.is_set || settings->wait.is_set)
        plan->needs &= ~(unsigned)GPUSTAT_NEEDS_FILTERS;
    if (settings->wait.is_set)
        plan->needs &= ~(unsigned)GPUSTAT_NEEDS_FEDERATION;
    return 0;
}

/* A script that waits for room, or takes the first row with it, reads no forecast. */
static bool wants_forecast(const struct gpustat_inputs *inputs)
{
    const struct gpustat_fit_rows *rows = inputs->fit;

    return rows->count && !inputs->settings->wait.is_set &&
           !(inputs->settings->best.is_set && inputs->query->request.array_tasks <= 1 &&
             rows->at->will_run.start < GPUSTAT_WAITS);
}

static enum gpustat_past_wanted wants_past(const struct gpustat_inputs *inputs)
{
    const struct gpustat_fit_rows *rows = inputs->fit;
    if (!wants_forecast(inputs))
        return GPUSTAT_NO_PAST;

    for (size_t i = 0; i < rows->count; i++)
        if (rows->at[i].will_run.start == GPUSTAT_WAITS)
            return GPUSTAT_PAST;

    /* A change to a job that cannot run as it is may have to wait. */
    if (rows->at->will_run.start == GPUSTAT_NEVER)
        return GPUSTAT_CACHED_PAST;
    if (inputs->query->request.array_tasks <= 1 || rows->at->will_run.start != GPUSTAT_STARTS)
        return GPUSTAT_NO_PAST;
    return gpustat_all_start_now(rows, rows->at) ? GPUSTAT_CACHED_PAST : GPUSTAT_PAST;
}

/* What the exit status asks of a row. */
static bool is_good_enough(const struct gpustat_settings *settings,
                           const struct gpustat_fit_row *fit)
{
    const struct gpustat_will_run *will_run = &fit->will_run;

    if (will_run->start == GPUSTAT_STARTS)
        return true;
    if (settings->within.is_set || settings->wait.is_set)
        return will_run->start_time && !fit->request->not_understood &&
               will_run->start_time - fit->place->gpu_nodes->time <= settings->within.number;
    return settings->best.is_set && will_run->start != GPUSTAT_NEVER;
}

/* The shell splits $(...) into words, but does not take quotes off them. */
static int put_bare_options(struct gpustat_report *report, const struct gpustat_fit_rows *rows,
                            const struct gpustat_fit_row *fit, struct gpustat_error *error)
{
    struct gpustat_pool *pool = report->pool;
    const char *script = gpustat_span_of(fit->request->desc->script_name).at;
    struct gpustat_list words = gpustat_option_words(pool, fit->place, fit->request,
                                                     gpustat_partitions_to_offer(pool, rows, fit));

    for (size_t i = 0; i < words.count; i++)
        if (strpbrk(words.items[i], " \t\n"))
            return gpustat_misuse(error, "the shell would split '%s'; give it to sbatch itself",
                                  words.items[i]);
    if (*script == '-')
        gpustat_list_add(pool, &words, "--");

    struct gpustat_buffer line = {0};
    gpustat_put_safe(&line, gpustat_list_join(pool, &words, " "), GPUSTAT_SHOW_CONTROLS);
    gpustat_put(&line, "\n");
    report->document = gpustat_buffer_keep(&line, pool);
    return 0;
}

static int give_best(struct gpustat_report *report, const struct gpustat_fit_rows *rows,
                     const struct gpustat_fit_row *best, struct gpustat_error *error)
{
    report->document = "";
    if (best)
        return put_bare_options(report, rows, best, error);

    if (rows->count)
        gpustat_warn(report->pool, &report->warnings,
                     "no options, as the job does not start %s: %s",
                     rows->at->will_run.start == GPUSTAT_NEVER ? "anywhere" : "that soon",
                     rows->at->will_run.why);
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_fit_rows *rows = inputs->fit;
    const struct gpustat_fit_row *good = NULL;
    struct gpustat_map node_cells = {0};
    size_t possible = 0;

    gpustat_date_report(&view, inputs->state, inputs->query, report);
    gpustat_describe_job(inputs, report);

    int64_t work = wants_forecast(inputs) ? gpustat_forecast_work(inputs->state) : 0;
    work = gpustat_forecast_fits(rows, 1, work);

    for (size_t i = 0; i < rows->count; i++) {
        add_row(report, &node_cells, rows->scheds[rows->at[i].cluster], &rows->at[i]);
        bool is_vetted = rows->at[i].asked || !rows->were_asked || !inputs->settings->best.is_set;
        if (!good && is_vetted && is_good_enough(inputs->settings, &rows->at[i]))
            good = &rows->at[i];
        possible += rows->at[i].will_run.start != GPUSTAT_NEVER;
    }

    /* What is hidden now stays so. */
    bool stays_unsure = rows->count && rows->at->will_run.start == GPUSTAT_MAY_START;
    report->status = good ? GPUSTAT_OK : GPUSTAT_NO_ROOM;
    report->is_final = possible == 0 || stays_unsure || inputs->query->request.not_understood ||
                       gpustat_is_given(inputs->query->request.desc, GPUSTAT_OPT_HOLD);
    gpustat_keep_first_rows(report, inputs->settings,
                            possible ? (size_t)gpustat_min((int64_t)possible, FEW_ROWS)
                                     : FEW_HOPELESS_ROWS);

    if (inputs->settings->best.is_set && give_best(report, rows, good, error) < 0)
        return -1;
    if (!inputs->settings->best.is_set)
        gpustat_answer_in_words(inputs, report, inputs->settings->json.is_set ? 0 : work);
    return 0;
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
    .job_command = GPUSTAT_SBATCH,
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_FEDERATION |
             GPUSTAT_NEEDS_PLAN | GPUSTAT_NEEDS_FRESH | GPUSTAT_NEEDS_POLICY |
             GPUSTAT_NEEDS_REQUEST | GPUSTAT_NEEDS_FIT | GPUSTAT_NEEDS_FILTERS | GPUSTAT_NEEDS_PAST,
    .names_reservations = true,
    .refine = refine,
    .wants_past = wants_past,
    .build = build,
};
