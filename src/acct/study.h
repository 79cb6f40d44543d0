/* What `usage` keeps beside its ledger: the site as it was, and the further sums of its page. */
#ifndef GPUSTAT_ACCT_STUDY_H
#define GPUSTAT_ACCT_STUDY_H

#include "accounts.h"
#include "capacity.h"
#include "months.h"
#include "run.h"

/* The page's other ledgers, which get the same runs. */
enum gpustat_sheet {
    GPUSTAT_TYPE_SHEET,
    GPUSTAT_SIZE_SHEET,
    GPUSTAT_ACCOUNT_SHEET,
    GPUSTAT_EARLIER_SHEET, /* by type, over the period before */
    GPUSTAT_SHEET_COUNT,
};

/* A GPU type as accounting spells it. */
struct gpustat_studied_type {
    const char *name;
    const char *row;  /* its name, or with --by-model its model */
    bool is_wanted;   /* by --type */
    double rate;      /* NAN if the site file has none */
    bool was_used;    /* in the period */
    bool is_offered;  /* the cluster has it today */
    int64_t card_mib; /* by its name, or 0 */
};

struct gpustat_study {
    struct gpustat_ledger *sheets[GPUSTAT_SHEET_COUNT]; /* NULL where there is none */
    struct gpustat_groups types;
    struct gpustat_studied_type no_type; /* stands in when memory runs out */
    struct gpustat_month month;          /* the last one looked up */

    int64_t step_seconds;            /* 0 if there are no timelines */
    struct gpustat_groups timelines; /* of the type sheet's rows */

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

/* Sets ledger->study, or else pool->failed. */
void gpustat_start_study(struct gpustat_ledger *ledger, bool with_page, int64_t now);
/* After the last run. */
void gpustat_finish_study(struct gpustat_ledger *ledger);

/* The start of all that a source must read, which can be the period before. */
int64_t gpustat_read_since(const struct gpustat_ledger *ledger);
bool gpustat_needs_account_tree(const struct gpustat_ledger *ledger);
bool gpustat_needs_capacity(const struct gpustat_ledger *ledger);
/* Whether any figure depends on the types. */
bool gpustat_needs_types(const struct gpustat_ledger *ledger);
bool gpustat_has_rates(const struct gpustat_ledger *ledger);

/* Its cluster, its times, and its type if it has one. */
struct gpustat_spell gpustat_times_of(const struct gpustat_ledger *ledger,
                                      const struct gpustat_bill *bill);

/* The capacity that a bill of this ledger or sheet compares with: that of its type or its month, or
 * else all. NAN where it is not known, or not for all of the bill's time. */
struct gpustat_supply gpustat_supply_for(const struct gpustat_ledger *ledger,
                                         const struct gpustat_bill *bill);

/* GPUs that had a type which can no longer be told are GPUSTAT_UNKNOWN_TYPE. They are shown as
 * untyped, but do not have that Rate. */
bool gpustat_is_unknown_type(const char *name);

/* Never NULL. `name` is NULL for untyped GPUs. */
struct gpustat_studied_type *gpustat_study_type(struct gpustat_ledger *ledger, const char *name);
/* Keeps the spell if its type is wanted. Its texts may be borrowed. */
void gpustat_add_spell(struct gpustat_ledger *ledger, struct gpustat_spell spell);

/* Whether a figure of the bill depends on a type that is inferred. */
bool gpustat_rests_on_inference(const struct gpustat_ledger *ledger,
                                const struct gpustat_bill *bill);

#endif
