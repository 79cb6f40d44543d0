/* What `fit` says before its table: of the job itself, and of where it would start. */
#include "fit.h"
#include "forecasts.h"
#include "output/report.h"
#include "sched/fit/fit.h"
#include "sched/will_run.h"
#include "util/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    NODES,
    TASKS,
    CPUS,
    MEM,
    GPUS,
    TIME_LIMIT,
};

static const struct gpustat_column columns[] = {
    [NODES] = GPUSTAT_COLUMN("nodes", "NODES", GPUSTAT_INTEGER, 0, "the fewest that it can have"),
    [TASKS] = GPUSTAT_COLUMN("tasks", "TASKS", GPUSTAT_INTEGER, 0, "on those nodes together"),
    [CPUS] = GPUSTAT_COLUMN("cpus", "CPUS", GPUSTAT_INTEGER, 0, "the same"),
    [MEM] = GPUSTAT_COLUMN("mem_mib", "MEM", GPUSTAT_MIB, 0, "the same, if it names an amount"),
    [GPUS] = GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, 0, "the same"),
    [TIME_LIMIT] = GPUSTAT_COLUMN("time_limit_s", "TIME", GPUSTAT_SECONDS, 0, "if it has one"),
};

static const struct gpustat_view view = {
    .name = "job",
    .title = "What the script asks for",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
};

static const char *count_of(struct gpustat_pool *pool, int64_t count, const char *noun)
{
    return gpustat_print(pool, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void note_size(struct gpustat_report *report, const struct gpustat_cell *row)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_list parts = {0};

    gpustat_list_add(pool, &parts, count_of(pool, row[GPUS].integer, "GPU"));
    gpustat_list_add(pool, &parts, count_of(pool, row[NODES].integer, "node"));
    gpustat_list_add(pool, &parts, count_of(pool, row[TASKS].integer, "task"));
    gpustat_list_add(pool, &parts, count_of(pool, row[CPUS].integer, "CPU"));
    if (row[MEM].known)
        gpustat_list_add(pool, &parts, gpustat_size_text(pool, row[MEM].integer));
    if (row[TIME_LIMIT].known)
        gpustat_list_add(pool, &parts, gpustat_duration_text(pool, row[TIME_LIMIT].integer));
    gpustat_note(report, "The job in all: %s.", gpustat_list_join(pool, &parts, ", "));
}

static void add_size(struct gpustat_report *report, const struct gpustat_request *request)
{
    struct gpustat_job_totals totals = gpustat_job_totals(request->desc);
    struct gpustat_report *section = gpustat_alloc(report->pool, 1, sizeof *section);

    *section = (struct gpustat_report){.view = &view,
                                       .pool = report->pool,
                                       .time = report->time,
                                       .mode = report->mode,
                                       .clusters = report->clusters};
    struct gpustat_cell *row = gpustat_add_row(section, &section->rows);

    row[NODES] = gpustat_integer(request->desc->size.min_nodes);
    row[TASKS] = gpustat_integer(totals.tasks);
    row[CPUS] = gpustat_integer(totals.cpus);
    row[MEM] = gpustat_integer_if(totals.mem_mib > 0, totals.mem_mib);
    row[GPUS] = gpustat_integer(totals.gpus);
    row[TIME_LIMIT] = gpustat_integer_if(request->seconds && request->seconds < GPUSTAT_UNLIMITED,
                                         request->seconds);

    report->sections = section;
    report->section_count = 1;
    note_size(report, row);
}

/* Does nothing for NULL. */
static void remark(struct gpustat_report *report, const char *sentence)
{
    if (!sentence)
        return;

    gpustat_say(report->pool, &report->lead, sentence);
    gpustat_warn(report->pool, &report->warnings, "%s", sentence);
}

static bool can_run_in(const struct gpustat_fit_rows *rows, const char *name)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct gpustat_partition *partition = rows->at[i].place->partition;
        bool is_it = name ? strcmp(partition->name, name) == 0
                          : partition->flags & GPUSTAT_PARTITION_DEFAULT;
        if (is_it && rows->at[i].will_run.start != GPUSTAT_NEVER)
            return true;
    }
    return false;
}

