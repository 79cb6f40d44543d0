/* Which of an export's columns a question needs, and which it would only like. */
#ifndef GPUSTAT_ACCT_SACCT_NEEDS_H
#define GPUSTAT_ACCT_SACCT_NEEDS_H

#include "acct/usage.h"
#include "columns.h"

/* The command that messages recommend. */
const char *gpustat_sacct_command(const struct gpustat_ledger *ledger);

/* Fails without a column that every figure needs, and warns of the others. `name` is the file's. */
int gpustat_check_columns(struct gpustat_ledger *ledger,
                          const struct gpustat_sacct_columns *columns, const char *name,
                          struct gpustat_list *warnings, struct gpustat_error *error);

#endif
