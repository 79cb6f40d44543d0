/* usage: who used which GPUs, how well, and after what wait. */
#include "usage.h"

#include "acct/usage_report.h"
#include "acct/usage_table.h"
#include "cluster/gpu_model.h"
#include "cluster/lookup.h"

#include <math.h>

enum {
    CLUSTER,
    JOB,
    USER,
    ACCOUNT,
    PARENT,
    PARTITION,
    MONTH,
    SIZE,
    TYPE,
    TYPE_INFERRED,
    NAME,
    DATE,
    START_TIME,
    STATE,
    GPUS,
    JOB_TYPE,
    JOB_TYPE_INFERRED,
    JOBS,
    GPU_HOURS,
    CAPACITY_HOURS,
    ALLOCATED_PCT,
    DOWN_HOURS,
    DOWN_PCT,
    FAILED_HOURS,
    TIMEOUT_HOURS,
    PREEMPTED_HOURS,
    MEAN_UTIL,
    UNKNOWN_HOURS,
    PEAK_UTIL,
    PEAK_MEM,
    PEAK_MEM_SUMMED,
    GPU_MEM,
    WAIT_P50,
    WAIT_P90,
    COST,
    COST_INFERRED,
    ADVICE,
    PURGED_HOURS,
};

#define BY_TYPE (GPUSTAT_MODE_PLAIN | GPUSTAT_MODE_TYPE)
#define OF_SUMS .not_in = GPUSTAT_MODE_JOB

