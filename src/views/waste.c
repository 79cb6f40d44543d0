/* waste: GPU-hours spent at zero utilisation. */
#include "common.h"

#include "base/plural.h"
#include "base/set.h"
#include "gpustat/waste.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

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
    [JOBS] = GPUSTAT_COLUMN("jobs", "JOBS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                            "runs with GPUs; a requeued job has several", .metric = "jobs"),
    [GPU_HOURS] = GPUSTAT_COLUMN("gpu_hours", "GPU_HOURS", GPUSTAT_REAL, GPUSTAT_SHOWN,
                                 "GPU time allocated", .metric = "gpu_seconds", .scale = 3600),
    [ZERO_HOURS] =
        GPUSTAT_COLUMN("zero_hours", "ZERO_HOURS", GPUSTAT_REAL, GPUSTAT_SHOWN,
                       "the part at zero utilisation", .metric = "zero_seconds", .scale = 3600),
    [UNKNOWN_HOURS] =
        GPUSTAT_COLUMN("unknown_hours", "UNKNOWN_HOURS", GPUSTAT_REAL, GPUSTAT_SHOWN,
                       "the part with no data", .metric = "unknown_seconds", .scale = 3600),
    [ZERO_PCT] = GPUSTAT_COLUMN("zero_pct", "ZERO%", GPUSTAT_REAL, GPUSTAT_SHOWN,
                                "the share of the measured time that was at zero",
                                .metric = "zero_ratio", .scale = 0.01),
};

const struct gpustat_view gpustat_waste_view = {
    .name = "waste",
    .title = "GPU-hours at zero utilisation",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "waste",
    .total_metrics = "overall_waste",
};

static struct gpustat_cell hours_cell(double seconds)
{
    return gpustat_real(seconds / 3600, 4);
}

static void add_row(struct gpustat_report *report, struct gpustat_rows *rows, enum gpustat_by by,
                    const struct gpustat_bill *bill)
{
    static const size_t name_columns[] = {
        [GPUSTAT_BY_DEFAULT] = USER,    [GPUSTAT_BY_USER] = USER,
        [GPUSTAT_BY_ACCOUNT] = ACCOUNT, [GPUSTAT_BY_PARTITION] = PARTITION,
        [GPUSTAT_BY_JOB] = JOB,
    };

    struct gpustat_cell *row = gpustat_add_row(report, rows);
    if (!row)
        return;

    row[CLUSTER] = gpustat_text(bill->cluster);
    row[USER] = gpustat_text(bill->user);
    row[name_columns[by]] = gpustat_text(bill->name);

    row[JOBS] = gpustat_integer(bill->runs);
    row[GPU_HOURS] = hours_cell(bill->seconds);
    row[ZERO_HOURS] = hours_cell(bill->zero_seconds);
    row[UNKNOWN_HOURS] = hours_cell(fmax(0, bill->seconds - bill->measured_seconds));
    if (bill->measured_seconds > 0)
        row[ZERO_PCT] = gpustat_real(100 * bill->zero_seconds / bill->measured_seconds, 1);
}

/* Either may be NULL. */
static int compare_names(const char *a, const char *b)
{
    return gpustat_natural_compare(gpustat_span_of(a).at, gpustat_span_of(b).at);
}

static int most_waste_first(const void *first, const void *second)
{
    const struct gpustat_bill *a = *(void *const *)first;
    const struct gpustat_bill *b = *(void *const *)second;

    if (a->zero_seconds != b->zero_seconds)
        return a->zero_seconds > b->zero_seconds ? -1 : 1;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;

    int order = compare_names(a->name, b->name);
    return order ? order : compare_names(a->cluster, b->cluster);
}

static int add_top_rows(struct gpustat_ledger *ledger, const char *sort,
                        struct gpustat_report *report, struct gpustat_error *error)
{
    const struct gpustat_query *query = ledger->query;
    size_t count = ledger->bills.count;
    size_t top = count;
    if (query->top && (size_t)query->top < count)
        top = (size_t)query->top;

    if (count > 1)
        qsort(ledger->bills.items, count, sizeof(void *), most_waste_first);

    /* In another order, any bill could be among the first. */
    size_t candidates = sort ? count : top;
    for (size_t i = 0; i < candidates; i++)
        add_row(report, &report->rows, query->by, ledger->bills.items[i]);
    if (sort && gpustat_sort(report, sort, error) < 0)
        return -1;

    if (report->rows.count > top)
        report->rows.count = top;
    return 0;
}

