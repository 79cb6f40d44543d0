/* `waste`. */
#include "cli.h"

#include "gpustat/waste.h"

#include <inttypes.h>

#define DEFAULT_PERIOD ((int64_t)7 * 86400)
#define DEFAULT_TOP 10
#define DEFAULT_QUERY_TIMEOUT 60

static void show_progress(void *context, int64_t records, double share)
{
    const struct cli *cli = context;
    /* A year takes as long as it takes: the deadline is for each query. */
    if (!cli->given[OPT_FROM_SACCT])
        cli_restart_deadline(cli);
    struct gpustat_buffer text = {0};
    gpustat_putf(&text, "%" PRId64 " jobs read", records);
    if (share >= 0)
        gpustat_putf(&text, " (%d%%)", (int)(share * 100));
    cli_progress(gpustat_buffer_text(&text));
    gpustat_buffer_release(&text);
}

static int read_database(struct cli *cli, struct gpustat_ledger *ledger,
                         struct gpustat_report *report, struct gpustat_error *error)
{
    struct gpustat_query *query = &cli->query;
    if (!query->until)
        query->until = cli->style.now + 1;
    if (!query->since)
        query->since = gpustat_max(1, query->until - DEFAULT_PERIOD);
    if (query->since >= query->until)
        return gpustat_misuse(error, "--since '%s' is in the future; give an earlier time",
                              cli->given[OPT_SINCE]);
    if (!cli->given[OPT_TIMEOUT])
        cli->timeout = DEFAULT_QUERY_TIMEOUT;
    int result = cli_slurm_begin(cli, "slurmdbd", error);
    if (result == 0)
        result = gpustat_read_accounting(cli->origin.slurm, ledger, &report->warnings, error);
    return cli_slurm_end(cli, result, error);
}

int cli_build_waste(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error)
{
    const char *path = cli->given[OPT_FROM_SACCT];
    struct gpustat_ledger ledger = {
        .pool = report->pool, .query = &cli->query, .progress = show_progress, .context = cli};
    if (!cli->given[OPT_TOP] && cli->style.format == GPUSTAT_TABLE)
        cli->query.top = DEFAULT_TOP;
    report->time = cli->style.now;
    int result = path ? gpustat_read_sacct(path, &ledger, &report->warnings, error)
                      : read_database(cli, &ledger, report, error);
    cli_progress(NULL);
    cli->is_private = ledger.is_private;
    if (result == 0)
        result = gpustat_waste(&ledger, cli->given[OPT_SORT], report, error);
    gpustat_ledger_release(&ledger);
    return result;
}
