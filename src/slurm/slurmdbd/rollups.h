/* slurmdbd's sums by hour and day, which sreport reads, and which outlive the jobs. */
#ifndef GPUSTAT_SLURM_SLURMDBD_ROLLUPS_H
#define GPUSTAT_SLURM_SLURMDBD_ROLLUPS_H

#include "database.h"

/* Whose GPU time a reading is of. */
struct gpustat_scope {
    bool is_everyones;
    const char *user;             /* otherwise this one's, */
    struct gpustat_list accounts; /* and that of the accounts which they coordinate */
};

/* The time of one association, or of a whole cluster, in one hour or day. */
struct gpustat_rollup {
    const char *user, *account; /* NULL for a cluster */
    int64_t start;
    const char *tres; /* as in a job's record, but in seconds */
};

struct gpustat_rollups {
    size_t count;
    struct gpustat_rollup *at;
};

/* Each adds the rollups that start in those times. slurmdbd gives months if both are the start of
 * one, days if both are midnights, and otherwise hours. */
int gpustat_read_cluster_rollups(struct gpustat_database *database, struct gpustat_pool *pool,
                                 const char *cluster, int64_t from, int64_t to,
                                 struct gpustat_rollups *rollups, struct gpustat_error *error);
int gpustat_read_user_rollups(struct gpustat_database *database, struct gpustat_pool *pool,
                              const char *cluster, const struct gpustat_scope *scope, int64_t from,
                              int64_t to, struct gpustat_rollups *rollups,
                              struct gpustat_error *error);

/* As far as the jobs that were read reach. */
int gpustat_find_scope(struct gpustat_database *database, struct gpustat_scope *scope,
                       struct gpustat_error *error);

/* Finds out whether jobs of the period were purged, by holding those that are left against the
 * rollups. slurmdbd.conf alone cannot tell: a purge can be made by hand, and 22.05 purges by the
 * time of submission, and so also jobs that ran well after its cutoff. */

/* For each record, once. */
void gpustat_count_job_seconds(struct gpustat_database *database, const slurmdb_job_rec_t *job,
                               int64_t gpus, int64_t end);

/* After the period's jobs. Leaves `has_rollups` to the caller. */
int gpustat_find_purge(struct gpustat_database *database, const struct gpustat_scope *scope,
                       struct gpustat_purge *purge, struct gpustat_error *error);

/* Enters rollups into the usage table in place of the jobs that were purged. */

/* For the period up to the usage table's purge.jobs_until. */
int gpustat_enter_rollups(struct gpustat_database *database, const struct gpustat_scope *scope,
                          struct gpustat_list *warnings, struct gpustat_error *error);

#endif
