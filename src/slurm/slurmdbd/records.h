/* From slurmdbd's job records to runs in the ledger. */
#ifndef GPUSTAT_SLURM_SLURMDBD_RECORDS_H
#define GPUSTAT_SLURM_SLURMDBD_RECORDS_H

#include "database.h"

/* Slurm's list of job records for a condition. */
struct gpustat_job_reply {
    void *list;
    const slurmdb_job_cond_t *condition;
    int64_t from, to; /* a run counts if it starts within these, */
    bool is_earliest; /* or before, if no earlier time is asked about */
    int64_t bytes;    /* set: roughly the memory of the records that belong there */
};

int gpustat_add_records(struct gpustat_database *database, struct gpustat_job_reply *reply,
                        struct gpustat_error *error);

#endif
