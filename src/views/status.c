/* status: the summary, the nodes and the queue from one reading. Its own rows are a banner. */
#include "status.h"

#include "sample.h"
#include "sched/queue/backlog.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

extern const struct gpustat_view_entry gpustat_summary_entry, gpustat_nodes_entry,
    gpustat_queue_entry;

/* Of the times at which GPUs are taken, so many are told apart. */
#define MOST_STEPS 2

enum {
    CLUSTER,
    TYPE,
    INFERRED,
    AVAILABLE,
    TOTAL,
    DOWN,
    WAITING_JOBS,
    FREE_UNTIL,
    USAGE
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [AVAILABLE] =
        GPUSTAT_COLUMN("available", "AVAIL", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,
                       "GPUs that the scheduler would grant now"),
    [TOTAL] = GPUSTAT_COLUMN("total", "TOTAL", GPUSTAT_INTEGER, GPUSTAT_SHOWN, "all GPUs"),
    [DOWN] = GPUSTAT_COLUMN("down", "DOWN", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                            "idle GPUs whose node or partition takes no jobs"),
    [WAITING_JOBS] = GPUSTAT_COLUMN("waiting_jobs", "WAITING", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,
                                    "jobs that name the type and only need room"),
    [FREE_UNTIL] = GPUSTAT_COLUMN("free_until", "FREE FOR HOW LONG", GPUSTAT_TEXT,
                                  GPUSTAT_IF_ANY | GPUSTAT_PROSE,
                                  "when plans and reservations take the available GPUs"),
    [USAGE] = GPUSTAT_COLUMN("usage", "USAGE", GPUSTAT_BAR, 0,
                             "used, unavailable and available as a bar"),
};

static const struct gpustat_view view = {
    .name = "status",
    .title = "GPU status",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .has_sections = true,
};

/* One node's available GPUs. */
struct max_time {
    int64_t until; /* first, for gpustat_compare_int64 */
    int64_t gpus;
};

/* What the other sections have on one type. */
struct of_type {
    int64_t open_ended;
    size_t max_time_count;
    struct max_time *max_times;
    int64_t waiting_jobs;
};

static struct of_type *type_of(struct gpustat_groups *types, const struct gpustat_report *section,
                               const struct gpustat_cell *row)
{
    const char *key[3] = {gpustat_type_label(section, row)};
    return gpustat_group(section->pool, types, sizeof(struct of_type), key, &(bool){false});
}

static void collect_max_times(struct gpustat_groups *types, const struct gpustat_report *nodes)
{
    for (size_t i = 0; i < nodes->rows.count; i++) {
        const struct gpustat_cell *row = nodes->rows.at[i];
        struct max_time max_time = {.gpus = gpustat_number_in(nodes, row, "available")};
        struct of_type *type = max_time.gpus ? type_of(types, nodes, row) : NULL;
        if (!type)
            continue;

        max_time.until = gpustat_number_in(nodes, row, "available_until");
        if (!max_time.until)
            type->open_ended += max_time.gpus;
        else
            *GPUSTAT_APPEND(nodes->pool, type->max_times, type->max_time_count) = max_time;
    }
}

/* "2 open-ended, 1 until Tue 04:57, 5 until 03:17 or later". NULL if none is available. */
static const char *describe_max_times(const struct gpustat_report *report, struct of_type *type)
{
    struct gpustat_pool *pool = report->pool;
    struct gpustat_list parts = {0};
    if (type->open_ended)
        gpustat_list_add(pool, &parts,
                         gpustat_print(pool, "%" PRId64 " open-ended", type->open_ended));
    if (type->max_time_count > 1)
        qsort(type->max_times, type->max_time_count, sizeof *type->max_times,
              gpustat_compare_int64);

    for (size_t left = type->max_time_count; left > 0;) {
        int64_t latest = type->max_times[left - 1].until;
        bool takes_rest = parts.count + 1 >= MOST_STEPS;
        struct max_time step = {0};

        for (; left > 0 && (takes_rest || type->max_times[left - 1].until == latest); left--)
            step = (struct max_time){type->max_times[left - 1].until,
                                     step.gpus + type->max_times[left - 1].gpus};
        gpustat_list_add(pool, &parts,
                         gpustat_print(pool, "%" PRId64 " until %s%s", step.gpus,
                                       gpustat_when_text(pool, step.until, report->time),
                                       step.until == latest ? "" : " or later"));
    }
    return parts.count ? gpustat_list_join(pool, &parts, ", ") : NULL;
}

static void collect_waiting(struct gpustat_groups *types, struct gpustat_report *report)
{
    const struct gpustat_report *queue = &report->sections[GPUSTAT_QUEUE_SECTION];
    int64_t for_any = 0;

    for (size_t i = 0; i < queue->totals.count; i++) {
        const struct gpustat_cell *row = queue->totals.at[i];
        struct of_type *type = type_of(types, queue, row);

        type->waiting_jobs = gpustat_number_in(queue, row, "waiting_jobs");
        if (strcmp(gpustat_text_in(queue, row, "type"), GPUSTAT_ANY_TYPE) == 0)
            for_any += type->waiting_jobs;
    }

    if (for_any)
        gpustat_note(report, "Jobs waiting for any type: %" PRId64, for_any);
}

