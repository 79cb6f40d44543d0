/* waste: GPU-hours spent at zero utilisation. */
#include "usage.h"

#include <inttypes.h>
#include <math.h>

enum {
    CLUSTER,
    JOB,
    USER,
    ACCOUNT,
    PARTITION,
    JOBS,
    GPU_HOURS,
    ZERO_HOURS,
    UNKNOWN_HOURS,
    ZERO_PCT,
    LOW_HOURS,
    LOW_PCT,
    MEAN_UTIL,
    DATE,
    NAME,
    PURGED_HOURS,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [JOB] = GPUSTAT_NAME_COLUMN("job", "JOB", "the job (with --by job)", .modes = GPUSTAT_MODE_JOB),
    [USER] =
        GPUSTAT_NAME_COLUMN("user", "USER", "the user",
                            .modes = GPUSTAT_MODE_PLAIN | GPUSTAT_MODE_USER | GPUSTAT_MODE_JOB),
    [ACCOUNT] = GPUSTAT_NAME_COLUMN("account", "ACCOUNT", "the account (with --by account)",
                                    .modes = GPUSTAT_MODE_ACCOUNT),
    [PARTITION] =
        GPUSTAT_NAME_COLUMN("partition", "PARTITION", "the partition (with --by partition)",
                            .modes = GPUSTAT_MODE_PARTITION),
    [JOBS] = GPUSTAT_RUNS_COLUMN(GPUSTAT_SHOWN),
    [GPU_HOURS] = GPUSTAT_HOURS_COLUMN("gpu_hours", "GPU_HOURS", GPUSTAT_SHOWN, "gpu_seconds",
                                       "GPU time allocated"),
    [ZERO_HOURS] = GPUSTAT_HOURS_COLUMN("zero_hours", "ZERO_HOURS", GPUSTAT_SHOWN, "zero_seconds",
                                        "the part at zero utilisation"),
    [UNKNOWN_HOURS] = GPUSTAT_HOURS_COLUMN("unknown_hours", "UNKNOWN_HOURS", GPUSTAT_SHOWN,
                                           "unknown_seconds", "the part with no data"),
    [ZERO_PCT] = GPUSTAT_PERCENT_COLUMN("zero_pct", "ZERO%", GPUSTAT_SHOWN, "zero_ratio",
                                        "the share of the measured time that was at zero"),
    [LOW_HOURS] = GPUSTAT_HOURS_COLUMN("low_hours", "LOW_HOURS", GPUSTAT_IF_ANY, "low_seconds",
                                       "the part under --below, zero included"),
    [LOW_PCT] = GPUSTAT_PERCENT_COLUMN("low_pct", "LOW%", GPUSTAT_IF_ANY, "low_ratio",
                                       "the share of the measured time that was under it"),
    [MEAN_UTIL] = GPUSTAT_MEAN_UTIL_COLUMN(GPUSTAT_IF_ANY),
    [DATE] = GPUSTAT_DATE_COLUMN,
    [NAME] = GPUSTAT_JOB_NAME_COLUMN,
    [PURGED_HOURS] = GPUSTAT_PURGED_COLUMN,
};

static const struct gpustat_view view = {
    .name = "waste",
    .title = "GPU-hours at zero utilisation",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "waste",
    .total_metrics = "overall_waste",
};

/* With --below, a peak leaves the mean unknown. */
static double known_seconds(const struct gpustat_query *query,
                            const struct gpustat_usage_row *usage_row)
{
    return query->below_pct ? usage_row->mean_seconds : usage_row->measured_seconds;
}

static void fill(struct gpustat_usage_table *table, const struct gpustat_usage_row *usage_row,
                 struct gpustat_cell *row)
{
    const struct gpustat_query *query = table->query;

    row[CLUSTER] = gpustat_text(usage_row->cluster);
    row[JOB] = gpustat_text(usage_row->names.job);
    row[USER] = gpustat_text(usage_row->names.user);
    row[ACCOUNT] = gpustat_text(usage_row->names.account);
    row[PARTITION] = gpustat_text(usage_row->names.partition);

    if (gpustat_lacks_hours(table, usage_row))
        return;

