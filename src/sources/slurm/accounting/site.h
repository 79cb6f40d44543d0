/* The site as slurmdbd remembers it, for the ledger's study. */
#ifndef GPUSTAT_ACCOUNTING_SITE_H
#define GPUSTAT_ACCOUNTING_SITE_H

#include "database.h"

int gpustat_read_account_tree(struct gpustat_database *database, struct gpustat_error *error);
int gpustat_read_capacity(struct gpustat_database *database, struct gpustat_list *warnings,
                          struct gpustat_error *error);

#endif
