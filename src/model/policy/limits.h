/* What a job's QOS and associations allow it. */
#ifndef GPUSTAT_LIMITS_H
#define GPUSTAT_LIMITS_H

#include "base/map.h"

struct gpustat_choice;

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
    bool sets_time;                  /* a job without a time limit gets the longest that fits */
    struct gpustat_map nodes_in_use; /* for "node": these do not count a second time */
    const struct gpustat_limit_source *source;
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
    bool no_default_time;
    double time_factor;          /* how many minutes one of the job's counts for */
    const char *billing_weights; /* the partition's TRESBillingWeights, or NULL */
    enum gpustat_billing billing;
    const char *refusal; /* why Slurm would not take the job's account or QOS, or NULL */
    const char *doubt;   /* why there may be more limits than these, or NULL */
    const struct gpustat_qos *job_qos; /* may be NULL */
};

/* Judges the choice again with what its QOS lifts and the time limit that it would be given. Makes
 * it `later` or `never` if the partition excludes its account or QOS, or it would break a limit,
 * and says whether it did. */
bool gpustat_apply_limits(struct gpustat_pool *pool, struct gpustat_choice *choice,
                          const struct gpustat_limits *limits);

#endif
