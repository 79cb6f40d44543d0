#include "holders.h"

enum {
    CLUSTER,
    USER,
    ACCOUNT,
    TYPE,
    GPUS = TYPE + 2,
    SHARES,
    JOBS,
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

int gpustat_users(const struct gpustat_state *state, const struct gpustat_query *query,
                  struct gpustat_report *report, struct gpustat_error *error)
{
    bool by_account = query->by == GPUSTAT_BY_ACCOUNT;
    if (gpustat_report_holders(&gpustat_users_view, state, query,
                               by_account ? GPUSTAT_BY_ACCOUNT : GPUSTAT_BY_USER, add_row, report,
                               error) < 0)
        return -1;
    return gpustat_sort(
        report, by_account ? "cluster,-gpus,account,type" : "cluster,-gpus,user,type", error);
}
