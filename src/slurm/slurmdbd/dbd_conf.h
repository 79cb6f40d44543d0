/* What slurmdbd hides, and what it purges. */
#ifndef GPUSTAT_SLURM_SLURMDBD_DBD_CONF_H
#define GPUSTAT_SLURM_SLURMDBD_DBD_CONF_H

#include "database.h"

/* Fills database->conf, and the ledger's privacy. */
int gpustat_read_dbd_conf(struct gpustat_database *database, struct gpustat_error *error);

/* Whether this user may have been shown only some of the jobs that were read so far. */
bool gpustat_may_hide_jobs(const struct gpustat_database *database);

#endif