/* It comes right after what gets its mark. */
#define INFERRED_COLUMN(...)                                                                       \
    GPUSTAT_COLUMN("type_inferred", "INFERRED", GPUSTAT_BOOLEAN, 0,                                \
                   "it rests on a type that is taken from today's nodes",                          \
                   .metric = "type_inferred", .mark = "~", __VA_ARGS__)

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [JOB] = GPUSTAT_NAME_COLUMN("job", "JOB", "the job (with --by job or -j)",
                                .modes = GPUSTAT_MODE_JOB),
    [USER] = GPUSTAT_NAME_COLUMN("user", "USER", "the user (with --by user or job)",
                                 .modes = GPUSTAT_MODE_USER | GPUSTAT_MODE_JOB),
    [ACCOUNT] = GPUSTAT_NAME_COLUMN("account", "ACCOUNT", "the account (with --by account or job)",
                                    .modes = GPUSTAT_MODE_ACCOUNT | GPUSTAT_MODE_JOB),
    [PARENT] =
        GPUSTAT_COLUMN("parent", "PART_OF", GPUSTAT_TEXT, GPUSTAT_IF_ANY | GPUSTAT_ROWS_ONLY,
                       "the account above it, unless that is root", .modes = GPUSTAT_MODE_ACCOUNT),
    [PARTITION] =
        GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition (with --by partition or job)",
                            .modes = GPUSTAT_MODE_PARTITION | GPUSTAT_MODE_JOB),
    [MONTH] = GPUSTAT_NAME_COLUMN("month", "MONTH", "the month (with --by month)",
                                  .modes = GPUSTAT_MODE_MONTH),
    [SIZE] = GPUSTAT_NAME_COLUMN("size", "SIZE", "the GPUs of a job (with --by size)",
                                 .modes = GPUSTAT_MODE_SIZE),
    [TYPE] = GPUSTAT_NAME_COLUMN("type", "TYPE", "the GPU type", .modes = BY_TYPE),
    [TYPE_INFERRED] = INFERRED_COLUMN(.modes = BY_TYPE),
    [NAME] = GPUSTAT_JOB_NAME_COLUMN,
    [DATE] = GPUSTAT_DATE_COLUMN,
    [START_TIME] =
        GPUSTAT_JOB_COLUMN("start_time", "START", GPUSTAT_TIME, 0, "when it first started"),
    [STATE] = GPUSTAT_JOB_COLUMN("state", "STATE", GPUSTAT_TEXT, GPUSTAT_IF_ANY, "how it ended"),
    [GPUS] = GPUSTAT_JOB_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                "the most that it had at one time"),
    [JOB_TYPE] = GPUSTAT_COLUMN("type", "TYPE", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_ROWS_ONLY,
                                "by job: its types, with commas between", .modes = GPUSTAT_MODE_JOB,
                                .not_in = BY_TYPE),
    [JOB_TYPE_INFERRED] = INFERRED_COLUMN(.modes = GPUSTAT_MODE_JOB, .not_in = BY_TYPE),
    [JOBS] = GPUSTAT_RUNS_COLUMN(GPUSTAT_SHOWN),
    [GPU_HOURS] =
        GPUSTAT_HOURS_COLUMN("gpu_hours", "HOURS", GPUSTAT_SHOWN | GPUSTAT_KEPT | GPUSTAT_ROUGH,
                             "gpu_seconds", "GPU time allocated"),
    [CAPACITY_HOURS] =
        GPUSTAT_HOURS_COLUMN("capacity_hours", "CAPACITY", GPUSTAT_IF_ANY | GPUSTAT_ROUGH,
                             "capacity_seconds", "GPU time that there was, down or not", OF_SUMS),
    [ALLOCATED_PCT] =
        GPUSTAT_PERCENT_COLUMN("allocated_pct", "ALLOC%", GPUSTAT_IF_ANY, "allocated_ratio",
                               "the share of that which was allocated", OF_SUMS),
    [DOWN_HOURS] =
        GPUSTAT_HOURS_COLUMN("down_hours", "DOWN", GPUSTAT_ROUGH, "down_seconds",
                             "the part of the capacity that was down or drained", OF_SUMS),
    [DOWN_PCT] = GPUSTAT_PERCENT_COLUMN("down_pct", "DOWN%", GPUSTAT_IF_ANY, NULL,
                                        "the same as a share", OF_SUMS),
    [FAILED_HOURS] =
        GPUSTAT_HOURS_COLUMN("failed_hours", "LOST", GPUSTAT_IF_ANY | GPUSTAT_ROUGH,
                             "failed_seconds", "hours of failed, timed-out and preempted runs"),
    [TIMEOUT_HOURS] = GPUSTAT_HOURS_COLUMN("timeout_hours", "TIMED_OUT", GPUSTAT_ROUGH,
                                           "timeout_seconds", "the timed-out part of those"),
    [PREEMPTED_HOURS] = GPUSTAT_HOURS_COLUMN("preempted_hours", "PREEMPTED", GPUSTAT_ROUGH,
                                             "preempted_seconds", "the preempted part"),
    [MEAN_UTIL] = GPUSTAT_MEAN_UTIL_COLUMN(GPUSTAT_IF_ANY),
    [UNKNOWN_HOURS] =
        GPUSTAT_HOURS_COLUMN("unknown_hours", "UNKNOWN", GPUSTAT_SHOWN | GPUSTAT_ROUGH,
                             "unknown_seconds", "the hours without a mean utilisation"),
    [PEAK_UTIL] = GPUSTAT_JOB_COLUMN("peak_util_pct", "PEAK%", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                                     "Slurm's gpuutil: a peak, summed over a task's GPUs"),
    [PEAK_MEM] = GPUSTAT_JOB_COLUMN("peak_gpu_mem_mib", "PEAK_MEM", GPUSTAT_MIB, GPUSTAT_IF_ANY,
                                    "the most memory that one GPU is known to have used"),
    [PEAK_MEM_SUMMED] = GPUSTAT_JOB_COLUMN("peak_mem_summed", "SUMMED", GPUSTAT_BOOLEAN, 0,
                                           "that is Slurm's sum over a task's GPUs instead"),
    [GPU_MEM] = GPUSTAT_JOB_COLUMN("gpu_mem_mib", "OF", GPUSTAT_MIB, GPUSTAT_IF_ANY,
                                   "the memory of one GPU"),
    [WAIT_P50] =
        GPUSTAT_COLUMN("wait_p50_s", "WAIT50", GPUSTAT_SECONDS, GPUSTAT_IF_ANY | GPUSTAT_ROUGH,
                       "half of the jobs waited no longer", .metric = "wait_p50_seconds"),
    [WAIT_P90] =
        GPUSTAT_COLUMN("wait_p90_s", "WAIT90", GPUSTAT_SECONDS, GPUSTAT_IF_ANY | GPUSTAT_ROUGH,
                       "nine in ten waited no longer", .metric = "wait_p90_seconds"),
    [COST] = GPUSTAT_COLUMN("cost", "COST", GPUSTAT_REAL, GPUSTAT_IF_ANY,
                            "by the rates in gpustat.conf", .metric = "cost", .decimals = 2),
    [COST_INFERRED] = INFERRED_COLUMN(.not_in = BY_TYPE | GPUSTAT_MODE_JOB),
    [PURGED_HOURS] = GPUSTAT_PURGED_COLUMN,
    [ADVICE] = GPUSTAT_JOB_COLUMN("advice", "ADVICE", GPUSTAT_TEXT, GPUSTAT_IF_ANY | GPUSTAT_PROSE,
                                  "what it could ask for next time"),
};

