/* Reads history logs. */
#include "readers.h"

#include "gpustat/history.h"

#include <sys/stat.h>

static bool any_is_closed(const struct gpustat_list *logs)
{
    for (size_t i = 0; i < logs->count; i++) {
        struct stat status;
        if (stat(logs->items[i], &status) == 0 && !(status.st_mode & S_IROTH))
            return true;
    }
    return false;
}

int gpustat_read_history(struct gpustat_reading *reading, struct gpustat_error *error)
{
    const struct gpustat_list *logs = &reading->settings->log.list;
    struct gpustat_report *report = reading->report;
    struct gpustat_history *history = gpustat_alloc(reading->pool, 1, sizeof *history);
    if (!history)
        return gpustat_no_memory(error);

    history->pool = reading->pool;
    history->query = &reading->query;
    int result = gpustat_read_logs(logs, report->time, history, &report->warnings, error);

    /* The sums stay, in the pool. */
    gpustat_history_release(history);
    reading->inputs.history = history;

    /* An admin who has opened the logs to all has chosen to share what they hold. */
    bool is_sensitive = reading->query.by == GPUSTAT_BY_USER || history->is_private;
    report->is_private = is_sensitive && any_is_closed(logs);
    return result;
}
