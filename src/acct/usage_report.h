/* What `usage` keeps beside its table: the site as it was, and the further sums of its page. */
#ifndef GPUSTAT_ACCT_USAGE_REPORT_H
#define GPUSTAT_ACCT_USAGE_REPORT_H

#include "run.h"
#include "usage.h"
#include "util/text.h"
#include "util/units.h"

#include <stdint.h>

/* The tree of accounts: an account includes those below it. */

/* Start it zeroed. */
struct gpustat_account_tree {
    struct gpustat_groups accounts; /* by cluster and name */
    const char *unknown_account; /* the first account that was looked up but never added, or NULL */
};

void gpustat_add_account(struct gpustat_pool *pool, struct gpustat_account_tree *tree,
                         const char *cluster, const char *account, const char *parent);

/* The account and those above it, the nearest first. The list is the tree's. */
const struct gpustat_list *gpustat_ancestors_of(struct gpustat_pool *pool,
                                                struct gpustat_account_tree *tree,
                                                const char *cluster, const char *account);

/* For a usage table by account, after the last run: adds each row to those of the accounts above
 * it, as far up as the query's filter reaches. */
void gpustat_sum_up_accounts(struct gpustat_usage_table *table, struct gpustat_account_tree *tree);

/* How many GPUs a cluster had, and how many of them were down, at each time. */

/* A time during which so many GPUs of a type existed, or were down. */
struct gpustat_node_event {
    const char *cluster, *type;
    int64_t gpus;
    int64_t start, end;
    bool is_down;
    bool is_inferred; /* its type */
    /* The types that are inferred for this time do not add up: `gpus` is what they lack. */
    bool is_vague;
};

/* Start it zeroed. */
struct gpustat_capacity {
    bool is_known;
    bool is_explained;      /* the source has said why it is not */
    int64_t recorded_since; /* the cluster's first event, of those that reach into the period */
    int64_t outages_since;  /* earlier ones may have been purged */
    size_t count;
    struct gpustat_node_event *events;
};

/* In GPU-seconds. What was down is part of the whole. */
struct gpustat_gpu_time {
    double seconds, down_seconds;
    bool is_inferred, is_vague; /* as some event */
};

/* Over the times of `part`, and of its cluster and its type, or of all where these are NULL. */
struct gpustat_gpu_time gpustat_gpu_time_of(const struct gpustat_capacity *capacity,
                                            struct gpustat_node_event part);

/* The report. */

/* The page's other usage tables, which get the same runs. */
enum gpustat_chart_table {
    GPUSTAT_TYPE_TABLE,
    GPUSTAT_SIZE_TABLE,
    GPUSTAT_USER_TABLE,
    GPUSTAT_ACCOUNT_TABLE,
    GPUSTAT_EARLIER_TABLE, /* by type, over the period before */
    GPUSTAT_TABLE_COUNT,
};

/* A GPU type as accounting spells it. */
struct gpustat_usage_type {
    const char *name;
    const char *row;  /* its name, or with --by-model its model */
    bool is_wanted;   /* by --type */
    double rate;      /* NAN if the site file has none */
    bool was_used;    /* in the period */
    bool is_offered;  /* the cluster has it today */
    int64_t card_mib; /* by its name, or 0 */
};

struct gpustat_usage_report {
    struct gpustat_usage_table *chart_tables[GPUSTAT_TABLE_COUNT]; /* NULL where there is none */
    struct gpustat_groups types;
    struct gpustat_month month; /* the last one looked up */

    int64_t step_seconds;            /* 0 if there are no timelines */
    struct gpustat_groups timelines; /* of the type table's rows */

    /* From the source. */
    struct gpustat_account_tree accounts;
    struct gpustat_capacity capacity;
    bool knows_offer;            /* the types that nodes have today */
    bool has_unknown_types;      /* in the period, whatever --type is */
    bool lacks_states;           /* of some or all runs */
    int64_t first_end;           /* of any run that was read, whatever the filters; or 0 */
    int64_t first_use, last_use; /* of those that were charged; or 0 */
    struct gpustat_list named_jobs_seen, named_jobs_with_gpus; /* of the query's */
};

/* Sets table->usage_report. */
void gpustat_start_usage_report(struct gpustat_usage_table *table, bool with_page, int64_t now);
/* After the last run. */
void gpustat_finish_usage_report(struct gpustat_usage_table *table);

/* The start of all that a source must read, which can be the period before. */
int64_t gpustat_read_since(const struct gpustat_usage_table *table);
bool gpustat_needs_account_tree(const struct gpustat_usage_table *table);
bool gpustat_needs_capacity(const struct gpustat_usage_table *table);
/* Whether any figure depends on the types. */
bool gpustat_needs_types(const struct gpustat_usage_table *table);
bool gpustat_has_rates(const struct gpustat_usage_table *table);

/* Whether the rows share out the capacity, as those of types and months do. */
static inline bool gpustat_has_own_capacity(const struct gpustat_query *query)
{
    return !(query->by & ~(unsigned)(GPUSTAT_BY_TYPE | GPUSTAT_BY_MONTH));
}

/* Its cluster, its times, and its type if it has one. */
struct gpustat_node_event gpustat_times_of(const struct gpustat_usage_table *table,
                                           const struct gpustat_usage_row *usage_row);

/* The capacity that a row of this table compares with: that of its type or its month, or
 * else all. NAN where it is not known, or not for all of the row's time. */
struct gpustat_gpu_time gpustat_gpu_time_for(const struct gpustat_usage_table *table,
                                             const struct gpustat_usage_row *usage_row);

/* GPUs that had a type which can no longer be told are GPUSTAT_UNKNOWN_TYPE. They are shown as
 * untyped, but do not have that Rate. */
bool gpustat_is_unknown_type(const char *name);

/* Never NULL. `name` is NULL for untyped GPUs. */
struct gpustat_usage_type *gpustat_usage_type_named(struct gpustat_usage_table *table,
                                                    const char *name);
/* Keeps the event if its type is wanted. Its texts may be borrowed. */
void gpustat_add_node_event(struct gpustat_usage_table *table, struct gpustat_node_event event);

/* Whether a figure of the row depends on a type that is inferred. */
bool gpustat_rests_on_inference(const struct gpustat_usage_table *table,
                                const struct gpustat_usage_row *usage_row);

/* The use of each GPU type over time, in steps that begin with the period. */

/* Spreads GPU-seconds evenly over the times of `use`, for its cluster and type. */
void gpustat_add_to_timeline(struct gpustat_usage_table *table, struct gpustat_node_event use,
                             double seconds);

/* The GPU-seconds of the steps that those times touch. */
double gpustat_timeline_seconds(struct gpustat_usage_table *table, struct gpustat_node_event use);

/* The start of the step that holds the time. */
int64_t gpustat_step_start(const struct gpustat_usage_table *table, int64_t time);

#endif
