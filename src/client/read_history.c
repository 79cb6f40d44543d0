/* Reads history logs. */
#include "readers.h"
#include "store/log.h"
#include "store/save.h"
#include "util/units.h"

#include <unistd.h>

static bool any_is_closed(const struct gpustat_list *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        if (gpustat_is_closed_input(logs->items[i]))
            return true;
    return false;
}

static int read_logs(struct gpustat_reading *reading, const struct gpustat_list *logs,
                     const struct gpustat_query *query, struct gpustat_error *error)
{
    struct gpustat_report *report = reading->report;
    struct gpustat_history *history = gpustat_alloc(reading->pool, 1, sizeof *history);

    history->pool = reading->pool;
    history->query = query;
    history->only_visible = reading->settings->public.is_set && !query->all;
    history->wants_demand = !(reading->needs & GPUSTAT_NEEDS_WEEK);
    int result = gpustat_read_logs(logs, report->time, history, &report->warnings, error);

    /* The sums stay, in the pool. */
    gpustat_history_finish(history);
    if (result == 0)
        reading->inputs.history = history;

    /* An admin who has opened the logs to all has chosen to share what they hold. */
    bool is_sensitive =
        query->by == GPUSTAT_BY_USER || (history->is_private && !reading->settings->public.is_set);
    report->is_private |= is_sensitive && any_is_closed(logs);
    return result;
}

/* Right after logrotate, most of the week is in the file before. */
static struct gpustat_list logs_of_week(struct gpustat_pool *pool, const struct gpustat_list *named)
{
    struct gpustat_list logs = {0};

    for (size_t i = 0; i < named->count; i++) {
        const char *rotated = gpustat_print(pool, "%s.1", named->items[i]);
        bool has_rotated = access(rotated, R_OK) == 0;

        if (has_rotated)
            gpustat_list_add_once(pool, &logs, rotated);
        if (!has_rotated || access(named->items[i], F_OK) == 0)
            gpustat_list_add_once(pool, &logs, named->items[i]);
    }
    return logs;
}

static void read_week(struct gpustat_reading *reading)
{
    struct gpustat_query *query = gpustat_alloc(reading->pool, 1, sizeof *query);

    *query = reading->query;
    query->until = reading->inputs.state->time + 1;
    query->since = gpustat_max(1, query->until - GPUSTAT_WEEK_SECONDS);

    struct gpustat_error problem = {0};
    struct gpustat_list logs = logs_of_week(reading->pool, &reading->settings->log.list);
    if (read_logs(reading, &logs, query, &problem) < 0)
        gpustat_warn(reading->pool, &reading->report->warnings, "no trend: %s",
                     gpustat_error_text(&problem));

    gpustat_error_clear(&problem);
}

int gpustat_read_history(struct gpustat_reading *reading, struct gpustat_error *error)
{
    if (reading->needs & GPUSTAT_NEEDS_WEEK) {
        read_week(reading);
        return 0;
    }
    return read_logs(reading, &reading->settings->log.list, &reading->query, error);
}
