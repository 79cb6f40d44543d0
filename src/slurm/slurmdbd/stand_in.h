/* Enters rollups into the ledger in place of the jobs that were purged. */
#ifndef GPUSTAT_SLURM_SLURMDBD_STAND_IN_H
#define GPUSTAT_SLURM_SLURMDBD_STAND_IN_H

#include "rollups.h"

/* For the period up to the ledger's purge.jobs_until. */
int gpustat_enter_rollups(struct gpustat_database *database, const struct gpustat_scope *scope,
                          struct gpustat_list *warnings, struct gpustat_error *error);

#endif
