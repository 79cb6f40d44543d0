/* What a page shows above its table. Texts are borrowed, and may be other people's. */
#ifndef GPUSTAT_OUTPUT_CHARTS_H
#define GPUSTAT_OUTPUT_CHARTS_H

#include "report.h"

/* A headline figure. */
struct gpustat_tile {
    const char *label, *value;
    const char *remark;            /* may be NULL */
    const struct gpustat_bar *bar; /* likewise */
};

/* Means over one step of time, in GPUs. NAN where there is no record. */
struct gpustat_point {
    double used, down, capacity;
};

/* GPUs over time. */
struct gpustat_trend {
    const char *title, *remark;
    int64_t since, until;
    double step_seconds; /* the last step can be short */
    size_t count;
    struct gpustat_point *points; /* a gap where `used` is NAN */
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

/* What a GPU can be doing, as a map shows it. */
enum gpustat_gpu_state {
    GPUSTAT_SHOWN_USED,
    GPUSTAT_SHOWN_AVAILABLE,
    GPUSTAT_SHOWN_STRANDED,
    GPUSTAT_SHOWN_RESERVED,
    GPUSTAT_SHOWN_DOWN,
    GPUSTAT_SHOWN_STATES,
};

/* The keys of their columns, which are also their names. */
extern const char *const gpustat_gpu_state_keys[GPUSTAT_SHOWN_STATES];

struct gpustat_mapped_node {
    const char *name;
    const char *remark; /* may be NULL */
    int64_t gpus[GPUSTAT_SHOWN_STATES];
};

/* The nodes of one type. */
struct gpustat_node_map {
    const char *title;
    size_t count;
    struct gpustat_mapped_node *nodes;
};

struct gpustat_charts {
    size_t tile_count, panel_count, map_count, trend_count, ranking_count;
    struct gpustat_tile *tiles;
    struct gpustat_report *panels; /* further tables, each under its view's title */
    struct gpustat_node_map *maps;
    struct gpustat_trend *trends;
    struct gpustat_ranking *rankings;

    const char *tiles_title, *trends_title, *rankings_title; /* may be NULL */
    const char *table_title;                                 /* NULL leaves the report's own out */
    const char *down_name;                                   /* in the legend of the trends */
    int64_t reload_seconds;                                  /* 0 for a page that stays as it is */
};

/* "12,345", or "3.2" under 100. */
const char *gpustat_amount_text(struct gpustat_pool *pool, double amount);

#endif
