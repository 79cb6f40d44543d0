/* The queries for the jobs: those that are named, or a period's, a slice of time at a time. */
#ifndef GPUSTAT_SLURM_SLURMDBD_QUERIES_H
#define GPUSTAT_SLURM_SLURMDBD_QUERIES_H

#include "database.h"

int gpustat_query_jobs(struct gpustat_database *database, struct gpustat_error *error);

#endif
