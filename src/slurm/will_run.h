/* Whether Slurm, with the site's submit filters, would accept a job. */
#ifndef GPUSTAT_SLURM_WILL_RUN_H
#define GPUSTAT_SLURM_WILL_RUN_H

#include "libslurm.h"
#include "sched/sbatch/desc.h"

struct gpustat_submission {
    size_t cluster; /* its position in the session's last read */
    const struct gpustat_job_desc *desc;
    int64_t uid, gid;
    bool can_read_stderr; /* it is a file of ours */
};

struct gpustat_refusal {
    const char *why;       /* NULL if there is none */
    bool is_for_partition; /* whatever the type */
};

/* It uses up a job id. */
int gpustat_ask_will_run(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                         const struct gpustat_submission *submission,
                         struct gpustat_refusal *refusal, struct gpustat_error *error);

#endif
