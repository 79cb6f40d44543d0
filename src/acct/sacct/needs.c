#include "acct/usage_report.h"
#include "acct/usage_table.h"
#include "columns.h"

const char *gpustat_sacct_command(const struct gpustat_usage_table *table)
{
    if (table->usage_report)
        return "sacct -aXDP -o jobid,jobname,user,account,partition,state,submit,eligible,start,"
               "end,elapsedraw,suspended,alloctres,admincomment";
    return "sacct -a -X -P -o jobid,user,account,elapsedraw,alloctres,admincomment";
}

static bool is_needed(enum gpustat_sacct_field field, const struct gpustat_sacct_columns *columns,
                      const struct gpustat_usage_table *table)
{
    const struct gpustat_query *query = table->query;

    switch (field) {
    case SACCT_JOB:
    case SACCT_TRES:
        return true;
    case SACCT_USER:
        return !table->usage_report || query->by == GPUSTAT_BY_USER || query->users.count > 0;
    case SACCT_ELAPSED_RAW:
        return !gpustat_has_column(columns, SACCT_ELAPSED) &&
               !(gpustat_has_column(columns, SACCT_START) &&
                 gpustat_has_column(columns, SACCT_END));
    case SACCT_ACCOUNT:
        return query->by == GPUSTAT_BY_ACCOUNT || query->accounts.count > 0;
    case SACCT_PARTITION:
        return query->by == GPUSTAT_BY_PARTITION || query->partitions.count > 0;
    case SACCT_CLUSTER:
        return gpustat_cluster_filter(query)->count > 0;
    case SACCT_START:
        return query->by == GPUSTAT_BY_MONTH && !gpustat_has_column(columns, SACCT_END);
    default:
        return false;
    }
}

/* The columns whose lack leaves some figures unknown, and those figures. */
struct gaps {
    const struct gpustat_sacct_columns *columns;
    struct gpustat_pool *pool;
    struct gpustat_list titles, figures;
};

/* Returns whether the column is missing. */
static bool miss(struct gaps *gaps, enum gpustat_sacct_field field, const char *figures)
{
    if (gpustat_has_column(gaps->columns, field))
        return false;

    gpustat_list_add_once(gaps->pool, &gaps->titles, gpustat_title_of(field));
    gpustat_list_add_once(gaps->pool, &gaps->figures, figures);
    return true;
}

static void find_gaps_of_usage(struct gaps *gaps, struct gpustat_usage_table *table)
{
    struct gpustat_usage_report *usage_report = table->usage_report;

    usage_report->lacks_states |= miss(gaps, SACCT_STATE, "lost hours");
    if (!gpustat_has_column(gaps->columns, SACCT_SUBMIT))
        miss(gaps, SACCT_ELIGIBLE, "waits");
    miss(gaps, SACCT_START, "waits");

    bool has_end = gpustat_has_column(gaps->columns, SACCT_END);
    if (!has_end || !gpustat_has_column(gaps->columns, SACCT_START))
        miss(gaps, SACCT_SUSPENDED, "suspended time");

    if (table->query->by == GPUSTAT_BY_JOB) {
        miss(gaps, SACCT_START, "dates");
        miss(gaps, SACCT_NAME, "names");
        miss(gaps, SACCT_USER, "users");
    }
    if (usage_report->chart_tables[GPUSTAT_ACCOUNT_TABLE])
        miss(gaps, SACCT_ACCOUNT, "accounts");
    if (usage_report->chart_tables[GPUSTAT_TYPE_TABLE] && !has_end)
        miss(gaps, SACCT_START, "charts");
}

static void warn_of_gaps(struct gpustat_usage_table *table,
                         const struct gpustat_sacct_columns *columns, const char *name,
                         struct gpustat_list *warnings)
{
    struct gaps gaps = {.columns = columns, .pool = table->pool};
    if (table->usage_report)
        find_gaps_of_usage(&gaps, table);
    else if (!gpustat_has_column(columns, SACCT_ELAPSED) &&
             !gpustat_has_column(columns, SACCT_SUSPENDED))
        miss(&gaps, SACCT_ELAPSED_RAW, "hours without their suspended time");

    bool has_peaks = gpustat_needs_steps(table) && gpustat_has_column(columns, SACCT_PEAKS);
    if (!has_peaks && miss(&gaps, SACCT_COMMENT, "utilisation"))
        table->lacks_readings = true;
    if (gaps.titles.count == 0)
        return;

    const char *other_way = "";
    if (table->lacks_readings && gpustat_needs_steps(table))
        other_way = " (or, for Slurm's own readings, TRESUsageInMax without -X)";
    gpustat_list_add_once(table->pool, warnings,
                          gpustat_print(table->pool, "%s does not give %s; add %s to sacct's -o%s",
                                        name, gpustat_list_join(table->pool, &gaps.figures, " or "),
                                        gpustat_list_join(table->pool, &gaps.titles, ","),
                                        other_way));
}

int gpustat_check_columns(struct gpustat_usage_table *table,
                          const struct gpustat_sacct_columns *columns, const char *name,
                          struct gpustat_list *warnings, struct gpustat_error *error)
{
    const struct gpustat_query *query = table->query;

    struct gpustat_list missing = {0};
    for (enum gpustat_sacct_field field = 0; field < SACCT_FIELDS; field++)
        if (is_needed(field, columns, table) && !gpustat_has_column(columns, field))
            gpustat_list_add(table->pool, &missing, gpustat_title_of(field));

    if (missing.count)
        return gpustat_fail(error, "%s has no column %s; add that to sacct's -o", name,
                            gpustat_list_join(table->pool, &missing, " or "));

    bool has_period = query->since || query->until;
    bool has_start = gpustat_has_column(columns, SACCT_START);
    bool has_end = gpustat_has_column(columns, SACCT_END);
    if (has_period && !has_start && !has_end)
        return gpustat_misuse(error,
                              "%s has no times, so --%s cannot apply; add start,end to sacct's -o, "
                              "or give sacct the period",
                              name, query->since ? "since" : "until");

    warn_of_gaps(table, columns, name, warnings);
    return 0;
}
