/* What a finished job's GPUs were. Where accounting does not say, the nodes of today may. */
#ifndef GPUSTAT_ACCOUNTING_HARDWARE_H
#define GPUSTAT_ACCOUNTING_HARDWARE_H

#include "database.h"

/* Some GPUs, as a record of slurmdbd has them. */
struct gpustat_recorded_gpus {
    const char *cluster, *nodes, *tres;
    bool is_all; /* of those nodes */
};

/* Before the first job: remembers which release a cluster runs. */
void gpustat_note_cluster_release(struct gpustat_database *database,
                                  const slurmdb_cluster_rec_t *cluster);

struct gpustat_gpu_mix gpustat_find_types(struct gpustat_database *database,
                                          struct gpustat_pool *scratch,
                                          struct gpustat_recorded_gpus gpus);

/* The memory of each of the job's GPUs, if its nodes have one size only; or 0. */
int64_t gpustat_find_card(struct gpustat_database *database, struct gpustat_pool *scratch,
                          const slurmdb_job_rec_t *job);

/* Adds to `peaks` all that bears on whether Slurm could measure the job's GPUs. */
void gpustat_find_kinds(struct gpustat_database *database, struct gpustat_pool *scratch,
                        const slurmdb_job_rec_t *job, struct gpustat_peaks *peaks);

/* Tells the ledger's study which types the nodes have today. */
void gpustat_note_offer(struct gpustat_database *database);

#endif
