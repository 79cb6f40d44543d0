/* Finding and starting libslurm, for a program that is not one of Slurm's own. */
#ifndef GPUSTAT_SLURM_LOAD_H
#define GPUSTAT_SLURM_LOAD_H

#include "libslurm.h"

/* Opens a session on the installed libslurm, and runs slurm_init unless the program has. NULL on
 * failure. libslurm ends the process if it cannot read slurm.conf. */
struct gpustat_slurm *gpustat_load_slurm(struct gpustat_error *error);

/* Where an admin keeps slurm.conf or, on a configless cluster, would keep it. */
const char *gpustat_slurm_conf_path(void);
/* Whether this machine has a Slurm configuration, without asking DNS. */
bool gpustat_has_slurm_conf(void);

#endif
