/* users: the GPUs that each user or account holds. */
#include "holders.h"

enum {
    CLUSTER,
    USER,
    ACCOUNT,
    TYPE,
    INFERRED,
    GPUS,
    SHARES,
    JOBS,
    TOTAL_GPUS,
};

static const struct gpustat_column columns[] = {
    [CLUSTER] = GPUSTAT_CLUSTER_COLUMN,
    [USER] = GPUSTAT_NAME_COLUMN("user", "USER", "the user", .not_in = GPUSTAT_MODE_ACCOUNT),
    [ACCOUNT] = GPUSTAT_NAME_COLUMN("account", "ACCOUNT", "the account (with --by account)",
                                    .modes = GPUSTAT_MODE_ACCOUNT),
    [TYPE] = GPUSTAT_TYPE_COLUMN,
    [INFERRED] = GPUSTAT_INFERRED_COLUMN,
    [GPUS] = GPUSTAT_HELD_GPUS_COLUMN,
    [SHARES] = GPUSTAT_HELD_SHARES_COLUMN,
    [JOBS] = GPUSTAT_COLUMN("jobs", "JOBS", GPUSTAT_INTEGER, GPUSTAT_SHOWN,
                            "jobs that hold GPUs of this type", .metric = "jobs"),
    [TOTAL_GPUS] = GPUSTAT_COLUMN("total_gpus", "TOTAL_GPUS", GPUSTAT_INTEGER,
                                  GPUSTAT_SHOWN | GPUSTAT_ROWS_ONLY,
                                  "the holder's GPUs of all types in this report"),
};

static const struct gpustat_view view = {
    .name = "users",
    .title = "Who holds the GPUs",
    .columns = columns,
    .column_count = GPUSTAT_COUNT(columns),
    .row_metrics = "holder",
    .total_metrics = "all_holders",
};

static void fill(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_cell *row, const struct gpustat_gpu_nodes *gpu_nodes,
                 const struct gpustat_holder *holder, bool is_total)
{
    (void)inputs;
    size_t name_column = gpu_nodes->query->by == GPUSTAT_BY_ACCOUNT ? ACCOUNT : USER;

    row[CLUSTER] = gpustat_text(gpu_nodes->cluster->name);
    row[name_column] = gpustat_text(holder->name);
    row[TYPE] = gpustat_text(holder->type->name);
    row[INFERRED] = gpustat_inferred_cell(report, holder->type->inferred);

    row[GPUS] = gpustat_integer(holder->gpus);
    row[SHARES] = gpustat_integer_if(!holder->shares_unknown, holder->shares);
    row[JOBS] = gpustat_integer_if(!holder->has_hidden, holder->jobs);
    row[TOTAL_GPUS] = gpustat_integer_if(!is_total, holder->gpus_of_all_types);
}

static int build(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_error *error)
{
    struct gpustat_holder_view holders = {&view, GPUSTAT_BY_USER, fill};
    const char *order = "cluster,-total_gpus,user,-gpus,type";
    if (inputs->query->by == GPUSTAT_BY_ACCOUNT) {
        holders.by = GPUSTAT_BY_ACCOUNT;
        order = "cluster,-total_gpus,account,-gpus,type";
    }

    if (gpustat_report_holders(&holders, inputs, report, error) < 0)
        return -1;
    return gpustat_sort(report, order, error);
}

const struct gpustat_view_entry gpustat_users_entry = {
    .view = &view,
    .help = "GPUs held by each user or account",
    .takes = GPUSTAT_STATE_SETTINGS GPUSTAT_JOB_FILTERS "by",
    .by = "user,account",
    .needs = GPUSTAT_NEEDS_NODES | GPUSTAT_NEEDS_JOBS,
    .build = build,
};
