#include "fit.h"
#include "output/report.h"
#include "sched/fit/fit.h"
#include "util/units.h"

#include <inttypes.h>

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
    if (!section)
        return;

    *section = (struct gpustat_report){.view = &view,
                                       .pool = report->pool,
                                       .time = report->time,
                                       .mode = report->mode,
                                       .clusters = report->clusters};
    struct gpustat_cell *row = gpustat_add_row(section, &section->rows);
    if (!row)
        return;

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
