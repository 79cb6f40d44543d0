/* The sums of one row of `waste` or `usage`. */
#ifndef GPUSTAT_ACCT_BILL_H
#define GPUSTAT_ACCT_BILL_H

#include "run.h"
#include "waits.h"

/* What a bill of one job knows of it, over all its runs. Each is 0 or NULL if unknown. */
struct gpustat_job_facts {
    const char *name, *account, *partition, *state; /* the state is the latest run's */
    struct gpustat_list types;
    int64_t date, latest_date;      /* of its first run and its last */
    int64_t gpus;                   /* the most at one time */
    int64_t latest_gpus, idle_gpus; /* in its latest run */
    int64_t peak_util_pct;
    int64_t peak_mib, card_mib;
    bool peak_is_slurms;     /* one task's */
    bool peak_is_sum;        /* over the GPUs of that task */
    bool peak_may_be_higher; /* some GPU of some run has none from Jobstats */
};

/* Finds the bill, or adds an empty one. NULL when memory runs out. */
struct gpustat_bill *gpustat_bill_named(struct gpustat_ledger *ledger, const char *cluster,
                                        const char *name);
/* The same for a run's job. Slurm's ids wrap around, so the user is part of its identity. */
struct gpustat_bill *gpustat_bill_of_job(struct gpustat_ledger *ledger,
                                         const struct gpustat_run *run);

/* Adds the sums of GPU time in `other`, so many times. */
void gpustat_add_time(struct gpustat_bill *bill, const struct gpustat_bill *other, double times);
void gpustat_add_wait(struct gpustat_pool *pool, struct gpustat_bill *bill,
                      struct gpustat_wait_bin wait);
/* Adds all of `other`, whose runs must be others. */
void gpustat_add_bill(struct gpustat_pool *pool, struct gpustat_bill *bill,
                      const struct gpustat_bill *other);

/* For a bill of one job. `usage` is NULL where the run has no Jobstats summary. */
void gpustat_note_job(struct gpustat_pool *pool, struct gpustat_bill *bill,
                      const struct gpustat_run *run, const struct gpustat_usage *usage);

/* Each is NAN if it is not known. */
double gpustat_mean_utilisation(const struct gpustat_bill *bill);
double gpustat_cost_of(const struct gpustat_bill *bill);

static inline double gpustat_lost_seconds(const struct gpustat_bill *bill)
{
    return bill->failed_seconds + bill->timeout_seconds + bill->preempted_seconds;
}

#endif
