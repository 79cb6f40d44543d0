/* One reading of slurmdbd, as the files of this folder share it. */
#ifndef GPUSTAT_ACCOUNTING_DATABASE_H
#define GPUSTAT_ACCOUNTING_DATABASE_H

#include "tres.h"

struct gpustat_database {
    struct gpustat_slurm *slurm;
    struct gpustat_ledger *ledger;
    void *connection;
    void *clusters; /* a list of Slurm's, with the names to ask about */
    void *users;    /* another, of uids; NULL for everyone */
    struct gpustat_tres_ids tres;
    struct gpustat_map protocols; /* a cluster's name -> its uint16_t protocol version */

    /* The local cluster's nodes of today, read when they are first needed. */
    bool asked_for_nodes;
    node_info_msg_t *node_reply;
    struct gpustat_map nodes;

    /* Read so far, whatever the filters. */
    int64_t runs, gpu_runs, runs_of_others;
    double share_read; /* of the period */
};

/* Sets the error from errno after a failed call to slurmdbd, and returns -1. */
int gpustat_fail_to_ask(const struct gpustat_database *database, struct gpustat_error *error);

/* For the jobs of those times, with their steps only where the ledger has a use for them. */
slurmdb_job_cond_t gpustat_job_condition(const struct gpustat_database *database, int64_t from,
                                         int64_t to);

/* For a condition's step_list: the whole job. */
static inline slurm_selected_step_t gpustat_select_job(uint32_t id)
{
    return (slurm_selected_step_t){
        .array_task_id = NO_VAL,
        .het_job_offset = NO_VAL,
        .step_id = {.job_id = id, .step_het_comp = NO_VAL, .step_id = NO_VAL},
    };
}

/* After each query: this also gives the next one its own deadline. */
void gpustat_tell_share_read(const struct gpustat_database *database);

#endif
