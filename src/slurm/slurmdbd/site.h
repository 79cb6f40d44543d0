/* The site as slurmdbd remembers it, for the ledger's study. */
#ifndef GPUSTAT_SLURM_SLURMDBD_SITE_H
#define GPUSTAT_SLURM_SLURMDBD_SITE_H

#include "database.h"

int gpustat_read_account_tree(struct gpustat_database *database, struct gpustat_error *error);
int gpustat_read_capacity(struct gpustat_database *database, struct gpustat_list *warnings,
                          struct gpustat_error *error);

/* After the jobs, for their advice: tells the study which types the cluster has today. */
int gpustat_read_offer(struct gpustat_database *database, struct gpustat_error *error);

#endif
