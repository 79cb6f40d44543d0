#include "columns.h"

#include <ctype.h>
#include <string.h>

static const char *const titles[SACCT_FIELDS] = {
    "JobID",        "JobIDRaw",  "User",    "Account",     "ElapsedRaw", "Elapsed", "AllocTRES",
    "AdminComment", "Partition", "Cluster", "Constraints", "Submit",     "Start",   "End"};

/* In any letter case, and with any spaces or underscores. */
static bool is_title(struct gpustat_span text, const char *title)
{
    gpustat_span_skip(&text, "\xef\xbb\xbf");
    for (size_t i = 0; i < text.length; i++)
        if (!strchr(" _", text.at[i]) &&
            (!*title || tolower((unsigned char)text.at[i]) != tolower(*title++)))
            return false;
    return !*title;
}

static bool is_loose(struct gpustat_span title, char delimiter)
{
    static const char *const free_text[] = {"AdminComment",  "Comment", "Constraints",
                                            "Extra",         "JobName", "SubmitLine",
                                            "SystemComment", "WorkDir"};
    for (size_t i = 0; delimiter == '|' && i < GPUSTAT_COUNT(free_text); i++)
        if (is_title(title, free_text[i]))
            return true;
    return delimiter == ',' && is_title(title, titles[SACCT_TRES]);
}

size_t gpustat_read_titles(const struct gpustat_fields *fields, char delimiter,
                           struct gpustat_sacct_columns *columns)
{
    size_t known = 0;
    *columns = (struct gpustat_sacct_columns){.count = fields->count};
    for (size_t f = 0; f < SACCT_FIELDS; f++)
        columns->position[f] = -1;
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->at[i].length)
            columns->width = i + 1;
        if (is_loose(fields->at[i], delimiter) &&
            columns->loose_count < GPUSTAT_COUNT(columns->loose))
            columns->loose[columns->loose_count++] = i;
        for (size_t f = 0; f < SACCT_FIELDS; f++)
            if (columns->position[f] < 0 && is_title(fields->at[i], titles[f])) {
                columns->position[f] = (int)i;
                known++;
            }
    }
    if (columns->position[SACCT_JOB] < 0)
        columns->position[SACCT_JOB] = columns->position[SACCT_JOB_RAW];
    return known;
}

int gpustat_check_columns(struct gpustat_pool *pool, const struct gpustat_sacct_columns *columns,
                          const struct gpustat_query *query, const char *name,
                          struct gpustat_error *error)
{
    const int *position = columns->position;
    const bool needed[SACCT_FIELDS] = {
        [SACCT_JOB] = true,
        [SACCT_USER] = true,
        [SACCT_ACCOUNT] = query->by == GPUSTAT_BY_ACCOUNT || query->accounts.count,
        [SACCT_ELAPSED_RAW] = position[SACCT_ELAPSED] < 0,
        [SACCT_TRES] = true,
        [SACCT_COMMENT] = true,
        [SACCT_PARTITION] = query->by == GPUSTAT_BY_PARTITION || query->partitions.count,
        [SACCT_CLUSTER] = gpustat_cluster_filter(query)->count,
    };
    struct gpustat_list missing = {0};
    for (size_t f = 0; f < SACCT_FIELDS; f++)
        if (needed[f] && position[f] < 0)
            gpustat_list_add(pool, &missing, titles[f]);
    if (missing.count)
        return gpustat_fail(error, "%s has no column %s; add that to sacct's -o", name,
                            gpustat_list_join(pool, &missing, " or "));
    if ((query->since || query->until) && position[SACCT_START] < 0 && position[SACCT_END] < 0)
        return gpustat_misuse(error,
                              "%s has no times, so --%s cannot apply; add start,end to sacct's -o, "
                              "or give sacct the period",
                              name, query->since ? "since" : "until");
    return 0;
}

void gpustat_pick_fields(const struct gpustat_sacct_columns *columns,
                         const struct gpustat_fields *fields, const size_t *extra,
                         struct gpustat_sacct_row *row)
{
    for (size_t f = 0; f < SACCT_FIELDS; f++) {
        size_t position = (size_t)columns->position[f], at = position;
        for (size_t i = 0; extra && i < columns->loose_count && columns->loose[i] < position; i++)
            at += extra[i];

        row->at[f] = columns->position[f] >= 0 && at < fields->count ? fields->at[at]
                                                                     : (struct gpustat_span){"", 0};
    }
}
