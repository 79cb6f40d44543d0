/* Reads the runs of a period, from slurmdbd or from an export of sacct. */
#include "acct/usage_report.h"
#include "acct/usage_table.h"
#include "readers.h"
#include "store/save.h"

#include <inttypes.h>

#define DEFAULT_PERIOD ((int64_t)7 * 86400)

static void count_jobs(void *client, int64_t records, double share)
{
    struct gpustat_buffer text = {0};
    gpustat_putf(&text, "%" PRId64 " jobs read", records);
    if (share >= 0)
        gpustat_putf(&text, " (%d%%)", (int)(share * 100));

    gpustat_tell_progress(client, gpustat_buffer_text(&text));
    gpustat_buffer_release(&text);
}

/* An export is read whole, and so is a job that is named. Otherwise slurmdbd needs both ends of the
 * period. */
static int complete_period(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_query *query = &reading->query;
    if (query->jobs.count)
        return 0;

    if (!query->until)
        query->until = reading->report->time + 1;
    if (!query->since)
        query->since = gpustat_max(1, query->until - DEFAULT_PERIOD);

    if (query->since >= query->until)
        return gpustat_misuse(error, "--since '%s' is in the future; give an earlier time",
                              gpustat_span_of(reading->settings->since.text).at);
    return 0;
}

static int read_database(struct gpustat_reading *reading, struct gpustat_usage_table *table,
                         struct gpustat_error *error)
{
    struct gpustat_client *client = reading->client;

    int result = gpustat_begin_calls(client, GPUSTAT_SLURMDBD, error);
    if (result == 0)
        result = gpustat_read_accounting(client->slurm, table, &reading->report->warnings, error);
    return gpustat_end_calls(client, result, error);
}

int gpustat_read_usage(struct gpustat_reading *reading, struct gpustat_error *error)
{
    struct gpustat_usage_table *table = gpustat_alloc(reading->pool, 1, sizeof *table);

    *table = (struct gpustat_usage_table){
        .pool = reading->pool,
        .query = &reading->query,
        .sums = reading->inputs.sums,
        .progress = count_jobs,
        .context = reading->client,
    };

    const char *export = reading->settings->from_sacct.text;
    if (!export && complete_period(reading, error) < 0)
        return -1;
    if (reading->needs & GPUSTAT_NEEDS_USAGE_REPORT)
        gpustat_start_usage_report(table, reading->needs & GPUSTAT_NEEDS_CHARTS,
                                   reading->report->time);

    if (reading->query.by == GPUSTAT_BY_JOB && reading->query.jobs.count == 0)
        gpustat_start_shelving(table);

    GPUSTAT_ON_UNWIND(gpustat_release_usage, table);
    int result = 0;
    count_jobs(reading->client, 0, -1);
    if (export)
        result = gpustat_read_sacct(export, table, &reading->report->warnings, error);
    else
        result = read_database(reading, table, error);
    gpustat_tell_progress(reading->client, NULL);

    if (table->shelving)
        gpustat_close_shelves(table);
    if (table->usage_report)
        gpustat_finish_usage_report(table);

    /* The sums stay, in the pool. */
    gpustat_release_usage(table);
    reading->inputs.table = table;
    reading->report->is_private |= export ? gpustat_is_closed_input(export) : table->is_private;
    return result;
}
