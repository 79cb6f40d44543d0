/* The samples of a history log, summed over time. Weights are milliseconds. */
#ifndef GPUSTAT_ACCT_HISTORY_HISTORY_H
#define GPUSTAT_ACCT_HISTORY_HISTORY_H

#include "cluster/gpu_nodes.h"
#include "cluster/query.h"
#include "util/error.h"
#include "util/map.h"

/* A time that no sample stands for. */
struct gpustat_log_gap {
    int64_t since_ms, until_ms;
};

struct gpustat_timeline {
    const char *cluster;
    struct gpustat_buffer times; /* int64_t milliseconds; sorted by gpustat_history_settle */
    size_t count, next;          /* the second is the position after the latest that was counted */
    int64_t last_weight;
    bool *counted;
    int64_t samples;
    double weight, demand_weight; /* the second, of the samples that tell the demand */
    struct gpustat_groups tracks;
    struct gpustat_curve *curve, *demand_curve; /* only their weights */

    size_t gap_count;
    struct gpustat_log_gap *gaps; /* within the period, in order */
};

/* One partition's or user's use of one type. A total has no name. One without samples has only
 * demand, as for "any" type. */
struct gpustat_track {
    const char *name, *type;
    bool inferred;
    int64_t samples, max_used, max_total;
    double weight, demand_weight;
    double used, available, total, waiting, limited; /* each times the weight */
    int64_t last_sample, used_in_it, total_in_it;

    struct gpustat_curve *curve; /* for a chart */
};

/* Start it zeroed, with `pool` and `query` set. Samples are given twice, in any order: first their
 * times, from which each one's weight follows, and then their counts. */
struct gpustat_history {
    struct gpustat_pool *pool;
    const struct gpustat_query *query;
    bool only_visible; /* the totals leave out hidden partitions */
    bool wants_demand;
    int64_t since_ms, until_ms, latest_ms, now_ms;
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
/* For a sample that tells the demand, even if there is none: after its other rows, and
 * before those of the demand. */
void gpustat_history_begin_demand(struct gpustat_history *history);
void gpustat_history_add_demand(struct gpustat_history *history, const char *name, const char *type,
                                bool inferred, const int64_t waiting_limited[2]);
/* After the second round: finds the gaps, and frees all that is not in the pool. */
void gpustat_history_finish(struct gpustat_history *history);

/* A track over the period, in equal steps. */

#define GPUSTAT_CURVE_LENGTH 144

/* The time that samples cover, and sums weighted by it. */
struct gpustat_curve_point {
    double weight, used, unavailable, total, waiting, limited;
};

static inline void gpustat_add_to_point(struct gpustat_curve_point *sum,
                                        const struct gpustat_curve_point *values, double times)
{
    sum->weight += times * values->weight;
    sum->used += times * values->used;
    sum->unavailable += times * values->unavailable;
    sum->total += times * values->total;
    sum->waiting += times * values->waiting;
    sum->limited += times * values->limited;
}

struct gpustat_curve {
    struct gpustat_curve_point steps[GPUSTAT_CURVE_LENGTH];
};

/* One cluster's counts at one moment, as the history log keeps them. */

#define GPUSTAT_MAX_LOGGED_GPUS 1000000000

/* A partition's, a user's or the cluster's GPUs of one type. */
struct gpustat_sample_row {
    const char *name; /* NULL for the cluster's */
    const char *type;
    bool inferred;
    /* Used, available and total; for a user only the first; for demand, waiting and limited. */
    int64_t counts[3];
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

    bool knows_demand, is_demand_private;
    struct gpustat_sample_rows demand, total_demand;
};

/* Fills the cluster and the rows of supply and use, from a state with jobs. */
void gpustat_take_sample(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                         struct gpustat_sample *sample);

#endif
