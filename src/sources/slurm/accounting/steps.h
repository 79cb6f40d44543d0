/* What the steps of one job recorded as gres/gpuutil and gres/gpumem. */
#ifndef GPUSTAT_ACCOUNTING_STEPS_H
#define GPUSTAT_ACCOUNTING_STEPS_H

#include "database.h"

struct gpustat_peaks gpustat_read_steps(const struct gpustat_database *database,
                                        struct gpustat_pool *scratch, const slurmdb_job_rec_t *job);

#endif
