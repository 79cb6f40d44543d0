/* What `usage` and `waste` share: choosing, sorting and filling their rows. */
#include "acct/usage_table.h"
#include "usage.h"
#include "util/map.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct gpustat_cell gpustat_date_cell(struct gpustat_pool *pool, int64_t time)
{
    if (time <= 0)
        return gpustat_text(NULL);

    const char *text = gpustat_time_text(pool, time, GPUSTAT_LOCAL);
    return gpustat_text(gpustat_copy(pool, text, strcspn(text, "T")));
}

/* Either may be NULL. */
static int compare_names(const char *a, const char *b)
{
    return strverscmp(gpustat_span_of(a).at, gpustat_span_of(b).at);
}

int gpustat_usage_by_name(const void *first, const void *second)
{
    const struct gpustat_usage_row *a = *(void *const *)first;
    const struct gpustat_usage_row *b = *(void *const *)second;

    int order = compare_names(gpustat_name_of(a), gpustat_name_of(b));
    return order ? order : compare_names(a->cluster, b->cluster);
}

int gpustat_largest_usage_first(const void *first, const void *second)
{
    const struct gpustat_usage_row *a = *(void *const *)first;
    const struct gpustat_usage_row *b = *(void *const *)second;

    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    return gpustat_usage_by_name(first, second);
}

static int check_names(const struct gpustat_usage_table *table, struct gpustat_report *report,
                       struct gpustat_error *error)
{
    const struct gpustat_query *query = table->query;
    struct gpustat_pool *pool = report->pool;

    for (size_t i = 0; i < query->accounts.count; i++)
        if (!gpustat_set_has(&table->seen.accounts.map, query->accounts.items[i]))
            gpustat_warn(pool, &report->warnings, "no job is of account '%s'",
                         query->accounts.items[i]);

    /* slurmdbd has said which clusters it knows; an export knows only those of its jobs. */
    struct gpustat_list clusters = table->seen.clusters.names;
    if (table->clusters.count > clusters.count)
        clusters = table->clusters;
    if (gpustat_check_names(pool, "cluster", gpustat_cluster_filter(query), &clusters, error) < 0)
        return -1;

    struct gpustat_list users = table->seen.users.names;
    if (gpustat_check_users(pool, query, &users, error) < 0)
        return -1;

    /* A period without jobs says nothing of which partitions there are. */
    struct gpustat_list partitions = table->seen.partitions.names;
    if (partitions.count == 0)
        return 0;
    return gpustat_check_names(pool, "partition", &query->partitions, &partitions, error);
}

static int add_top_rows(struct gpustat_usage_table *table, const struct gpustat_usage_view *rows,
                        struct gpustat_report *report, struct gpustat_error *error)
{
    /* In another order, any row could be among the first. */
    if (table->shelving)
        table->shelving->unshelve(table, rows->order, rows->sort ? 0 : rows->top);

    size_t count = table->usage_rows.count;
    size_t top = rows->top && rows->top < count ? rows->top : count;
    if (count > 1)
        qsort(table->usage_rows.items, count, sizeof(void *), rows->order);

    size_t candidates = rows->sort ? count : top;
    for (size_t i = 0; i < candidates; i++) {
        struct gpustat_cell *row = gpustat_add_row(report, &report->rows);
        rows->fill(table, table->usage_rows.items[i], row);
    }
    if (rows->sort && gpustat_sort(report, rows->sort, error) < 0)
        return -1;

    report->rows.count = top;

    /* The shelves have left a chance few of the others, which must not decide the notes. */
    if (table->shelving) {
        table->rows_left_out += count - candidates;
        table->usage_rows.count = candidates;
    }
    return 0;
}

static void warn_of_purge(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    const struct gpustat_purge *purge = &table->purge;
    const char *jobs_until = gpustat_time_text(report->pool, purge->jobs_until, GPUSTAT_LOCAL);

    if (purge->rollups_until > report->since)
        gpustat_warn(report->pool, &report->warnings,
                     "slurmdbd has purged both the jobs and their sums, so hours before %s are "
                     "unknown; give a later --since",
                     gpustat_time_text(report->pool, purge->rollups_until, GPUSTAT_LOCAL));

    if (table->total.purged_seconds > 0)
        gpustat_warn(report->pool, &report->warnings,
                     "jobs before %s were purged, so those hours are sreport's, and what needs the "
                     "jobs is unknown",
                     jobs_until);
    else if (purge->jobs_until > report->since && !purge->has_rollups)
        gpustat_warn(
            report->pool, &report->warnings,
            "jobs before %s were purged, and their sums know no %s; leave that out for the hours",
            jobs_until, table->query->partitions.count ? "-p" : "--by job");
}

int gpustat_report_usage(const struct gpustat_view *view, struct gpustat_usage_table *table,
                         struct gpustat_usage_view rows, struct gpustat_report *report,
                         struct gpustat_error *error)
{
    const struct gpustat_query *query = table->query;
    gpustat_name_report(view, query, report);
    report->since = query->since;
    report->until = query->until;
    report->clusters = table->clusters;

    if (check_names(table, report, error) < 0 || add_top_rows(table, &rows, report, error) < 0)
        return -1;

    table->total.cluster = report->clusters.count == 1 ? report->clusters.items[0] : NULL;
    struct gpustat_cell *total =
        table->usage_rows.count || gpustat_lacks_hours(table, &table->total)
            ? gpustat_add_row(report, &report->totals)
            : NULL;
    if (total)
        rows.fill(table, &table->total, total);

    warn_of_purge(table, report);
    if (table->total.runs == 0 && report->warnings.count == 0 && query->jobs.count == 0)
        gpustat_warn(report->pool, &report->warnings, "no job with GPUs matches");
    if (table->runs_at_zero)
        gpustat_warn(report->pool, &report->warnings,
                     "%" PRId64 " job%s with gres/gpuutil=0 counted as unknown: Slurm writes that "
                     "too for a GPU whose work it did not see",
                     table->runs_at_zero, gpustat_plural(table->runs_at_zero));
    if (table->damaged)
        gpustat_warn(report->pool, &report->warnings,
                     "%" PRId64 " job%s with a damaged or oversized jobstats summary counted as "
                     "unknown, the first being job %s",
                     table->damaged, gpustat_plural(table->damaged), table->first_damaged);
    return 0;
}

void gpustat_note_extent(const struct gpustat_usage_table *table, struct gpustat_report *report)
{
    size_t count = table->usage_rows.count + table->rows_left_out;
    if (report->rows.count < count)
        gpustat_note(report, "The top %zu of %zu; the total covers all (--top 0 shows them)",
                     report->rows.count, count);

    if (report->since && report->until)
        gpustat_note(report, "From %s to %s",
                     gpustat_time_text(report->pool, report->since, GPUSTAT_LOCAL),
                     gpustat_time_text(report->pool, report->until, GPUSTAT_LOCAL));
}
