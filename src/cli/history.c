/* `record` and `history`. */
#include "cli.h"

#include "gpustat/history.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

int cli_run_record(struct cli *cli, struct gpustat_error *error)
{
    struct gpustat_state state;
    struct gpustat_report summary = {.pool = &cli->pool}, users = summary;
    if (cli->logs.count > 1)
        return gpustat_misuse(error, "record writes to one log; give --log once");
    if (strcmp(cli->logs.items[0], "-") == 0)
        return gpustat_misuse(error, "record cannot write to standard output; name a file");
    if (cli_gather(cli, &cli->pool, true, &state, &summary.warnings, error) < 0)
        return -1;
    summary.is_private = cli_shows_private_data(cli, &state, false);

    /* Milliseconds tell two samples of one second from one sample in two copies of a log. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (gpustat_summary(&state, &cli->query, &summary, error) < 0 ||
        gpustat_users(&state, &cli->query, &users, error) < 0)
        return -1;
    struct gpustat_buffer lines = {0};
    gpustat_write_samples(&summary, &users, now.tv_sec * 1000 + now.tv_nsec / 1000000, &lines);
    int result = lines.failed ? gpustat_no_memory(error)
                              : gpustat_append_to_log(cli->logs.items[0], cli_span(&lines), error);
    gpustat_buffer_release(&lines);
    for (size_t i = 0; result == 0 && i < summary.warnings.count; i++)
        cli_say(summary.warnings.items[i]);
    return result;
}

static bool any_log_is_closed(const struct gpustat_list *logs)
{
    struct stat status;
    for (size_t i = 0; i < logs->count; i++)
        if (stat(logs->items[i], &status) == 0 && !(status.st_mode & S_IROTH))
            return true;
    return false;
}

int cli_build_history(struct cli *cli, struct gpustat_report *report, struct gpustat_error *error)
{
    const struct gpustat_query *query = &cli->query;
    if (query->by == GPUSTAT_BY_USER && query->partitions.count)
        return gpustat_misuse(error, "the log does not split users by partition; leave -p out");
    if (query->by != GPUSTAT_BY_USER && query->users.count)
        return gpustat_misuse(error, "a filter on users needs --by user");

    /* The more logs stay open, the fewer logrotate can swap while they are read. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct gpustat_history history = {.pool = report->pool, .query = query};
    report->time = cli->style.now;
    int result = gpustat_read_logs(&cli->logs, cli->style.now, &history, &report->warnings, error);
    cli->is_private =
        (query->by == GPUSTAT_BY_USER || history.is_private) && any_log_is_closed(&cli->logs);
    if (result == 0)
        result = gpustat_history(&history, report, error);
    gpustat_history_release(&history);
    return result;
}
