/* Finds out whether jobs of the period were purged, by holding those that are left against the
 * rollups. slurmdbd.conf alone cannot tell: a purge can be made by hand, and 22.05 purges by the
 * time of submission, and so also jobs that ran well after its cutoff. */
#ifndef GPUSTAT_SLURM_SLURMDBD_PURGE_H
#define GPUSTAT_SLURM_SLURMDBD_PURGE_H

#include "rollups.h"

/* For each record, once. */
void gpustat_count_job_seconds(struct gpustat_database *database, const slurmdb_job_rec_t *job,
                               int64_t gpus, int64_t end);

/* After the period's jobs. Leaves `has_rollups` to the caller. */
int gpustat_find_purge(struct gpustat_database *database, const struct gpustat_scope *scope,
                       struct gpustat_purge *purge, struct gpustat_error *error);

#endif
