/* The GPU-hours of `usage` and `waste`. Runs are summed as they are read. */
#ifndef GPUSTAT_ACCT_USAGE_H
#define GPUSTAT_ACCT_USAGE_H

#include "cluster/query.h"
#include "util/error.h"
#include "util/map.h"
#include "util/text.h"

/* The Jobstats summary in a job's AdminComment: "JS1:" and then base64(gzip(JSON)). */

#define GPUSTAT_MAX_SUMMARY_BYTES ((size_t)4 << 20) /* inflated */

/* How many of a job's GPUs were measured at zero, and above it. */
struct gpustat_gpu_util {
    int64_t zero, busy;
    int64_t low;                /* those of `busy` that are under the reader's `below_pct` */
    int64_t memories;           /* GPUs whose used memory was read */
    double percent_sum;         /* of their means */
    int64_t peak_mib, card_mib; /* the most memory that one GPU used, and that one has; or 0 */
};

enum gpustat_summary_kind {
    GPUSTAT_NO_SUMMARY,
    GPUSTAT_SUMMARY_READ, /* also "JS1:Short" and "JS1:None", which measure nothing */
    GPUSTAT_SUMMARY_DAMAGED,
};

/* Buffers and libdeflate's state, kept from one job to the next. Start it zeroed. */
struct gpustat_jobstats {
    struct libdeflate_decompressor *decompressor;
    struct gpustat_buffer packed, json;
    int64_t below_pct;
};

enum gpustat_summary_kind gpustat_read_jobstats(struct gpustat_jobstats *reader,
                                                struct gpustat_span comment,
                                                struct gpustat_gpu_util *usage);
void gpustat_jobstats_release(struct gpustat_jobstats *reader);

/* False for text that is not valid. */
bool gpustat_decode_base64(struct gpustat_span text, struct gpustat_buffer *out);

/* Runs, and their sums. */

/* One run of a job: a requeued job has several. Text may be NULL. */
struct gpustat_run {
    const char *cluster, *job, *user, *account, *partition;
    int64_t gpus, seconds;
    int64_t start, end; /* 0 if the source has no times */
    struct gpustat_span comment;
    int64_t date;     /* its start, if that is certain; or 0 */
    int64_t eligible; /* when its wait began; 0 if unknown, or if it had none */
    const struct gpustat_run_details *details; /* may be NULL */
    bool is_rollup; /* no run, but `seconds` of GPU time of jobs that were purged */
};

/* What tells one row from the others. Each is NULL unless --by has it; a job has its user too. */
struct gpustat_usage_names {
    const char *job, *user, *account, *partition, *month, *size, *type;
};

struct gpustat_usage_row {
    const char *cluster;
    struct gpustat_usage_names names;
    int64_t runs;
    double seconds, zero_seconds, measured_seconds; /* each times GPUs */

    /* Likewise. */
    double low_seconds;                   /* under the query's `below_pct` */
    double mean_seconds, percent_seconds; /* with a mean utilisation; the same, times that mean */
    double failed_seconds, timeout_seconds, preempted_seconds;
    double unpriced_seconds, inferred_seconds, purged_seconds;

    double cost;
    int64_t last_run; /* the usage table's count when it got its latest run */
    struct gpustat_waits *waits;
    struct gpustat_job_facts *job;
};

struct gpustat_seen {
    struct gpustat_map map;
    struct gpustat_list names;
    struct gpustat_map wanted; /* the filter, as a set */
};

/* What slurmdbd has purged. Each time is 0 where that is nothing of the period. */
struct gpustat_purge {
    int64_t jobs_until;
    int64_t rollups_until; /* before this, nothing is left */
    bool has_rollups;      /* they stand in for the jobs */
};

/* Start it zeroed, with `pool` and `query` set. */
struct gpustat_usage_table {
    struct gpustat_pool *pool;
    const struct gpustat_query *query;
    struct gpustat_groups usage_rows;
    struct gpustat_usage_row total;
    struct gpustat_list clusters;
    struct {
        struct gpustat_seen users, accounts, partitions, clusters;
    } seen; /* if the query filters on them */
    int64_t damaged;
    const char *first_damaged;
    struct gpustat_batches *batches;   /* runs on their way in */
    struct gpustat_shelving *shelving; /* if set, it keeps the runs until the rows are chosen */
    size_t rows_left_out;              /* those that were then not */
    /* Called now and then while reading, with the share done or -1. May be NULL. */
    void (*progress)(void *context, int64_t records, double share);
    void *context;
    bool is_private; /* PrivateData may cover what was read */
    bool hides_jobs; /* it may have kept some from this reader */
    struct gpustat_purge purge;
    struct gpustat_map cluster_set;
    int64_t runs_at_zero;                      /* by gres/gpuutil alone */
    struct gpustat_usage_report *usage_report; /* what `usage` needs beyond the rows, or NULL */
    int64_t runs_charged;
    bool has_summaries;              /* some run has one of Jobstats */
    const struct gpustat_sums *sums; /* for runs that have no summary yet; or NULL */
    bool has_means_so_far;           /* from those */
    bool lacks_readings;             /* the source has none, and has said so */
};

/* Applies the query's filters and clips the run to its period. */
void gpustat_add_run(struct gpustat_usage_table *table, const struct gpustat_run *run);
/* Until this, the sums may lack the latest runs. */
void gpustat_finish_runs(struct gpustat_usage_table *table);
/* Takes a usage table, and frees all of it that is not in the pool. */
void gpustat_release_usage(void *context);

/* The two sources. `path` may be "-". slurmdbd needs both ends of the period. */
int gpustat_read_sacct(const char *path, struct gpustat_usage_table *table,
                       struct gpustat_list *warnings, struct gpustat_error *error);
struct gpustat_slurm;
int gpustat_read_accounting(struct gpustat_slurm *slurm, struct gpustat_usage_table *table,
                            struct gpustat_list *warnings, struct gpustat_error *error);

#endif
