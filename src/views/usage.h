/* What `usage` and `waste` share: their rows are a usage table's rows. */
#ifndef GPUSTAT_VIEWS_USAGE_H
#define GPUSTAT_VIEWS_USAGE_H

#include "acct/usage.h"
#include "acct/usage_table.h"
#include "common.h"

#define GPUSTAT_RUNS_COLUMN(flags)                                                                 \
    GPUSTAT_COLUMN("jobs", "JOBS", GPUSTAT_INTEGER, flags,                                         \
                   "runs with GPUs; a requeued job has several", .metric = "jobs")

/* `metric_` is in seconds. */
#define GPUSTAT_HOURS_COLUMN(key, title, flags, metric_, ...)                                      \
    GPUSTAT_COLUMN(key, title, GPUSTAT_REAL, flags, __VA_ARGS__, .metric = (metric_), .scale = 3600)

#define GPUSTAT_PERCENT_COLUMN(key, title, flags, metric_, ...)                                    \
    GPUSTAT_COLUMN(key, title, GPUSTAT_REAL, flags, __VA_ARGS__, .metric = (metric_), .scale = 0.01)

#define GPUSTAT_MEAN_UTIL_COLUMN(flags)                                                            \
    GPUSTAT_PERCENT_COLUMN("mean_util_pct", "UTIL%", flags, "mean_utilization_ratio",              \
                           "the mean utilisation, over the hours that have one")

#define GPUSTAT_PURGED_COLUMN                                                                      \
    GPUSTAT_HOURS_COLUMN("purged_hours", "PURGED", GPUSTAT_IF_ANY | GPUSTAT_ROUGH,                 \
                         "purged_seconds", "the part from rollups, as its jobs were purged")

/* A column that only the rows of single jobs have. */
#define GPUSTAT_JOB_COLUMN(key, title, kind, flags, help)                                          \
    GPUSTAT_COLUMN(key, title, kind, (flags) | GPUSTAT_ROWS_ONLY, help, .modes = GPUSTAT_MODE_JOB)

#define GPUSTAT_JOB_NAME_COLUMN                                                                    \
    GPUSTAT_JOB_COLUMN("name", "NAME", GPUSTAT_TEXT, GPUSTAT_IF_ANY, "the job's name")
#define GPUSTAT_DATE_COLUMN                                                                        \
    GPUSTAT_JOB_COLUMN("date", "DATE", GPUSTAT_TEXT, GPUSTAT_IF_ANY, "the day of its start")

static inline struct gpustat_cell gpustat_hours_cell(double seconds)
{
    return gpustat_real(seconds / 3600, 4);
}

/* Unknown if the whole is 0. */
static inline struct gpustat_cell gpustat_percent_cell(double part, double whole)
{
    return gpustat_real(100 * part / whole, 1);
}

/* The column of purged hours, as a bit, unless there are such hours. */
static inline uint64_t gpustat_spare_if_unpurged(const struct gpustat_usage_table *table,
                                                 size_t column)
{
    return table->total.purged_seconds > 0 ? 0 : GPUSTAT_BIT(column);
}

/* Unknown for 0. */
struct gpustat_cell gpustat_date_cell(struct gpustat_pool *pool, int64_t time);

/* For qsort on a usage table's rows. */
int gpustat_usage_by_name(const void *first, const void *second);
int gpustat_largest_usage_first(const void *first, const void *second);

struct gpustat_usage_view {
    int (*order)(const void *first, const void *second);
    const char *sort; /* by these columns instead, if not NULL */
    size_t top;       /* 0 for all */
    void (*fill)(struct gpustat_usage_table *table, const struct gpustat_usage_row *usage_row,
                 struct gpustat_cell *row);
};

/* Checks the query's names against what was read, and adds the rows and the total. */
int gpustat_report_usage(const struct gpustat_view *view, struct gpustat_usage_table *table,
                         struct gpustat_usage_view rows, struct gpustat_report *report,
                         struct gpustat_error *error);

/* Says how many rows were left out, and what the period is. */
void gpustat_note_extent(const struct gpustat_usage_table *table, struct gpustat_report *report);

/* What `usage` says beside its rows. `export` is the file that was read, or NULL. */

/* Fails if the source has none of the jobs that the query names. */
int gpustat_check_named_jobs(const struct gpustat_usage_table *table, const char *export,
                             struct gpustat_error *error);

/* Why some figures are unknown, and what the others mean. */
void gpustat_explain_usage(struct gpustat_usage_table *table, const char *export,
                           struct gpustat_report *report);

/* The opening of `usage --me`: hours, how well they were used, and the budgets. */
void gpustat_sum_up_own_usage(const struct gpustat_inputs *inputs, struct gpustat_report *report);

/* The charts of `usage`, for a report that has the page's tables. */

/* With `is_table_first`, the reader has asked for those rows, and they are the answer. */
void gpustat_chart_usage(struct gpustat_usage_table *table, bool is_table_first,
                         struct gpustat_report *report);

#endif
