/* One reading of slurmdbd, as the files of this folder share it. */
#ifndef GPUSTAT_SLURM_SLURMDBD_DATABASE_H
#define GPUSTAT_SLURM_SLURMDBD_DATABASE_H

#include "prompter.h"
#include "tres.h"

/* What slurmdbd.conf says. Its PrivateData is its own, apart from slurm.conf's. */
struct gpustat_dbd_conf {
    const char *private_data; /* NULL if it is not told */
    /* The latest time up to which each kind of record may have been purged, or 0. */
    int64_t job_cutoff, event_cutoff, usage_cutoff;
};

/* One of the clusters that are asked about. Each part belongs to the file that it is named for. */
struct gpustat_recorded_cluster {
    const char *name;
    bool is_registered; /* its controller is */
    struct gpustat_events *events;
    struct gpustat_hardware *hardware;
    struct gpustat_job_seconds *job_seconds;
};

struct gpustat_database {
    struct gpustat_slurm *slurm;
    struct gpustat_ledger *ledger;
    void *connection;
    struct gpustat_prompter prompter;
    void *clusters; /* a list of Slurm's, with the names to ask about */
    void *users;    /* another, of uids; NULL for everyone */
    struct gpustat_tres_ids tres;
    struct gpustat_dbd_conf conf;
    struct gpustat_recorded_cluster *recorded; /* one for each of the ledger's clusters */

    int64_t since, until; /* of the runs that are read; `since` is 0 for jobs that are named */
    int64_t events_since; /* the start of the earliest run that can need them */

    /* Read so far, whatever the filters. */
    int64_t runs, gpu_runs, runs_of_others;
    double share_read; /* of the period */
};

/* Jobs are read so far beyond each end of the period, for the rollups of the hours that it cuts. */
#define GPUSTAT_MARGIN_SECONDS 3600

/* Set `slurm` and `ledger` first. The second is called even if the first failed. */
int gpustat_connect(struct gpustat_database *database, struct gpustat_error *error);
void gpustat_disconnect(struct gpustat_database *database);

int gpustat_read_tres_ids(struct gpustat_database *database, struct gpustat_error *error);

/* Right before each query, which gets a deadline of its own. */
void gpustat_begin_query(const struct gpustat_database *database);

/* NULL if it is none of them. */
struct gpustat_recorded_cluster *gpustat_recorded_cluster(const struct gpustat_database *database,
                                                          const char *name);

/* Sets the error from errno after a failed call to slurmdbd, and returns -1. */
int gpustat_fail_to_ask(const struct gpustat_database *database, struct gpustat_error *error);

/* For the jobs of those times, with their steps only where the ledger has a use for them. */
slurmdb_job_cond_t gpustat_job_condition(const struct gpustat_database *database, int64_t from,
                                         int64_t to);

/* A job that was cancelled while it waited can have NO_VAL. */
static inline bool gpustat_has_started(const slurmdb_job_rec_t *job)
{
    return job->start > 0 && job->start < (time_t)NO_VAL;
}

/* For a condition's step_list: the whole job. */
static inline slurm_selected_step_t gpustat_select_job(uint32_t id)
{
    return (slurm_selected_step_t){
        .array_task_id = NO_VAL,
        .het_job_offset = NO_VAL,
        .step_id = {.job_id = id, .step_het_comp = NO_VAL, .step_id = NO_VAL},
    };
}

#endif
