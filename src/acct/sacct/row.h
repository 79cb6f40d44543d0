/* From the fields of an export's row to a run. */
#ifndef GPUSTAT_ACCT_SACCT_ROW_H
#define GPUSTAT_ACCT_SACCT_ROW_H

#include "acct/usage.h"
#include "columns.h"

/* Fills `run` but for its times, and `row` with the cells that it came from. Both borrow from the
 * fields and from `scratch`. Returns what is wrong with the row, or NULL. */
const char *gpustat_read_sacct_row(struct gpustat_pool *scratch,
                                   const struct gpustat_sacct_columns *columns,
                                   const struct gpustat_fields *fields, char delimiter,
                                   struct gpustat_sacct_row *row, struct gpustat_run *run);

#endif
