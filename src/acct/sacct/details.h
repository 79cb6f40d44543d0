/* What an export's rows say of a job beyond its owner and its hours. */
#ifndef GPUSTAT_ACCT_SACCT_DETAILS_H
#define GPUSTAT_ACCT_SACCT_DETAILS_H

#include "acct/run.h"
#include "columns.h"

/* From a job's row, and without the peaks. It borrows from the row and from `pool`. */
struct gpustat_run_details gpustat_read_details(struct gpustat_pool *pool,
                                                const struct gpustat_sacct_row *row);

/* Adds a step's row to its job's peaks. */
void gpustat_read_step(const struct gpustat_sacct_row *row, struct gpustat_peaks *peaks);

#endif
