/* What a page shows above its table. Texts are borrowed, and may be other people's. */
#ifndef GPUSTAT_REPORT_CHARTS_H
#define GPUSTAT_REPORT_CHARTS_H

#include "gpustat/report.h"

/* A headline figure. */
struct gpustat_tile {
    const char *label, *value;
    const char *remark; /* may be NULL */
};

/* Means over one step of time, in GPUs. NAN where there is no record. */
struct gpustat_point {
    double used, down, capacity;
};

/* GPUs over time. */
struct gpustat_trend {
    const char *title, *remark;
    int64_t since, until, step_seconds; /* the last step can be short */
    size_t count;
    struct gpustat_point *points;
};

struct gpustat_ranked {
    const char *label, *text;
    double value, lesser; /* the second is drawn within the first, if the ranking names it */
};

/* Bars side by side. */
struct gpustat_ranking {
    const char *title, *unit;
    const char *value_name, *lesser_name; /* both NULL, or neither */
    size_t count;
    struct gpustat_ranked *bars;
};

struct gpustat_charts {
    size_t tile_count, trend_count, ranking_count;
    struct gpustat_tile *tiles;
    struct gpustat_trend *trends;
    struct gpustat_ranking *rankings;
    const char *trends_title, *rankings_title, *table_title;
};

/* "12,345", or "3.2" under 100. */
const char *gpustat_amount_text(struct gpustat_pool *pool, double amount);

#endif