/* NULL if sbatch would take the script as it stands, or if a submit filter may choose for it. */
static const char *why_it_needs_partition(struct gpustat_pool *pool,
                                          const struct gpustat_inputs *inputs)
{
    const struct gpustat_fit_rows *rows = inputs->fit;
    const struct gpustat_list *named = &inputs->query->partitions;
    if (inputs->query->request.reservation || !rows->count ||
        rows->at->will_run.start == GPUSTAT_NEVER || rows->scheds[0]->schedule->has_submit_filter)
        return NULL;

    if (!named->count && !can_run_in(rows, NULL))
        return "It needs -p, as it cannot run in the default partition.";
    for (size_t i = 0; rows->scheds[0]->schedule->enforces_all_partitions && i < named->count; i++)
        if (!can_run_in(rows, named->items[i]))
            return gpustat_print(pool, "It may need our -p, as it cannot run in %s.",
                                 named->items[i]);
    return NULL;
}

void gpustat_describe_job(const struct gpustat_inputs *inputs, struct gpustat_report *report)
{
    const struct gpustat_request *request = &inputs->query->request;
    const struct gpustat_job_desc *desc = request->desc;
    struct gpustat_list pitfalls = gpustat_find_pitfalls(report->pool, desc);

    for (size_t i = 0; i < desc->remarks.count; i++)
        remark(report, desc->remarks.items[i]);
    if (desc->script && !desc->foreign && !request->gpus && !desc->size.other_gres.count)
        remark(report, "The script asks for no GPU.");
    for (size_t i = 0; i < pitfalls.count; i++)
        remark(report, pitfalls.items[i]);

    if (inputs->fit->own_refusal)
        remark(report, gpustat_print(report->pool, "It needs our options, as without them %s",
                                     inputs->fit->own_refusal));
    if (desc->script && !desc->foreign)
        remark(report, why_it_needs_partition(report->pool, inputs));

    if (request->not_understood)
        gpustat_warn(report->pool, &report->warnings,
                     "cannot tell whether the job starts now, as this is not judged: %s",
                     request->not_understood);
    else if (desc->script)
        add_size(report, request);
}

/* " on a100 in gpu, where it can be preempted" */
static const char *where(struct gpustat_pool *pool, const struct gpustat_fit_row *fit)
{
    const struct gpustat_will_run *will_run = &fit->will_run;
    const struct gpustat_reservation *magnet = will_run->magnet;
    const char *inside = "";

    if (magnet)
        inside = gpustat_print(pool, ", in reservation %s, which ends at %s", magnet->name,
                               gpustat_when_text(pool, magnet->end, fit->place->gpu_nodes->time));

    const char *type = gpustat_print(pool, " on %s", fit->place->type->name);
    if (fit->place->mixes_types)
        type = fit->request->gpus ? " on any GPUs" : "";

    const char *spread = "";
    if (fit->request->nodes > fit->request->desc->size.min_nodes && !fit->is_uneven)
        spread = gpustat_print(pool, ", over %" PRId64 " nodes", fit->request->nodes);

    return gpustat_print(pool, "%s in %s%s%s%s%s", type, fit->place->partition->name, spread,
                         inside, will_run->preempts ? ", by preempting" : "",
                         will_run->is_preemptible ? ", where it can be preempted" : "");
}

/* NULL if there is no such time. */
static const char *by_limits(struct gpustat_pool *pool, const struct gpustat_fit_row *fit)
{
    int64_t time = fit->will_run.start_time;

    return time ? gpustat_when_text(pool, time, fit->place->gpu_nodes->time) : NULL;
}

/* "starts now on a100 in gpu", to follow "it". */
static const char *what_it_does(struct gpustat_pool *pool, const struct gpustat_fit_row *fit)
{
    const char *place = where(pool, fit);
    int64_t wait = gpustat_likely_wait(fit);

    if (fit->is_held)
        return gpustat_print(pool, "must wait%s, as %s", place, fit->will_run.why);
    if (fit->will_run.start != GPUSTAT_WAITS)
        return gpustat_print(pool, "%s now%s",
                             fit->will_run.start == GPUSTAT_STARTS ? "starts" : "may start", place);
    if (wait != GPUSTAT_UNKNOWN_START)
        return gpustat_print(pool, "likely starts in about %s%s", gpustat_estimate_text(pool, wait),
                             place);
    if (fit->will_run.start_time)
        return gpustat_print(pool, "starts at %s%s, if every job runs to its limit",
                             by_limits(pool, fit), place);
    return gpustat_print(pool, "must wait%s, for a time that cannot be told", place);
}

