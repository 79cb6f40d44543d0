/* What a page shows, block by block. Texts are borrowed, and may be other people's. */
#ifndef GPUSTAT_OUTPUT_CHARTS_H
#define GPUSTAT_OUTPUT_CHARTS_H

#include "report.h"

/* A headline figure. */
struct gpustat_tile {
    const char *label, *value;
    const char *remark; /* may be NULL */
};

/* Means over one step of time, in GPUs. Each is NAN where there is no record of it. */
struct gpustat_point {
    double used, down, capacity;
    double waiting, limited;
};

struct gpustat_gap {
    int64_t since, until;
};

/* GPUs over time. */
struct gpustat_trend {
    const char *title, *remark;
    int64_t since, until;
    double step_seconds; /* the last step can be short */
    size_t count, gap_count;
    struct gpustat_point *points;
    struct gpustat_gap *gaps; /* times without a record, however short beside a step */
};

struct gpustat_ranked {
    const char *label, *text;
    double value, lesser; /* the second is drawn within the first */
};

/* Bars side by side. */
struct gpustat_ranking {
    const char *title, *unit;
    const char *value_name, *lesser_name;
    size_t count;
    struct gpustat_ranked *bars;
};

/* What a GPU can be doing, as a map shows it. */
enum gpustat_shown_state {
    GPUSTAT_SHOWN_USED,
    GPUSTAT_SHOWN_AVAILABLE,
    GPUSTAT_SHOWN_STRANDED,
    GPUSTAT_SHOWN_RESERVED,
    GPUSTAT_SHOWN_DOWN,
    GPUSTAT_SHOWN_STATES,
};

/* The keys of their columns, which are also their names. */
extern const char *const gpustat_gpu_state_keys[GPUSTAT_SHOWN_STATES];

/* Nodes whose GPUs of one type are doing the same. */
struct gpustat_like_nodes {
    int64_t gpus[GPUSTAT_SHOWN_STATES]; /* on each */
    const char *remark;                 /* may be NULL */
    struct gpustat_list names;
};

/* The nodes of one type. */
struct gpustat_node_map {
    const char *title;
    size_t count;
    struct gpustat_like_nodes *groups;
};

/* A part of a page. It shows what it has of these, in this order. */
struct gpustat_block {
    const char *title;  /* may be NULL */
    bool is_folded;     /* until the reader opens it */
    bool has_own_table; /* the report's, with its notes */

    size_t tile_count, map_count, trend_count, ranking_count;
    struct gpustat_tile *tiles;
    struct gpustat_report *table; /* another */
    struct gpustat_node_map *maps;
    struct gpustat_trend *trends;
    struct gpustat_ranking *rankings;
    struct gpustat_list notes;
};

/* The answer comes first, with the warnings after its first block. Links to the rest follow it. */
struct gpustat_charts {
    size_t count;
    struct gpustat_block *blocks;
    size_t end_of_answer;  /* the position of its last block */
    const char *down_name; /* in the trends */
    bool renews_itself;
};

/* Makes report->charts if it is NULL. The block holds until the next is added. */
struct gpustat_block *gpustat_add_block(struct gpustat_report *report, const char *title);
/* Adds a block under the view's title, and returns its empty table, which stays where it is. */
struct gpustat_report *gpustat_add_table(struct gpustat_report *report,
                                         const struct gpustat_view *view);

static inline struct gpustat_block *gpustat_last_block(const struct gpustat_report *report)
{
    return &report->charts->blocks[report->charts->count - 1];
}

/* "12,345", or "3.2" under 100. */
const char *gpustat_amount_text(struct gpustat_pool *pool, double amount);

#endif