static void explain_unknown_hours(const struct gpustat_ledger *ledger,
                                  struct gpustat_report *report)
{
    const struct gpustat_bill *total = &ledger->total;

    if (ledger->damaged)
        gpustat_warn(report->pool, &report->warnings,
                     "%" PRId64 " job%s with a damaged or oversized jobstats summary counted as "
                     "unknown, the first being job %s",
                     ledger->damaged, gpustat_plural(ledger->damaged), ledger->first_damaged);

    if (total->seconds > 0 && total->measured_seconds == 0)
        gpustat_warn(
            report->pool, &report->warnings,
            "no job has utilisation data; that needs Jobstats summaries in AdminComment, or "
            "gres/gpuutil in slurmdbd. Jobstats leaves AdminComment empty where it uses an "
            "external database");
    else if (total->seconds - total->measured_seconds >= 1)
        gpustat_note(report,
                     "Unknown hours had no reading, or Jobstats kept it in an external database");
}

static void add_footer(const struct gpustat_ledger *ledger, struct gpustat_report *report)
{
    explain_unknown_hours(ledger, report);

    if (report->rows.count < ledger->bills.count)
        gpustat_note(report, "The top %zu of %zu; the total covers all (--top 0 shows them)",
                     report->rows.count, ledger->bills.count);

    if (report->since && report->until)
        gpustat_note(report, "From %s to %s",
                     gpustat_time_text(report->pool, report->since, GPUSTAT_LOCAL),
                     gpustat_time_text(report->pool, report->until, GPUSTAT_LOCAL));

    if (report->rows.count)
        gpustat_note(report,
                     "ZERO%% is the share of the measured hours, which leave the unknown ones out");
}

static int check_names(const struct gpustat_ledger *ledger, struct gpustat_report *report,
                       struct gpustat_error *error)
{
    const struct gpustat_query *query = ledger->query;
    struct gpustat_pool *pool = report->pool;

    for (size_t i = 0; i < query->accounts.count; i++)
        if (!gpustat_set_has(&ledger->seen.accounts.map, query->accounts.items[i]))
            gpustat_warn(pool, &report->warnings, "no job is of account '%s'",
                         query->accounts.items[i]);

    /* slurmdbd has said which clusters it knows; an export knows only those of its jobs. */
    struct gpustat_list clusters = ledger->seen.clusters.names;
    if (ledger->clusters.count > clusters.count)
        clusters = ledger->clusters;
    if (gpustat_check_names(pool, "cluster", gpustat_cluster_filter(query), &clusters, error) < 0)
        return -1;

    struct gpustat_list users = ledger->seen.users.names;
    if (gpustat_check_users(pool, query, &users, error) < 0)
        return -1;

    /* A period without jobs says nothing of which partitions there are. */
    struct gpustat_list partitions = ledger->seen.partitions.names;
    if (partitions.count == 0)
        return 0;
    return gpustat_check_names(pool, "partition", &query->partitions, &partitions, error);
}

int gpustat_waste(struct gpustat_ledger *ledger, const char *sort, struct gpustat_report *report,
                  struct gpustat_error *error)
{
    const struct gpustat_query *query = ledger->query;
    gpustat_name_report(&gpustat_waste_view, query, report);
    report->since = query->since;
    report->until = query->until;
    report->clusters = ledger->clusters;

    if (check_names(ledger, report, error) < 0 || add_top_rows(ledger, sort, report, error) < 0)
        return -1;

    ledger->total.cluster = report->clusters.count == 1 ? report->clusters.items[0] : NULL;
    if (ledger->bills.count)
        add_row(report, &report->totals, query->by, &ledger->total);
    else if (report->warnings.count == 0)
        gpustat_warn(report->pool, &report->warnings, "no job with GPUs matches");

    add_footer(ledger, report);
    return report->pool->failed ? gpustat_no_memory(error) : 0;
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    return gpustat_waste(inputs->ledger, inputs->settings->sort.text, report, error);
}

const struct gpustat_view_entry gpustat_waste_entry = {
    .view = &gpustat_waste_view,
    .help = "GPU-hours spent at zero utilisation",
    .takes = GPUSTAT_OUTPUT_SETTINGS GPUSTAT_JOB_FILTERS GPUSTAT_PERIOD
    "partition,clusters,timeout,by,top,from-sacct",
    .defaults = (const char *const[]){"timeout=60", NULL},
    .by = "user,account,partition,job",
    .needs = GPUSTAT_NEEDS_ACCOUNTING,
    .build = build,
};
