/* The reports that `status` arranges, and ways to look things up in them. */
#ifndef GPUSTAT_VIEWS_STATUS_H
#define GPUSTAT_VIEWS_STATUS_H

#include "acct/history/history.h"
#include "common.h"
#include "gpustat/gpustat.h"
#include "view.h"

/* Their order in report->sections. A snapshot without jobs has no queue. Metrics have one more
 * section at the end, on `sample`. */
enum {
    GPUSTAT_SUMMARY_SECTION,
    GPUSTAT_NODES_SECTION,
    GPUSTAT_QUEUE_SECTION,
    GPUSTAT_SECTION_COUNT,
};

/* 0 if it is unknown. */
static inline int64_t gpustat_number_in(const struct gpustat_report *report,
                                        const struct gpustat_cell *row, const char *key)
{
    struct gpustat_cell cell = gpustat_report_cell(report, row, key);
    return cell.known ? cell.integer : 0;
}

/* NULL if it is unknown. */
static inline const char *gpustat_text_in(const struct gpustat_report *report,
                                          const struct gpustat_cell *row, const char *key)
{
    struct gpustat_cell cell = gpustat_report_cell(report, row, key);
    return cell.known ? cell.text : NULL;
}

/* What tells a row's GPU type from all others, also across clusters. In the report's pool. */
static inline const char *gpustat_type_label(const struct gpustat_report *report,
                                             const struct gpustat_cell *row)
{
    const char *type = gpustat_text_in(report, row, "type");
    const char *mark = gpustat_number_in(report, row, "type_inferred") ? "~" : "";

    if (report->clusters.count > 1)
        return gpustat_print(report->pool, "%s%s (%s)", type, mark,
                             gpustat_text_in(report, row, "cluster"));
    return gpustat_print(report->pool, "%s%s", type, mark);
}

/* The page of `status`, from its rows and its sections. */

void gpustat_chart_status(const struct gpustat_inputs *inputs, struct gpustat_report *report);

/* A track of the history log as a picture. */

struct gpustat_cell gpustat_series_of_track(const struct gpustat_history *history,
                                            const struct gpustat_timeline *timeline,
                                            const struct gpustat_track *track);

/* Adds a trend to report->charts, which it makes if it is NULL. */
void gpustat_chart_track(const struct gpustat_history *history,
                         const struct gpustat_timeline *timeline, const struct gpustat_track *track,
                         struct gpustat_report *report);

#endif
