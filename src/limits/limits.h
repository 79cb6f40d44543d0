/* What a job's QOS and associations allow it. */
#ifndef GPUSTAT_LIMITS_LIMITS_H
#define GPUSTAT_LIMITS_LIMITS_H

#include "util/map.h"

/* The limits of a partition that a QOS can set aside. */
enum {
    GPUSTAT_LIFTS_TIME = 1 << 0,
    GPUSTAT_LIFTS_MIN_NODES = 1 << 1,
    GPUSTAT_LIFTS_MAX_NODES = 1 << 2,
};

/* What a limit is compared with. */
enum gpustat_measure {
    GPUSTAT_IN_ALL,
    GPUSTAT_PER_NODE,
    GPUSTAT_AT_LEAST,
    GPUSTAT_MINUTES, /* the job's amount times its time limit */
    GPUSTAT_BUDGET,  /* of such minutes; it stops a job only once it is used up */
};

struct gpustat_limit {
    const char *name;     /* "MaxTRESPerUser of QOS normal" */
    const char *resource; /* a TRES name, or "jobs" or "minutes", of which a job takes one */
    enum gpustat_measure measure;
    int64_t most, used;
    int64_t committed;               /* of a budget's `used`: what running jobs may still take */
    bool sets_time;                  /* a job without a time limit gets the longest that fits */
    struct gpustat_map nodes_in_use; /* for "node": these do not count a second time */
    const struct gpustat_limit_source *source;
    size_t counter; /* where the scheduler's model adds to its use; 0 if it does not */
};

/* How the weighted amounts of a job make its `billing`. */
enum gpustat_billing {
    GPUSTAT_BILL_SUM,
    GPUSTAT_BILL_LARGEST,
    GPUSTAT_BILL_LARGEST_AND_GRES,
};

struct gpustat_limits {
    size_t count;
    struct gpustat_limit *at;
    /* For the partition's lists: the job's account with those above it that count as well, and its
     * QOS, which is NULL if unknown. */
    bool checks_accounts;
    struct gpustat_list accounts;
    const char *qos;
    bool accounts_hidden; /* PrivateData keeps their limits and their parents from this user */
    int lifted;
    double time_factor; /* how many minutes one of the job's counts for */
    enum gpustat_billing billing;
    const char *refusal; /* why Slurm would not take the job's account or QOS, or NULL */
    const char *doubt;   /* why there may be more limits than these, or NULL */

    /* Either may be NULL. */
    const struct gpustat_association *association;
    const struct gpustat_qos *job_qos;
};

#endif
