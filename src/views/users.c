#include "holders.h"

enum {
    CLUSTER,
    USER,
    ACCOUNT,
    TYPE,
    GPUS = TYPE + 2,
    SHARES,
    JOBS,
    TOTAL_GPUS,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [USER] =
        GPUSTAT_NAME_COLUMN("user", "USER", "the user", .modes = ~(unsigned)GPUSTAT_MODE_ACCOUNT),
    [ACCOUNT] = GPUSTAT_NAME_COLUMN("account", "ACCOUNT", "the account (with --by account)",
                                    .modes = GPUSTAT_MODE_ACCOUNT),
    [TYPE] = GPUSTAT_TYPE_COLUMNS,
    [GPUS] = GPUSTAT_HELD_COLUMNS,
    [JOBS] = GPUSTAT_COLUMN("jobs", "JOBS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                            "jobs that hold GPUs of this type", .metric = "jobs"),
    [TOTAL_GPUS] = GPUSTAT_COLUMN("total_gpus", "TOTAL_GPUS", GPUSTAT_INTEGER,
                                  GPUSTAT_SHOWN | GPUSTAT_ROWS_ONLY,
                                  "the holder's GPUs of all types in this report"),
};

const struct gpustat_view gpustat_users_view = {
    "users", "Who holds the GPUs", columns, GPUSTAT_COUNT(columns), "holder", "all_holders",
};

static void add_row(struct gpustat_report *report, const struct gpustat_survey *survey,
                    const struct gpustat_holder *holder)
{
    struct gpustat_cell *row = gpustat_add_holder(report, survey, holder, TYPE);
    if (!row)
        return;
    row[survey->query->by == GPUSTAT_BY_ACCOUNT ? ACCOUNT : USER] = gpustat_text(holder->name);
    row[JOBS] = gpustat_integer_if(!holder->has_hidden, holder->jobs);
}

/* The sum for a row's holder. NULL when memory runs out. */
static int64_t *sum_for(struct gpustat_report *report, struct gpustat_groups *sums,
                        const struct gpustat_cell *row)
{
    bool is_new = false;
    return gpustat_group(report->pool, sums, sizeof(int64_t),
                         (const char *[]){row[CLUSTER].text, row[USER].text, row[ACCOUNT].text},
                         &is_new);
}

static void add_holders_totals(struct gpustat_report *report)
{
    struct gpustat_groups sums = {0};
    for (size_t r = 0; r < report->rows.count; r++) {
        int64_t *sum = sum_for(report, &sums, report->rows.at[r]);
        if (sum)
            *sum += report->rows.at[r][GPUS].integer;
    }

    for (size_t r = 0; r < report->rows.count; r++) {
        const int64_t *sum = sum_for(report, &sums, report->rows.at[r]);
        if (sum)
            report->rows.at[r][TOTAL_GPUS] = gpustat_integer(*sum);
    }
}

int gpustat_users(const struct gpustat_state *state, const struct gpustat_query *query,
                  struct gpustat_report *report, struct gpustat_error *error)
{
    bool by_account = query->by == GPUSTAT_BY_ACCOUNT;
    if (gpustat_report_holders(&gpustat_users_view, state, query,
                               by_account ? GPUSTAT_BY_ACCOUNT : GPUSTAT_BY_USER, add_row, report,
                               error) < 0)
        return -1;

    add_holders_totals(report);
    return gpustat_sort(report,
                        by_account ? "cluster,-total_gpus,account,-gpus,type"
                                   : "cluster,-total_gpus,user,-gpus,type",
                        error);
}
