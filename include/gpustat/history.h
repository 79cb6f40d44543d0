/* The history log, one sample a line, and its sums over time. docs/files.md has the format. */
#ifndef GPUSTAT_HISTORY_H
#define GPUSTAT_HISTORY_H

#include "gpustat/map.h"
#include "gpustat/query.h"
#include "gpustat/report.h"

#define GPUSTAT_HISTORY_MARK "slurm_gpustat_history"
#define GPUSTAT_HISTORY_VERSION 1
#define GPUSTAT_MAX_SAMPLE_BYTES ((size_t)8 << 20)

/* Appends one line for each cluster of a `summary` and a `users` report on the same state. */
void gpustat_write_samples(const struct gpustat_report *summary, const struct gpustat_report *users,
                           int64_t time_ms, struct gpustat_buffer *out);
/* Adds the lines to the log whole or not at all. A new log has mode 0600. */
int gpustat_append_to_log(const char *path, struct gpustat_span lines, struct gpustat_error *error);

/* Sums weighted by milliseconds: over the whole period, then over each of its steps. */
struct gpustat_weighted {
    double all, steps[GPUSTAT_SERIES_LENGTH];
};

struct gpustat_timeline {
    const char *cluster;
    struct gpustat_buffer times; /* int64_t milliseconds; sorted by gpustat_history_settle */
    size_t count;
    int64_t last_weight;
    bool *counted;
    int64_t samples;
    struct gpustat_weighted weight;
    struct gpustat_groups tracks;
    struct gpustat_course *course; /* only its weights */
};

/* One partition's or user's use of one type. A total has no name. */
struct gpustat_track {
    const char *name, *type;
    bool inferred;
    int64_t samples, max_used, max_total;
    struct gpustat_weighted weight, used;
    double available;
    int64_t last_sample, used_in_it, total_in_it;

    double total;                  /* like `available` */
    struct gpustat_course *course; /* for a chart */
};

/* Start it zeroed, with `pool` and `query` set. Samples are given twice, in any order: first their
 * times, from which each one's weight follows, and then their counts. */
struct gpustat_history {
    struct gpustat_pool *pool;
    const struct gpustat_query *query;
    int64_t since_ms, until_ms, latest_ms;
    struct gpustat_groups timelines;
    struct gpustat_map models; /* a type -> its model */
    /* The sample being added. */
    struct gpustat_timeline *timeline;
    struct gpustat_weighted weight;
    size_t first_step, last_step;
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

/* Reads logs, gzipped or not, into the history. Damaged lines give a warning. */
int gpustat_read_logs(const struct gpustat_list *paths, int64_t now,
                      struct gpustat_history *history, struct gpustat_list *warnings,
                      struct gpustat_error *error);

/* The view. */
int gpustat_history(const struct gpustat_history *history, struct gpustat_report *report,
                    struct gpustat_error *error);

#endif