static const struct gpustat_view view = {
    .name = "usage",
    .title = "GPU usage",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "usage",
    .total_metrics = "overall_usage",
};

static void fill_job(struct gpustat_usage_table *table, const struct gpustat_usage_row *usage_row,
                     struct gpustat_cell *row)
{
    const struct gpustat_job_facts *job = usage_row->job;

    row[ACCOUNT] = gpustat_text(job->account);
    row[PARTITION] = gpustat_text(job->partition);
    row[NAME] = gpustat_text(job->name);
    row[DATE] = gpustat_date_cell(table->pool, job->date);
    row[START_TIME] = gpustat_time_cell(job->date);
    row[STATE] = gpustat_text(job->state);
    row[GPUS] = gpustat_integer(job->gpus);
    row[JOB_TYPE] = gpustat_text(gpustat_list_join(table->pool, &job->types, ","));

    row[PEAK_UTIL] = gpustat_integer_if(job->peak_util_pct > 0, job->peak_util_pct);
    row[PEAK_MEM] = gpustat_memory_cell(job->peak_mib);
    row[PEAK_MEM_SUMMED] = gpustat_integer_if(job->peak_mib > 0, job->peak_is_sum);
    row[GPU_MEM] = gpustat_memory_cell(gpustat_card_of_job(table, usage_row));
    row[ADVICE] = gpustat_text(gpustat_advise_job(table, usage_row));
}

static void fill_names(struct gpustat_usage_table *table, const struct gpustat_usage_row *usage_row,
                       struct gpustat_cell *row)
{
    const struct gpustat_usage_names *names = &usage_row->names;

    row[CLUSTER] = gpustat_text(usage_row->cluster);
    row[JOB] = gpustat_text(names->job);
    row[USER] = gpustat_text(names->user);
    row[ACCOUNT] = gpustat_text(names->account);
    row[PARTITION] = gpustat_text(names->partition);
    row[MONTH] = gpustat_text(names->month);
    row[SIZE] = gpustat_text(names->size);
    row[TYPE] = gpustat_text(names->type);
    if (!names->account)
        return;

    const struct gpustat_list *line = gpustat_ancestors_of(
        table->pool, &table->usage_report->accounts, usage_row->cluster, names->account);
    if (line->count > 1 && !gpustat_span_is(gpustat_span_of(line->items[1]), "root"))
        row[PARENT] = gpustat_text(line->items[1]);
}

static struct gpustat_cell wait_cell(const struct gpustat_usage_row *usage_row, int percent)
{
    int64_t seconds = gpustat_wait_percentile(usage_row->waits, percent);
    return gpustat_integer_if(seconds >= 0, seconds);
}

/* All that only the jobs can tell. */
static void fill_outcomes(const struct gpustat_usage_table *table,
                          const struct gpustat_usage_row *usage_row, struct gpustat_cell *row)
{
    row[JOBS] = gpustat_integer(usage_row->runs);
    row[MEAN_UTIL] = gpustat_real(gpustat_mean_utilisation(usage_row), 1);
    row[WAIT_P50] = wait_cell(usage_row, 50);
    row[WAIT_P90] = wait_cell(usage_row, 90);

    if (!table->usage_report->lacks_states) {
        row[FAILED_HOURS] = gpustat_hours_cell(gpustat_lost_seconds(usage_row));
        row[TIMEOUT_HOURS] = gpustat_hours_cell(usage_row->timeout_seconds);
        row[PREEMPTED_HOURS] = gpustat_hours_cell(usage_row->preempted_seconds);
    }
}

