/* Asks slurmdbd again about some jobs, by their ids, for the steps that a slice of time left out.
 */
#ifndef GPUSTAT_SLURM_SLURMDBD_SECOND_LOOK_H
#define GPUSTAT_SLURM_SLURMDBD_SECOND_LOOK_H

#include "database.h"

/* Start it zeroed. */
struct gpustat_second_look {
    size_t job_count;
    slurm_selected_step_t *jobs;
    size_t reply_count;
    void **replies;
    struct gpustat_map records; /* by their row in the database */
};

void gpustat_look_again_at(struct gpustat_pool *pool, struct gpustat_second_look *look,
                           const slurmdb_job_rec_t *job);
/* Makes no call if there are no jobs. */
int gpustat_look_again(struct gpustat_database *database, struct gpustat_pool *pool,
                       struct gpustat_second_look *look, slurmdb_job_cond_t condition,
                       struct gpustat_error *error);
/* The new record of the same run, or NULL. */
const slurmdb_job_rec_t *gpustat_seen_again(struct gpustat_pool *pool,
                                            const struct gpustat_second_look *look,
                                            const slurmdb_job_rec_t *job);
void gpustat_end_second_look(const struct gpustat_database *database,
                             const struct gpustat_second_look *look);

#endif
