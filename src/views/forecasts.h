/* A forecast in cells and in words, for `fit` and `why`. */
#ifndef GPUSTAT_VIEWS_FORECASTS_H
#define GPUSTAT_VIEWS_FORECASTS_H

#include "output/report.h"
#include "sched/forecast/forecast.h"

/* They stand in a row, from the one that the designator before them names. */
#define GPUSTAT_FORECAST_COLUMNS                                                                   \
    GPUSTAT_COLUMN("wait_p50_s", "LIKELY WAIT", GPUSTAT_SECONDS, GPUSTAT_ESTIMATE,                 \
                   "half of such jobs start within this; 0 if now"),                               \
        GPUSTAT_COLUMN("wait_p90_s", "9 IN 10", GPUSTAT_SECONDS,                                   \
                       GPUSTAT_ESTIMATE | GPUSTAT_IF_ANY, "nine in ten start within this"),        \
        GPUSTAT_COLUMN("tasks", "TASKS", GPUSTAT_INTEGER, 0,                                       \
                       "an array's tasks still to start; 1 for a plain job"),                      \
        GPUSTAT_COLUMN("tasks_now", "TASKS NOW", GPUSTAT_INTEGER, 0,                               \
                       "how many of them start at once"),                                          \
        GPUSTAT_COLUMN("tasks_at_once", "AT A TIME", GPUSTAT_INTEGER, 0,                           \
                       "the most that likely run together"),                                       \
        GPUSTAT_COLUMN("done", "DONE (9 IN 10)", GPUSTAT_TEXT, GPUSTAT_IF_ANY,                     \
                       "when an array is likely done, and its bound, in words"),                   \
        GPUSTAT_COLUMN("finish_p50_s", "LIKELY END", GPUSTAT_SECONDS, GPUSTAT_ESTIMATE,            \
                       "half end within this; an array with its last task"),                       \
        GPUSTAT_COLUMN("finish_p90_s", "9 IN 10 END", GPUSTAT_SECONDS, GPUSTAT_ESTIMATE,           \
                       "nine in ten end within this"),                                             \
        GPUSTAT_COLUMN("gpu_hours", "GPU-HOURS", GPUSTAT_REAL, 0,                                  \
                       "what those tasks would use at their time limit"),                          \
        GPUSTAT_COLUMN("horizon_s", "HORIZON", GPUSTAT_SECONDS, GPUSTAT_ESTIMATE,                  \
                       "how far the forecast looked, if it was cut short"),                        \
        GPUSTAT_COLUMN("basis", "BASIS", GPUSTAT_TEXT, 0,                                          \
                       "whose run times: own_jobs, all_jobs or built_in")

/* A forecast, and what is needed to tell of it. */
struct gpustat_wording {
    struct gpustat_report *report;
    const struct gpustat_sched *sched;
    const struct gpustat_forecast *forecast;
    const char *owner; /* NULL for the reader */
};

/* Fills those columns, from the first of them, and warns of what is unknown. */
void gpustat_add_forecast(const struct gpustat_wording *wording, struct gpustat_cell *cells);

/* For a job that waits: "in 25 min"; failing that "Tue 06:37 by limits", or "unknown". */
const char *gpustat_wait_word(const struct gpustat_wording *wording, int64_t start_time);

/* Each of these is a sentence, or NULL if there is nothing to say. */

/* "Likely starts in about 25 min`where`; 9 in 10 within 1 h 40." */
const char *gpustat_wait_sentence(const struct gpustat_wording *wording, const char *where);
/* Where that is later than the start by time limits, which may be 0. */
const char *gpustat_overtaking_sentence(const struct gpustat_wording *wording, int64_t start_time);
/* "40 tasks`where`: 6 start now, and 8 run at a time (your %8)." */
const char *gpustat_tasks_sentence(const struct gpustat_wording *wording, const char *where);
/* "Likely done in about 5 h; 9 in 10 within 9 h. Up to 160 of your 415 GPU-hours." */
const char *gpustat_finish_sentence(const struct gpustat_wording *wording);
/* Whose run times it goes by, unless they are the owner's. */
const char *gpustat_basis_sentence(const struct gpustat_wording *wording);

#endif