static void fill_hours(const struct gpustat_usage_table *table,
                       const struct gpustat_usage_row *usage_row, double capacity,
                       struct gpustat_cell *row)
{
    row[GPU_HOURS] = gpustat_hours_cell(usage_row->seconds);
    row[PURGED_HOURS] = gpustat_hours_cell(usage_row->purged_seconds);
    row[UNKNOWN_HOURS] = gpustat_hours_cell(fmax(0, usage_row->seconds - usage_row->mean_seconds));
    row[ALLOCATED_PCT] = gpustat_percent_cell(usage_row->seconds, capacity);
    if (gpustat_has_rates(table))
        row[COST] = gpustat_real(gpustat_cost_of(usage_row), 2);
}

static void fill(struct gpustat_usage_table *table, const struct gpustat_usage_row *usage_row,
                 struct gpustat_cell *row)
{
    struct gpustat_gpu_time supply = {NAN, NAN, false, false};
    fill_names(table, usage_row, row);

    if (usage_row->job)
        fill_job(table, usage_row, row);
    else
        supply = gpustat_gpu_time_for(table, usage_row);
    row[CAPACITY_HOURS] = gpustat_hours_cell(supply.seconds);
    row[DOWN_HOURS] = gpustat_hours_cell(supply.down_seconds);
    row[DOWN_PCT] = gpustat_percent_cell(supply.down_seconds, supply.seconds);

    if (!gpustat_lacks_hours(table, usage_row))
        fill_hours(table, usage_row, supply.seconds, row);
    if (!gpustat_lacks_jobs(table, usage_row))
        fill_outcomes(table, usage_row, row);

    row[TYPE_INFERRED] = row[JOB_TYPE_INFERRED] = row[COST_INFERRED] =
        gpustat_integer(gpustat_rests_on_inference(table, usage_row));
}

static int newest_first(const void *first, const void *second)
{
    const struct gpustat_usage_row *a = *(void *const *)first;
    const struct gpustat_usage_row *b = *(void *const *)second;

    int order = gpustat_order(b->job->date, a->job->date);
    return order ? order : gpustat_usage_by_name(first, second);
}

static struct gpustat_usage_view rows_for(const struct gpustat_inputs *inputs)
{
    const struct gpustat_query *query = inputs->query;
    struct gpustat_usage_view rows = {gpustat_largest_usage_first, inputs->settings->sort.text,
                                      (size_t)query->top, fill};

    if (query->by == GPUSTAT_BY_JOB)
        rows.order = newest_first;
    if (query->by == GPUSTAT_BY_MONTH || query->by == GPUSTAT_BY_SIZE)
        rows.order = gpustat_usage_by_name;

    if (query->by_list && !rows.sort)
        rows.sort = query->by_list;

    /* These are read as a whole: they are few, or a bill. */
    if ((query->by >= GPUSTAT_BY_TYPE || query->by_list || inputs->settings->month.is_set) &&
        !inputs->settings->top.is_set)
        rows.top = 0;
    return rows;
}

static bool any_known(const struct gpustat_report *report, size_t column)
{
    for (size_t i = 0; i < report->rows.count; i++)
        if (report->rows.at[i][column].known)
            return true;
    return false;
}