static void add_rows(struct gpustat_report *report)
{
    const struct gpustat_report *summary = &report->sections[GPUSTAT_SUMMARY_SECTION];
    bool has_queue = report->section_count > GPUSTAT_QUEUE_SECTION;
    struct gpustat_groups types = {0};

    collect_max_times(&types, &report->sections[GPUSTAT_NODES_SECTION]);
    if (has_queue)
        collect_waiting(&types, report);

    for (size_t i = 0; i < summary->totals.count; i++) {
        const struct gpustat_cell *total = summary->totals.at[i];
        struct of_type *type = type_of(&types, summary, total);
        struct gpustat_cell *row = gpustat_add_row(report, &report->rows);

        for (size_t column = 0; column < GPUSTAT_COUNT(columns); column++)
            row[column] = gpustat_report_cell(summary, total, columns[column].key);
        row[INFERRED] = gpustat_inferred_cell(report, row[INFERRED].integer);
        row[WAITING_JOBS] = gpustat_integer_if(has_queue, type->waiting_jobs);
        row[FREE_UNTIL] = gpustat_text(describe_max_times(report, type));
    }
}

/* Each starts with the reader's warnings, as it would by itself. */
static int add_sections(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                        struct gpustat_error *error)
{
    static const struct gpustat_view_entry *const entries[GPUSTAT_SECTION_COUNT] = {
        [GPUSTAT_SUMMARY_SECTION] = &gpustat_summary_entry,
        [GPUSTAT_NODES_SECTION] = &gpustat_nodes_entry,
        [GPUSTAT_QUEUE_SECTION] = &gpustat_queue_entry,
    };
    struct gpustat_pool *pool = report->pool;
    size_t read_warnings = report->warnings.count;

    report->sections = gpustat_alloc(pool, GPUSTAT_SECTION_COUNT + 1, sizeof *report->sections);
    size_t count = inputs->state->has_jobs ? GPUSTAT_SECTION_COUNT : GPUSTAT_QUEUE_SECTION;
    report->section_count = count;

    for (size_t s = 0; s < count; s++) {
        struct gpustat_report *section = &report->sections[s];
        struct gpustat_query query = *inputs->query;
        struct gpustat_inputs own = {.query = &query, .state = inputs->state};
        query.who = query.who && s == GPUSTAT_NODES_SECTION;

        section->pool = pool;
        for (size_t i = 0; i < read_warnings; i++)
            gpustat_list_add(pool, &section->warnings, report->warnings.items[i]);
        if (entries[s]->build(&own, section, error) < 0)
            return -1;

        for (size_t i = 0; i < section->warnings.count; i++)
            gpustat_list_add_once(pool, &report->warnings, section->warnings.items[i]);
    }
    return 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    int64_t now = report->time;
    gpustat_date_report(&view, inputs->state, inputs->query, report);

    /* The readers' warnings name the server's files. */
    report->admin_warnings = report->warnings.count;

    /* A program that has named no format may still render a page. */
    bool has_page = inputs->format == GPUSTAT_HTML || inputs->format == GPUSTAT_TABLE;
    struct gpustat_places_to_ask places = {0};
    if ((has_page && gpustat_find_places_to_ask(report->pool, inputs, &places, error) < 0) ||
        add_sections(inputs, report, error) < 0)
        return -1;
    if (!inputs->state->has_jobs && inputs->settings->public.is_set &&
        (inputs->state->clusters->flags & GPUSTAT_PRIVATE_JOBS))
        gpustat_note(report, "The queue is private (PrivateData=jobs)");
    else if (!inputs->state->has_jobs)
        gpustat_warn(
            report->pool, &report->warnings,
            "the snapshot holds no jobs, so the queue is unknown; take it with --with-jobs");

    add_rows(report);
    gpustat_note(report, "What you can start now: slurm-gpustat free");
    if (has_page)
        gpustat_chart_status(inputs, &places, report);
    if (!inputs->sums)
        return 0;

    struct gpustat_report *round = &report->sections[report->section_count++];
    *round = (struct gpustat_report){.pool = report->pool, .time = now};
    return gpustat_report_round(inputs, round, error);
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    (void)error;
    if (plan->format == GPUSTAT_HTML)
        plan->needs |= GPUSTAT_NEEDS_CHARTS | GPUSTAT_NEEDS_POLICY | GPUSTAT_NEEDS_PAST;
    if (plan->format == GPUSTAT_HTML && plan->settings.log.is_set)
        plan->needs |= GPUSTAT_NEEDS_LOG | GPUSTAT_NEEDS_WEEK;
    if (plan->format == GPUSTAT_PROMETHEUS)
        plan->needs |= GPUSTAT_NEEDS_SUMS;

    /* A cache without jobs is passed over, but a snapshot that is named must do. */
    if (plan->settings.from.is_set && !plan->query.who)
        plan->needs = (plan->needs & ~(unsigned)GPUSTAT_NEEDS_JOBS) | GPUSTAT_NEEDS_ANY_JOBS;
    return 0;
}

static enum gpustat_past_wanted wants_past(const struct gpustat_inputs *inputs)
{
    return inputs->state->has_jobs ? GPUSTAT_PAST : GPUSTAT_NO_PAST;
}

const struct gpustat_view_entry gpustat_status_entry = {
    .view = &view,
    .help = "everything at a glance: a banner, a web page or metrics",
    .takes = GPUSTAT_STATE_SETTINGS GPUSTAT_THRESHOLDS "who,log,public,sample-dir",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS | GPUSTAT_NEEDS_PLAN,
    .names_reservations = true,
    .refine = refine,
    .wants_past = wants_past,
    .build = build,
};