    row[JOBS] = gpustat_integer_if(!gpustat_lacks_jobs(table, usage_row), usage_row->runs);
    row[PURGED_HOURS] = gpustat_hours_cell(usage_row->purged_seconds);
    row[GPU_HOURS] = gpustat_hours_cell(usage_row->seconds);
    row[ZERO_HOURS] = gpustat_hours_cell(usage_row->zero_seconds);
    row[UNKNOWN_HOURS] =
        gpustat_hours_cell(fmax(0, usage_row->seconds - known_seconds(query, usage_row)));
    row[ZERO_PCT] = gpustat_percent_cell(usage_row->zero_seconds, usage_row->measured_seconds);
    row[MEAN_UTIL] = gpustat_real(gpustat_mean_utilisation(usage_row), 1);

    if (query->below_pct) {
        row[LOW_HOURS] = gpustat_hours_cell(usage_row->low_seconds);
        row[LOW_PCT] = gpustat_percent_cell(usage_row->low_seconds, usage_row->measured_seconds);
    }
    if (usage_row->job) {
        row[DATE] = gpustat_date_cell(table->pool, usage_row->job->date);
        row[NAME] = gpustat_text(usage_row->job->name);
    }
}

/* Without --below, what is low is what is at zero. */
static int most_waste_first(const void *first, const void *second)
{
    const struct gpustat_usage_row *a = *(void *const *)first;
    const struct gpustat_usage_row *b = *(void *const *)second;

    if (a->low_seconds != b->low_seconds)
        return a->low_seconds > b->low_seconds ? -1 : 1;
    return gpustat_largest_usage_first(first, second);
}

static void add_footer(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    const struct gpustat_query *query = table->query;
    const struct gpustat_usage_row *total = &table->total;
    bool has_no_data = total->seconds > 0 && total->measured_seconds == 0;

    if (has_no_data && !table->lacks_readings && total->runs && !table->runs_at_zero)
        gpustat_warn(
            report->pool, &report->warnings,
            "no job has utilisation data; an admin gets it with 'slurm-gpustat sample', Jobstats "
            "or gres/gpuutil. Jobstats leaves AdminComment empty where it uses an "
            "external database");
    if (!has_no_data && total->seconds - total->measured_seconds >= 1)
        gpustat_note(report,
                     "Unknown hours had no reading, or Jobstats kept it in an external database");
    if (total->measured_seconds - known_seconds(query, total) >= 1)
        gpustat_note(report, "A peak leaves the mean unknown, so LOW%% may be higher");

    gpustat_note_extent(table, report);
    if (report->rows.count && query->below_pct && query->by == GPUSTAT_BY_JOB)
        gpustat_note(report, "Low is a mean under %" PRId64 "%%", query->below_pct);
    else if (report->rows.count && query->below_pct)
        gpustat_note(report,
                     "Low is a mean under %" PRId64 "%%; LOW%% is its share of the measured hours",
                     query->below_pct);
    else if (report->rows.count && query->by != GPUSTAT_BY_JOB)
        gpustat_note(report,
                     "ZERO%% is the share of the measured hours, which leave the unknown ones out");
}

/* For 80 columns. */
static uint64_t spare_columns(const struct gpustat_query *query)
{
    /* Purged hours are among the unknown ones, and a warning tells of them. */
    uint64_t spare = GPUSTAT_BIT(PURGED_HOURS);

    if (query->below_pct)
        spare |= GPUSTAT_BIT(ZERO_HOURS) | GPUSTAT_BIT(ZERO_PCT);
    if (query->by == GPUSTAT_BY_JOB)
        spare |= GPUSTAT_BIT(JOBS) | GPUSTAT_BIT(ZERO_PCT) | GPUSTAT_BIT(LOW_PCT);
    return spare;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_usage_table *table = inputs->table;
    struct gpustat_usage_view rows = {most_waste_first, inputs->settings->sort.text,
                                      (size_t)table->query->top, fill};
    if (gpustat_report_usage(&view, table, rows, report, error) < 0)
        return -1;

    report->spare_columns = spare_columns(table->query);
    report->spare_in_page = gpustat_spare_if_unpurged(table, PURGED_HOURS);
    add_footer(table, report);
    return 0;
}

const struct gpustat_view_entry gpustat_waste_entry = {
    .view = &view,
    .help = "GPU-hours spent at zero or low utilisation",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_JOB_FILTERS GPUSTAT_PERIOD
    "partition,clusters,timeout,by,below,top,from-sacct",
    .defaults = (const char *const[]){"timeout=60", NULL},
    .by = "user,account,partition,job",
    .needs = GPUSTAT_NEEDS_ACCOUNTING,
    .build = build,
};
