/* A job as sbatch would send it to slurmctld. */
#ifndef GPUSTAT_SLURM_JOB_MESSAGE_H
#define GPUSTAT_SLURM_JOB_MESSAGE_H

#include "sched/sbatch/desc.h"
#include "session.h"

/* Fills an initialised message with what submit filters look at, borrowing from the description.
 * It leaves out --spread-job, with which some jobs crash the slurmctld of 24.11. */
void gpustat_fill_job_message(struct gpustat_pool *pool, const struct gpustat_job_desc *desc,
                              job_desc_msg_t *job);

#endif
