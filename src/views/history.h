/* The pictures of a history log. */
#ifndef GPUSTAT_VIEWS_HISTORY_H
#define GPUSTAT_VIEWS_HISTORY_H

#include "acct/history/history.h"
#include "output/charts.h"

/* A track, with the timeline that it is of. */
struct gpustat_log_track {
    const struct gpustat_timeline *timeline;
    const struct gpustat_track *track;
};

struct gpustat_log_tracks {
    size_t count;
    struct gpustat_log_track *at;
};

struct gpustat_cell gpustat_series_of_track(const struct gpustat_history *history,
                                            struct gpustat_log_track line);

/* Adds a block with a trend for each of the first tracks, unless there are none. */
void gpustat_chart_tracks(const struct gpustat_history *history, struct gpustat_log_tracks lines,
                          const char *title, struct gpustat_report *report);

/* A sentence on the longest gaps, or NULL. */
const char *gpustat_gaps_in_words(const struct gpustat_history *history,
                                  const struct gpustat_timeline *timeline);

/* The page of `history`, for a report that has its rows. The tracks are in the order of its charts.
 */
void gpustat_chart_history(const struct gpustat_history *history, struct gpustat_log_tracks lines,
                           struct gpustat_report *report);

#endif
