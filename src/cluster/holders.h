/* Holdings summed by user, account or job, and by type. */
#ifndef GPUSTAT_CLUSTER_HOLDERS_H
#define GPUSTAT_CLUSTER_HOLDERS_H

#include "holdings.h"

/* The name for GPUs that the nodes report as used, and that no visible job explains. */
#define GPUSTAT_HIDDEN "(hidden)"

/* What one user, account or job holds of one type. */
struct gpustat_holder {
    const char *name; /* NULL for a total, and for jobs without an account */
    const struct gpustat_type *type;
    int64_t gpus, shares, jobs;
    int64_t gpus_of_all_types; /* of this name */
    bool has_hidden, shares_unknown;

    const struct gpustat_job *last_job; /* NULL if all are hidden */
    size_t holding_count;               /* they are kept only by job */
    const struct gpustat_holding **holdings;
};

struct gpustat_holders {
    struct gpustat_groups each; /* of struct gpustat_holder */
    struct gpustat_holder
        *totals; /* for each of the survey's types; `type` is NULL if none is held */
    bool has_hidden;
};

/* Covers the jobs that pass the query's filters. Returns -1 when memory runs out. */
int gpustat_sum_holders(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                        enum gpustat_by by, struct gpustat_holders *holders,
                        struct gpustat_list *warnings);

#endif
