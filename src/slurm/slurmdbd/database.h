/* One reading of slurmdbd, as the files of this folder share it. */
#ifndef GPUSTAT_SLURM_SLURMDBD_DATABASE_H
#define GPUSTAT_SLURM_SLURMDBD_DATABASE_H

#include "acct/run.h"
#include "slurm/session.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Before 24.05, Slurm sends a message's length and its body apart, and the body waits for TCP to
 * acknowledge the length. That costs a call to slurmdbd 40 ms each way, where the work takes 1 ms.
 * This has our side send, and acknowledge, at once. If it cannot, the calls are only slower. */

struct gpustat_prompter {
    int socket;
    int stop; /* an eventfd */
    bool is_running;
    pthread_t thread;
};

/* The TRES in slurmdbd's job records, which name them by ids that differ from site to site. */

/* The ids of these TRES are the same everywhere. */
enum {
    GPUSTAT_CPU_TRES_ID = 1,
    GPUSTAT_MEM_TRES_ID = 2,
    GPUSTAT_NODE_TRES_ID = 4,
};

/* gres/gpu:TYPE */
struct gpustat_typed_tres {
    int64_t id;
    const char *type;
};

/* Start it zeroed. An id is 0 if the site does not track it. */
struct gpustat_tres_ids {
    int64_t gpu;
    int64_t gpuutil, gpumem;
    size_t type_count;
    struct gpustat_typed_tres *types;
};

/* Keeps the id of one of slurmdbd's TRES, if it is about GPUs. */
void gpustat_note_tres_id(struct gpustat_pool *pool, struct gpustat_tres_ids *ids,
                          const slurmdb_tres_rec_t *tres);

/* From "1=2,1001=6". -1 if the id is absent or its value is Slurm's "none". */
int64_t gpustat_tres_value(const char *text, int64_t id);
/* The GPUs of all types in such a text. */
int64_t gpustat_gpus_by_ids(const struct gpustat_tres_ids *ids, const char *text);
/* Those that it names by type. */
struct gpustat_gpu_mix gpustat_types_by_ids(struct gpustat_pool *pool,
                                            const struct gpustat_tres_ids *ids, const char *text);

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
    struct gpustat_usage_table *table;
    void *connection;
    struct gpustat_prompter prompter;
    void *clusters; /* a list of Slurm's, with the names to ask about */
    void *users;    /* another, of uids; NULL for everyone */
    struct gpustat_tres_ids tres;
    struct gpustat_dbd_conf conf;
    struct gpustat_recorded_cluster *recorded; /* one for each of the usage table's clusters */

    int64_t since, until; /* of the runs that are read; `since` is 0 for jobs that are named */
    int64_t events_since; /* the start of the earliest run that can need them */

    /* Read so far, whatever the filters. */
    int64_t runs, gpu_runs, runs_of_others;
    double share_read; /* of the period */
};

/* Jobs are read so far beyond each end of the period, for the rollups of the hours that it cuts. */
#define GPUSTAT_MARGIN_SECONDS 3600

/* Set `slurm` and `table` first. The second is called even if the first failed. */
int gpustat_connect(struct gpustat_database *database, struct gpustat_error *error);
void gpustat_disconnect(void *context); /* a database */

int gpustat_read_tres_ids(struct gpustat_database *database, struct gpustat_error *error);

/* Right before each query, which gets a deadline of its own. */
void gpustat_begin_query(const struct gpustat_database *database);

/* NULL if it is none of them. */
struct gpustat_recorded_cluster *gpustat_recorded_cluster(const struct gpustat_database *database,
                                                          const char *name);

/* Sets the error from errno after a failed call to slurmdbd, and returns -1. */
int gpustat_fail_to_ask(const struct gpustat_database *database, struct gpustat_error *error);

/* For the jobs of those times, with their steps only where the usage table has a use for them. */
slurmdb_job_cond_t gpustat_job_condition(const struct gpustat_database *database, int64_t from,
                                         int64_t to);

/* A job that was cancelled while it waited can have NO_VAL. */
static inline bool gpustat_has_started(const slurmdb_job_rec_t *job)
{
    return job->start > 0 && job->start < (time_t)NO_VAL;
}

/* The record after a resize can keep the job's first start, with the resize as its submit. */
static inline int64_t gpustat_start_of(const slurmdb_job_rec_t *job)
{
    return gpustat_max(job->start, job->submit);
}

/* From that start to `end`, without the time spent suspended. */
static inline int64_t gpustat_elapsed_of(const slurmdb_job_rec_t *job, int64_t end)
{
    int64_t start = gpustat_start_of(job);
    return gpustat_max(0, gpustat_min(job->elapsed - (start - job->start), end - start));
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

/* What slurmdbd hides, and what it purges. */

/* Fills database->conf, and the usage table's privacy. */
int gpustat_read_dbd_conf(struct gpustat_database *database, struct gpustat_error *error);

/* Whether this user may have been shown only some of the jobs that were read so far. */
bool gpustat_may_hide_jobs(const struct gpustat_database *database);

/* The queries for the jobs: those that are named, or a period's, a slice of time at a time. */

int gpustat_query_jobs(struct gpustat_database *database, struct gpustat_error *error);

/* From slurmdbd's job records to runs in the usage table. */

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

/* Asks slurmdbd again about some jobs, by their ids, for the steps that a slice of time left out.
 */

/* The site as slurmdbd remembers it, for the usage report. */

int gpustat_read_account_tree(struct gpustat_database *database, struct gpustat_error *error);
int gpustat_read_capacity(struct gpustat_database *database, struct gpustat_list *warnings,
                          struct gpustat_error *error);

/* After the jobs, for their advice: tells the usage report which types the cluster has today. */
int gpustat_read_offer(struct gpustat_database *database, struct gpustat_error *error);

#endif
