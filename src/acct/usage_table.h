/* The rows of `waste` and `usage`, and how runs are summed into them. */
#ifndef GPUSTAT_ACCT_USAGE_TABLE_H
#define GPUSTAT_ACCT_USAGE_TABLE_H

#include "run.h"
#include "util/pool.h"

/* Percentiles of waits, in memory that does not grow with their number. */

/* Waits within 1% of each other share a bin. */
struct gpustat_wait_bin {
    int64_t longest, count;
};

/* Start it zeroed. */
struct gpustat_waits {
    int64_t count;
    size_t bin_count;
    struct gpustat_wait_bin *bins; /* the shortest first */
};

/* By nearest rank: a wait that some job had, at most 1% above the exact one. -1 if there are none.
 * `waits` may be NULL. */
int64_t gpustat_wait_percentile(const struct gpustat_waits *waits, int percent);

/* The sums of one row of `waste` or `usage`. */

/* What a row of one job knows of it, over all its runs. Each is 0 or NULL if unknown. */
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

/* Finds the row, or adds an empty one. Of the names, only those count that the table goes by. */
struct gpustat_usage_row *gpustat_usage_row_named(struct gpustat_usage_table *table,
                                                  const char *cluster,
                                                  struct gpustat_usage_names names);

/* For a cluster that has runs. */
void gpustat_note_cluster(struct gpustat_usage_table *table, const char *cluster);

/* The first of them, or NULL. */
const char *gpustat_name_of(const struct gpustat_usage_row *usage_row);

/* Adds the sums of GPU time in `other`, so many times. */
void gpustat_add_time(struct gpustat_usage_row *usage_row, const struct gpustat_usage_row *other,
                      double times);
void gpustat_add_wait(struct gpustat_pool *pool, struct gpustat_usage_row *usage_row,
                      struct gpustat_wait_bin wait);
/* Adds all of `other`, whose runs must be others. */
void gpustat_add_usage_row(struct gpustat_pool *pool, struct gpustat_usage_row *usage_row,
                           const struct gpustat_usage_row *other);

/* For a row of one job. `usage` is NULL where the run has no Jobstats summary. */
void gpustat_note_job(struct gpustat_pool *pool, struct gpustat_usage_row *usage_row,
                      const struct gpustat_run *run, const struct gpustat_gpu_util *usage);

/* Each is NAN if it is not known. */
double gpustat_mean_utilisation(const struct gpustat_usage_row *usage_row);
double gpustat_cost_of(const struct gpustat_usage_row *usage_row);

static inline double gpustat_lost_seconds(const struct gpustat_usage_row *usage_row)
{
    return usage_row->failed_seconds + usage_row->timeout_seconds + usage_row->preempted_seconds;
}

/* Summing runs into a usage table, in two steps, so that a source measures only the runs that
 * count. */

/* For every run. Whether it had GPUs in a period that is asked about, and passes the filters. */
bool gpustat_wants_run(struct gpustat_usage_table *table, const struct gpustat_run *run);
/* Adds a wanted run. `usage` is NULL where it has no Jobstats summary. */
void gpustat_charge_run(struct gpustat_usage_table *table, const struct gpustat_run *run,
                        const struct gpustat_gpu_util *usage);

/* The same for this table's rows and total alone, without the tables of its charts. */
void gpustat_charge_rows(struct gpustat_usage_table *table, const struct gpustat_run *run,
                         const struct gpustat_gpu_util *usage);

/* Whether a source should read the steps. Their peaks are no means, so `usage` has a use for them
 * only beside single jobs. */
static inline bool gpustat_needs_steps(const struct gpustat_usage_table *table)
{
    return !table->usage_report || (table->query->by & GPUSTAT_BY_JOB);
}

/* A suspended job keeps its GPUs, and sreport counts that time, so `usage` does. It is no time in
 * which the job could have used them, so `waste` does not. */
static inline bool gpustat_counts_suspension(const struct gpustat_usage_table *table)
{
    return table->usage_report != NULL;
}

/* If rollups stand in, the sums begin again, and the source gives those and the later runs. */
void gpustat_note_purge(struct gpustat_usage_table *table, struct gpustat_purge purge);

/* Whether some of the row's GPU time may be gone. */
bool gpustat_lacks_hours(const struct gpustat_usage_table *table,
                         const struct gpustat_usage_row *usage_row);

/* Whether some of its jobs are, so that only its hours can be known. */
static inline bool gpustat_lacks_jobs(const struct gpustat_usage_table *table,
                                      const struct gpustat_usage_row *usage_row)
{
    return usage_row->purged_seconds > 0 || gpustat_lacks_hours(table, usage_row);
}

/* A table by job that keeps its runs packed, and makes rows only of those that will be shown. */

/* By pointer, so that the plugin, which reads no runs, needs no libdeflate. */
struct gpustat_shelving {
    void (*shelve)(struct gpustat_usage_table *table, const struct gpustat_run *run,
                   const struct gpustat_gpu_util *usage);
    /* Makes at least the `top` first rows by qsort's `order`, or all for 0. */
    void (*unshelve)(struct gpustat_usage_table *table, int (*order)(const void *, const void *),
                     size_t top);
    struct gpustat_shelves *shelves;
};

void gpustat_start_shelving(struct gpustat_usage_table *table);
/* After the last run. Then all is in the pool. */
void gpustat_close_shelves(struct gpustat_usage_table *table);

/* What a finished job should ask for next time. */

/* For a row of one job: the memory of one of its GPUs, or 0. */
int64_t gpustat_card_of_job(struct gpustat_usage_table *table,
                            const struct gpustat_usage_row *usage_row);

/* Without that, no smaller card is advised. */
bool gpustat_knows_peak_memory(const struct gpustat_job_facts *job);

/* One line, or NULL. */
const char *gpustat_advise_job(struct gpustat_usage_table *table,
                               const struct gpustat_usage_row *usage_row);

#endif