static void say_command(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                        const struct gpustat_fit_row *fit, const char *partitions)
{
    struct gpustat_pool *pool = report->pool;
    const char *options = gpustat_options_text(pool, fit->place, fit->request, partitions);
    const char *script = inputs->settings->script.text;
    if (script && *script == '-' && script[1])
        script = gpustat_print(pool, "./%s", script);
    if (!script && fit->request->desc->is_for_sbatch)
        script = "-";

    const char *command = gpustat_print(pool, "srun %s --pty bash", options);
    if (script)
        command =
            gpustat_print(pool, "sbatch %s %s", options,
                          strcmp(script, "-") == 0 ? "SCRIPT" : gpustat_shell_word(pool, script));
    gpustat_say_command(pool, &report->lead, command);
}

static void say_best(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                     const struct gpustat_fit_row *best)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_prose *lead = &report->lead;
    const struct gpustat_wording wording = {report, inputs->fit->scheds[best->cluster],
                                            best->forecast, NULL};

    if (best->will_run.start == GPUSTAT_NEVER) {
        gpustat_say(pool, lead, "This job cannot run as it is.");
        return;
    }

    const char *tasks = gpustat_tasks_sentence(&wording, where(pool, best));
    const char *wait = gpustat_wait_sentence(&wording, tasks ? "" : where(pool, best));
    if (tasks || wait) {
        gpustat_say(pool, lead, tasks ? tasks : wait);
        gpustat_say_indented(pool, lead, tasks ? wait : NULL);
    } else {
        const char *deed = what_it_does(pool, best);
        gpustat_say(pool, lead,
                    gpustat_print(pool, "%c%s:", toupper((unsigned char)*deed), deed + 1));
    }

    gpustat_say_indented(pool, lead,
                         gpustat_overtaking_sentence(&wording, best->will_run.start_time));
    if ((tasks || wait) && best->will_run.start_time)
        gpustat_say_indented(
            pool, lead,
            gpustat_print(pool, "If every job ran to its limit, it would %s %s.",
                          tasks || gpustat_likely_wait(best) == GPUSTAT_UNKNOWN_START ? "start at"
                                                                                      : "be",
                          by_limits(pool, best)));
    gpustat_say_indented(pool, lead, gpustat_finish_sentence(&wording));
    gpustat_say_indented(pool, lead, gpustat_basis_sentence(&wording));
    say_command(inputs, report, best, gpustat_partitions_to_offer(pool, inputs->fit, best));
}

static void say_change(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                       const struct gpustat_change *change)
{
    struct gpustat_pool *pool = report->pool;
    const struct gpustat_fit_row *row = change->row;
    const char *deed = what_it_does(pool, row);

    /* The run times of a job that is cut short are not those of the job. */
    if (gpustat_likely_finish(row) != GPUSTAT_UNKNOWN_START &&
        row->time_limit == inputs->fit->at->time_limit)
        deed = gpustat_print(pool, "is likely done in about %s%s",
                             gpustat_estimate_text(pool, gpustat_likely_finish(row)),
                             where(pool, row));

    gpustat_say(pool, &report->lead, gpustat_print(pool, "With %s, it %s:", change->what, deed));
    if (inputs->fit->at->forecast->basis == GPUSTAT_NO_BASIS)
        gpustat_say_indented(pool, &report->lead,
                             gpustat_basis_sentence(&(struct gpustat_wording){
                                 report, inputs->fit->scheds[row->cluster], row->forecast, NULL}));
    say_command(inputs, report, row, NULL);
}

void gpustat_answer_in_words(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                             int64_t work)
{
    if (inputs->fit->count == 0)
        return;
    say_best(inputs, report, inputs->fit->at);

    struct gpustat_changes changes =
        gpustat_find_sooner(report->pool, inputs->query, inputs->fit, work);
    for (size_t i = 0; i < changes.count; i++)
        say_change(inputs, report, &changes.at[i]);
}
