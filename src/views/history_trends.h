/* A track of the history log as a picture. */
#ifndef GPUSTAT_VIEWS_HISTORY_TRENDS_H
#define GPUSTAT_VIEWS_HISTORY_TRENDS_H

#include "acct/history/history.h"

struct gpustat_cell gpustat_series_of_track(const struct gpustat_history *history,
                                            const struct gpustat_timeline *timeline,
                                            const struct gpustat_track *track);

/* Adds a trend to report->charts, which it makes if it is NULL. */
void gpustat_chart_track(const struct gpustat_history *history,
                         const struct gpustat_timeline *timeline, const struct gpustat_track *track,
                         struct gpustat_report *report);

#endif
