/* One cluster's counts at one moment, as the history log keeps them. */
#ifndef GPUSTAT_ACCT_HISTORY_SAMPLE_H
#define GPUSTAT_ACCT_HISTORY_SAMPLE_H

#include "cluster/survey.h"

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

/* Fills the cluster and the rows, from a state with jobs. Returns -1 when memory runs out. */
int gpustat_take_sample(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                        struct gpustat_sample *sample);

#endif
