/* The samples of a history log, summed over time. Weights are milliseconds. */
#ifndef GPUSTAT_ACCT_HISTORY_HISTORY_H
#define GPUSTAT_ACCT_HISTORY_HISTORY_H

#include "cluster/gpu_nodes.h"
#include "cluster/query.h"
#include "util/error.h"
#include "util/map.h"

struct gpustat_timeline {
    const char *cluster;
    struct gpustat_buffer times; /* int64_t milliseconds; sorted by gpustat_history_settle */
    size_t count;
    int64_t last_weight;
    bool *counted;
    int64_t samples;
    double weight;
    struct gpustat_groups tracks;
    struct gpustat_curve *curve; /* only its weights */
};

/* One partition's or user's use of one type. A total has no name. */
struct gpustat_track {
    const char *name, *type;
    bool inferred;
    int64_t samples, max_used, max_total;
    double weight;
    double used, available, total; /* each times the weight */
    int64_t last_sample, used_in_it, total_in_it;

    struct gpustat_curve *curve; /* for a chart */
};

/* Start it zeroed, with `pool` and `query` set. Samples are given twice, in any order: first their
 * times, from which each one's weight follows, and then their counts. */
struct gpustat_history {
    struct gpustat_pool *pool;
    const struct gpustat_query *query;
    bool only_visible; /* the totals leave out hidden partitions */
    int64_t since_ms, until_ms, latest_ms;
    struct gpustat_groups timelines;
    struct gpustat_map models; /* a type -> its model */
    /* The sample being added. */
    struct gpustat_timeline *timeline;
    double weight;
    bool is_private;                        /* some sample was marked so */
    int64_t sample_start_ms, sample_end_ms; /* from the period's start */
};

void gpustat_history_note_time(struct gpustat_history *history, const char *cluster,
                               int64_t time_ms);
/* Between the two rounds. */
void gpustat_history_settle(struct gpustat_history *history, int64_t now);
/* Whether the sample reaches into the query's period, is of its clusters, and is not one counted
 * already. */
bool gpustat_history_wants(struct gpustat_history *history, const char *cluster, int64_t time_ms);
/* Starts a wanted sample; its rows follow. */
void gpustat_history_begin(struct gpustat_history *history, const char *cluster, int64_t time_ms);
void gpustat_history_add(struct gpustat_history *history, const char *name, const char *type,
                         bool inferred, const int64_t used_available_total[3]);
void gpustat_history_release(struct gpustat_history *history);

/* A track over the period, in equal steps. */

#define GPUSTAT_CURVE_LENGTH 144

/* The time that samples cover, and sums weighted by it. */
struct gpustat_curve_point {
    double weight, used, unavailable, total;
};

struct gpustat_curve {
    struct gpustat_curve_point steps[GPUSTAT_CURVE_LENGTH];
};

/* One cluster's counts at one moment, as the history log keeps them. */

/* A partition's, a user's or the cluster's GPUs of one type. A user's has only `used`. */
struct gpustat_sample_row {
    const char *name; /* NULL for the cluster's */
    const char *type;
    bool inferred;
    int64_t used, available, total;
};

struct gpustat_sample_rows {
    size_t count;
    struct gpustat_sample_row *at;
};

struct gpustat_sample {
    const char *cluster;
    int64_t time_ms;
    bool is_private; /* not every user may see its counts */
    struct gpustat_sample_rows partitions, totals, users;
    struct gpustat_sample_rows visible; /* if so: the totals without the hidden partitions */
};

/* Fills the cluster and the rows, from a state with jobs. */
void gpustat_take_sample(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                         struct gpustat_sample *sample);

#endif
