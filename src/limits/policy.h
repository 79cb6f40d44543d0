/* A cluster's associations and QOS as plain data: the limits that they set, and how much of each is
 * in use. Text is borrowed from the source. */
#ifndef GPUSTAT_LIMITS_POLICY_H
#define GPUSTAT_LIMITS_POLICY_H

#include "cluster/cluster.h"
#include "util/map.h"

/* What a job's QOS and associations allow it. */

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

struct gpustat_job_limit {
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
    GPUSTAT_BILLING_SUM,
    GPUSTAT_BILLING_MAX_TRES,
    GPUSTAT_BILLING_MAX_TRES_GRES,
};

struct gpustat_job_limits {
    size_t count;
    struct gpustat_job_limit *at;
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

/* The records. */

/* The limits, by sacctmgr's names. */
enum gpustat_limit_name {
    GPUSTAT_GRP_TRES,
    GPUSTAT_GRP_TRES_MINS,
    GPUSTAT_GRP_TRES_RUN_MINS,
    GPUSTAT_GRP_JOBS,
    GPUSTAT_GRP_SUBMIT_JOBS,
    GPUSTAT_GRP_WALL,
    GPUSTAT_MAX_TRES,
    GPUSTAT_MAX_TRES_MINS,
    GPUSTAT_MAX_TRES_PER_NODE,
    GPUSTAT_MAX_WALL,

    /* Of an association only. */
    GPUSTAT_MAX_JOBS,
    GPUSTAT_MAX_SUBMIT_JOBS,

    /* Of a QOS only. */
    GPUSTAT_MIN_TRES,
    GPUSTAT_MAX_TRES_PER_USER,
    GPUSTAT_MAX_TRES_PER_ACCOUNT,
    GPUSTAT_MAX_TRES_RUN_MINS_PER_USER,
    GPUSTAT_MAX_TRES_RUN_MINS_PER_ACCOUNT,
    GPUSTAT_MAX_JOBS_PER_USER,
    GPUSTAT_MAX_JOBS_PER_ACCOUNT,
    GPUSTAT_MAX_SUBMIT_JOBS_PER_USER,
    GPUSTAT_MAX_SUBMIT_JOBS_PER_ACCOUNT,

    GPUSTAT_LIMIT_NAMES,
};

/* A limit as an admin sets it. What it leaves for one job is a struct gpustat_job_limit. */
struct gpustat_limit {
    enum gpustat_limit_name name;
    const char *tres; /* such as "gres/gpu"; NULL for a limit on jobs or on wall time */
    int64_t most;     /* minutes, for a limit on time */
};

struct gpustat_limits {
    size_t count;
    struct gpustat_limit *at;
};

struct gpustat_tres_use {
    const char *tres;
    int64_t held;          /* by running jobs */
    int64_t seconds_ahead; /* TRES-seconds that those may still take */
    int64_t seconds_spent; /* TRES-seconds of the past */
};

/* What some jobs have in use. A TRES that is not listed is unused. */
struct gpustat_use {
    int64_t running_jobs, submitted_jobs, wall_seconds;
    size_t tres_count;
    struct gpustat_tres_use *tres;
};

/* An account, or a user in an account. */
struct gpustat_association {
    int64_t id, parent_id; /* the root's parent is 0 */
    const char *account;

    /* Of a user's association. */
    const char *user; /* NULL for an account's own */
    int64_t uid;
    const char *partition; /* NULL if it serves all */
    bool is_default;
    const char *default_qos; /* may be NULL */
    struct gpustat_list allowed_qos;
    int64_t fair_share;        /* its factor */
    int64_t priority_part;     /* what that and its own priority add to a job's */
    int64_t own_priority_part; /* the second of those */

    /* Its part of its siblings' shares, or -1 for Fairshare=parent; and its decayed usage. */
    int64_t level_share, raw_usage;

    struct gpustat_limits limits;
    struct gpustat_use use; /* with all below it; may be left out if there are no limits */

    /* Set by gpustat_link_associations. NULL for the root, and where PrivateData hides it. */
    const struct gpustat_association *parent;
};

/* One user's or one account's part in the use of a QOS. */
struct gpustat_qos_member {
    const char *account; /* NULL for a user */
    int64_t uid;
    struct gpustat_use use;
};

struct gpustat_qos {
    const char *name;
    int lifted;             /* GPUSTAT_LIFTS flags */
    bool over_partition;    /* OverPartQOS */
    bool denies;            /* DenyOnLimit */
    bool usage_factor_safe; /* UsageFactorSafe */
    double usage_factor;
    double limit_factor; /* 0 if it is not set */

    struct gpustat_list preempts; /* the QOS whose jobs its own may preempt */
    int64_t preemption, grace_seconds;
    int64_t priority_part; /* what it adds to a job's priority */
    bool no_reserve, requires_reservation;
    int64_t usage_threshold; /* the least fair share that may use it, if that is enforced; or 0 */

    struct gpustat_limits limits;
    struct gpustat_use use;
    size_t member_count;
    struct gpustat_qos_member *members;
};

struct gpustat_policy {
    bool has_accounting; /* in slurmdbd */

    /* AccountingStorageEnforce. */
    bool enforces_associations, enforces_limits, enforces_qos, enforces_safe;

    enum gpustat_billing billing;
    bool qos_preempts;   /* PreemptType=preempt/qos */
    bool gives_priority; /* fair share, the association or the QOS has a weight */
    bool is_private;     /* PrivateData covers the records */
    bool is_thinned;     /* and has kept those of others from this reader */

    /* The records are read only where they can bear on the job. The associations are then those of
     * its user, and those of the accounts. A snapshot has everyone's. */
    bool has_records;
    size_t association_count, qos_count;
    struct gpustat_association *associations;
    struct gpustat_qos *qos;
    bool lacks_account; /* the job's account certainly does not exist */
};

/* Whether associations or QOS can bear on any job. */
bool gpustat_policy_binds(const struct gpustat_policy *policy);

/* Sets each association's `parent`. */
void gpustat_link_associations(struct gpustat_pool *pool, struct gpustat_policy *policy);

/* Whether the first is the second, or below it. */
bool gpustat_descends_from(const struct gpustat_association *association,
                           const struct gpustat_association *ancestor);

/* By name, in any letter case. NULL if there is none, or no name. */
const struct gpustat_qos *gpustat_find_qos(const struct gpustat_policy *policy, const char *name);

#endif
