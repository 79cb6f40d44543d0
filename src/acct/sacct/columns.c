/* Finds an export's columns by their titles, and a row's values by those columns. */
#include "columns.h"

#include "acct/usage_report.h"
#include "acct/usage_table.h"

#include <ctype.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const titles[SACCT_FIELDS] = {
    [SACCT_JOB] = "JobID",
    [SACCT_JOB_RAW] = "JobIDRaw",
    [SACCT_USER] = "User",
    [SACCT_ACCOUNT] = "Account",
    [SACCT_ELAPSED_RAW] = "ElapsedRaw",
    [SACCT_ELAPSED] = "Elapsed",
    [SACCT_TRES] = "AllocTRES",
    [SACCT_COMMENT] = "AdminComment",
    [SACCT_PARTITION] = "Partition",
    [SACCT_CLUSTER] = "Cluster",
    [SACCT_CONSTRAINTS] = "Constraints",
    [SACCT_NAME] = "JobName",
    [SACCT_STATE] = "State",
    [SACCT_PEAKS] = "TRESUsageInMax",
    [SACCT_SUSPENDED] = "Suspended",
    [SACCT_ELIGIBLE] = "Eligible",
    [SACCT_SUBMIT] = "Submit",
    [SACCT_START] = "Start",
    [SACCT_END] = "End",
};

/* In any letter case, and with any spaces or underscores. */
static bool is_title(struct gpustat_span text, const char *title)
{
    /* Where files were joined, each header may bring its own mark. */
    gpustat_span_skip(&text, BYTE_ORDER_MARK);

    for (size_t i = 0; i < text.length; i++) {
        unsigned char letter = (unsigned char)text.at[i];
        if (strchr(" _", letter))
            continue;

        if (*title == '\0' || tolower(letter) != tolower(*title))
            return false;
        title++;
    }

    return *title == '\0';
}

static bool is_among(struct gpustat_span text, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_title(text, names[i]))
            return true;

    return false;
}

/* Whether the column's text can hold the delimiter: free text a bar, and AllocTRES a comma. */
static bool is_loose(struct gpustat_span title, char delimiter)
{
    static const char *const free_text[] = {
        "AdminComment", "Comment",    "Constraints",   "Extra",
        "JobName",      "SubmitLine", "SystemComment", "WorkDir",
    };

    if (delimiter == ',')
        return is_title(title, titles[SACCT_TRES]);
    return gpustat_is_saccts(delimiter) && is_among(title, free_text, GPUSTAT_COUNT(free_text));
}

/* Whether a job's cell always starts with a digit. In `-o ALL` these stand among the free texts. */
static bool is_numeric(struct gpustat_span title)
{
    static const char *const numeric[] = {
        "AllocCPUS", "AllocNodes", "AssocID", "CPUTime", "CPUTimeRAW", "DBIndex", "DerivedExitCode",
        "ExitCode",  "GID",        "NCPUS",   "NNodes",  "Priority",   "ReqCPUS", "Suspended",
        "SystemCPU", "TotalCPU",   "UID",     "UserCPU", "WCKeyID",
    };

    return is_among(title, numeric, GPUSTAT_COUNT(numeric));
}

/* Returns whether the title is a known one, and the first of its kind. */
static bool place_title(struct gpustat_sacct_columns *columns, struct gpustat_span title,
                        size_t position)
{
    for (enum gpustat_sacct_field field = 0; field < SACCT_FIELDS; field++) {
        if (!gpustat_has_column(columns, field) && is_title(title, titles[field])) {
            columns->position[field] = (int)position;
            return true;
        }
    }

    return false;
}

size_t gpustat_read_titles(const struct gpustat_fields *fields, char delimiter,
                           struct gpustat_sacct_columns *columns)
{
    *columns = (struct gpustat_sacct_columns){.count = fields->count};
    for (size_t field = 0; field < SACCT_FIELDS; field++)
        columns->position[field] = -1;

    size_t known = 0;
    for (size_t i = 0; i < fields->count; i++) {
        struct gpustat_span title = fields->at[i];
        bool has_room = columns->loose_count < GPUSTAT_COUNT(columns->loose);

        if (title.length)
            columns->width = i + 1;
        if (has_room && is_loose(title, delimiter))
            columns->loose[columns->loose_count++] = i;
        if (columns->numeric_count < GPUSTAT_COUNT(columns->numeric) && is_numeric(title))
            columns->numeric[columns->numeric_count++] = i;
        if (place_title(columns, title, i))
            known++;
    }

    if (!gpustat_has_column(columns, SACCT_JOB))
        columns->position[SACCT_JOB] = columns->position[SACCT_JOB_RAW];

    return known;
}

static const char *title_of(enum gpustat_sacct_field field)
{
    return titles[field];
}

/* How far the extra fields of the loose columns before it have pushed a column. */
static size_t shift_of(const struct gpustat_sacct_columns *columns, const size_t *extra,
                       size_t position)
{
    size_t shift = 0;
    for (size_t i = 0; i < columns->loose_count && columns->loose[i] < position; i++)
        shift += extra[i];

    return shift;
}

void gpustat_pick_fields(const struct gpustat_sacct_columns *columns,
                         const struct gpustat_fields *fields, const size_t *extra,
                         struct gpustat_sacct_row *row)
{
    for (enum gpustat_sacct_field field = 0; field < SACCT_FIELDS; field++) {
        row->at[field] = (struct gpustat_span){.at = ""};
        if (!gpustat_has_column(columns, field))
            continue;

        size_t position = (size_t)columns->position[field];
        if (extra)
            position += shift_of(columns, extra, position);

        if (position < fields->count)
            row->at[field] = fields->at[position];
    }
}

size_t gpustat_count_numbers(const struct gpustat_sacct_columns *columns,
                             const struct gpustat_fields *fields, const size_t *extra)
{
    size_t count = 0;

    for (size_t i = 0; i < columns->numeric_count; i++) {
        size_t position = columns->numeric[i] + shift_of(columns, extra, columns->numeric[i]);
        count += position < fields->count && isdigit((unsigned char)fields->at[position].at[0]);
    }
    return count;
}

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
        return !table->usage_report || (query->by & GPUSTAT_BY_USER) || query->users.count > 0;
    case SACCT_ELAPSED_RAW:
        return !gpustat_has_column(columns, SACCT_ELAPSED) &&
               !(gpustat_has_column(columns, SACCT_START) &&
                 gpustat_has_column(columns, SACCT_END));
    case SACCT_ACCOUNT:
        return (query->by & GPUSTAT_BY_ACCOUNT) || query->accounts.count > 0;
    case SACCT_PARTITION:
        return (query->by & GPUSTAT_BY_PARTITION) || query->partitions.count > 0;
    case SACCT_CLUSTER:
        return gpustat_cluster_filter(query)->count > 0;
    case SACCT_START:
        return (query->by & GPUSTAT_BY_MONTH) && !gpustat_has_column(columns, SACCT_END);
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

    gpustat_list_add_once(gaps->pool, &gaps->titles, title_of(field));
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

    if (table->query->by & GPUSTAT_BY_JOB) {
        miss(gaps, SACCT_START, "dates");
        miss(gaps, SACCT_NAME, "names");
        miss(gaps, SACCT_USER, "users");
    }
    if (usage_report->chart_tables[GPUSTAT_USER_TABLE])
        miss(gaps, SACCT_USER, "users");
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
            gpustat_list_add(table->pool, &missing, title_of(field));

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
