/* Released functions that span several layers. The product itself goes through the client; these
 * serve the programs that call them. */
#include "gpustat/fit.h"
#include "gpustat/gpustat.h"
#include "gpustat/history.h"
#include "place.h"
#include "store/log_write.h"
#include "views/common.h"

#include <string.h>

extern const struct gpustat_view_entry gpustat_fit_entry;

int gpustat_fit(const struct gpustat_state *state, const struct gpustat_query *query,
                const struct gpustat_scheduler *scheduler, struct gpustat_report *report,
                bool *fits_now, struct gpustat_error *error)
{
    if (gpustat_check_job_users(report->pool, state, query, error) < 0)
        return -1;

    static const struct gpustat_settings no_settings;
    struct gpustat_state copy = *state;
    struct gpustat_inputs inputs = {
        .settings = &no_settings,
        .query = query,
        .state = &copy,
        .placements =
            gpustat_place_job(report->pool, state, query, scheduler, &report->warnings, error),
    };
    if (!inputs.placements || gpustat_fit_entry.build(&inputs, report, error) < 0)
        return -1;

    *fits_now = report->status == GPUSTAT_OK;
    return 0;
}

/* `name_key` is NULL for totals. A row without its name or its count is left out. */
static struct gpustat_sample_rows rows_of(const struct gpustat_report *report,
                                          const struct gpustat_rows *rows, const char *cluster,
                                          const char *name_key, const char *used_key)
{
    struct gpustat_sample_rows found = {0};

    for (size_t r = 0; r < rows->count; r++) {
        const struct gpustat_cell *cells = rows->at[r];
        struct gpustat_cell used = gpustat_report_cell(report, cells, used_key);
        if (!used.known || strcmp(gpustat_report_cell(report, cells, "cluster").text, cluster) != 0)
            continue;

        struct gpustat_sample_row row = {
            .name = name_key ? gpustat_report_cell(report, cells, name_key).text : NULL,
            .type = gpustat_report_cell(report, cells, "type").text,
            .inferred = gpustat_report_cell(report, cells, "type_inferred").integer,
            .used = used.integer,
            .available = gpustat_report_cell(report, cells, "available").integer,
            .total = gpustat_report_cell(report, cells, "total").integer,
        };
        if (row.name || !name_key)
            gpustat_add_sample_row(report->pool, &found, row);
    }
    return found;
}

void gpustat_write_samples(const struct gpustat_report *summary, const struct gpustat_report *users,
                           int64_t time_ms, struct gpustat_buffer *out)
{
    for (size_t i = 0; i < summary->clusters.count; i++) {
        const char *cluster = summary->clusters.items[i];
        struct gpustat_sample sample = {
            .cluster = cluster,
            .time_ms = time_ms,
            .is_private = summary->is_private,
            .partitions = rows_of(summary, &summary->rows, cluster, "partition", "used"),
            .totals = rows_of(summary, &summary->totals, cluster, NULL, "used"),
            .users = rows_of(users, &users->rows, cluster, "user", "gpus"),
        };
        gpustat_put_sample(out, &sample);
    }

    if (summary->pool->failed || users->pool->failed)
        out->failed = true;
}