/* A page has room for more than a terminal's 80 columns. */
static void choose_columns(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    const struct gpustat_query *query = table->query;
    bool is_of_own_capacity = gpustat_has_own_capacity(query);
    uint64_t spare = gpustat_spare_if_unpurged(table, PURGED_HOURS);

    if (!is_of_own_capacity)
        spare |= GPUSTAT_BIT(CAPACITY_HOURS) | GPUSTAT_BIT(DOWN_PCT);
    if (!any_known(report, MEAN_UTIL))
        spare |= GPUSTAT_BIT(UNKNOWN_HOURS);
    if (!any_known(report, PEAK_MEM))
        spare |= GPUSTAT_BIT(GPU_MEM);
    if (!any_known(report, PEAK_UTIL))
        spare |= GPUSTAT_BIT(PEAK_UTIL);
    if (query->by & GPUSTAT_BY_JOB)
        spare |= GPUSTAT_BIT(JOBS) | GPUSTAT_BIT(FAILED_HOURS) | GPUSTAT_BIT(UNKNOWN_HOURS) |
                 GPUSTAT_BIT(WAIT_P50) | GPUSTAT_BIT(WAIT_P90);
    if (!(query->by & GPUSTAT_BY_ACCOUNT))
        spare |= GPUSTAT_BIT(ACCOUNT);
    if (!(query->by & GPUSTAT_BY_PARTITION))
        spare |= GPUSTAT_BIT(PARTITION);
    if (query->by_list)
        spare |= GPUSTAT_BIT(FAILED_HOURS) | GPUSTAT_BIT(WAIT_P50) | GPUSTAT_BIT(WAIT_P90);
    report->spare_in_page = spare;

    spare |= GPUSTAT_BIT(CAPACITY_HOURS);
    if (!any_known(report, JOBS))
        spare |= GPUSTAT_BIT(JOBS);
    if (any_known(report, COST))
        spare |= GPUSTAT_BIT(FAILED_HOURS) | (is_of_own_capacity ? GPUSTAT_BIT(WAIT_P50) : 0);
    if (query->jobs.count == 0)
        spare |= GPUSTAT_BIT(STATE);
    if (!(query->by & GPUSTAT_BY_USER) && query->users.count == 1 && query->jobs.count == 0)
        spare |= GPUSTAT_BIT(USER);
    report->spare_columns = spare;
}

static int check_types(const struct gpustat_usage_table *table, struct gpustat_error *error)
{
    const struct gpustat_groups *types = &table->usage_report->types;
    struct gpustat_list known = {0};
    struct gpustat_list chosen = {0};

    for (size_t i = 0; i < types->count; i++) {
        const struct gpustat_usage_type *type = types->items[i];
        gpustat_list_add_once(table->pool, &known,
                              gpustat_is_unknown_type(type->name) ? GPUSTAT_UNTYPED : type->name);
    }
    return known.count ? gpustat_choose_types(table->pool, table->query, &known, &chosen, error)
                       : 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_usage_table *table = inputs->table;
    const char *export = inputs->settings->from_sacct.text;
    if (check_types(table, error) < 0 || gpustat_check_named_jobs(table, export, error) < 0)
        return -1;
    if (gpustat_report_usage(&view, table, rows_for(inputs), report, error) < 0)
        return -1;

    choose_columns(table, report);
    report->by_list = table->query->by_list;
    if (table->query->only_me && table->query->jobs.count == 0)
        gpustat_sum_up_own_usage(inputs, report);
    gpustat_explain_usage(table, export, report);
    if (table->usage_report->chart_tables[GPUSTAT_TYPE_TABLE])
        gpustat_chart_usage(table, inputs->settings->by.is_set, report);
    return 0;
}

static int refine(struct gpustat_read_plan *plan, struct gpustat_error *error)
{
    const struct gpustat_list *jobs = &plan->query.jobs;

    if (gpustat_check_job_ids(jobs, error) < 0)
        return -1;

    if (plan->format == GPUSTAT_HTML)
        plan->needs |= GPUSTAT_NEEDS_CHARTS;
    if (plan->settings.from_sacct.is_set)
        return 0;

    if (jobs->count)
        plan->needs |= GPUSTAT_NEEDS_SUMS;
    else if (plan->query.only_me && (plan->format == GPUSTAT_TABLE || plan->format == GPUSTAT_HTML))
        plan->needs |= GPUSTAT_NEEDS_BUDGETS;
    return 0;
}

const struct gpustat_view_entry gpustat_usage_entry = {
    .view = &view,
    .help = "who used which GPUs, how well, and after what wait",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_JOB_FILTERS GPUSTAT_PERIOD
    "jobs,partition,type,by-model,clusters,timeout,by,top,from-sacct,sample-dir",
    .defaults = (const char *const[]){"timeout=60", NULL},
    .by = "type,user,account,partition,job,month,size",
    .takes_by_list = true,
    .needs = GPUSTAT_NEEDS_ACCOUNTING | GPUSTAT_NEEDS_USAGE_REPORT,
    .refine = refine,
    .build = build,
};
