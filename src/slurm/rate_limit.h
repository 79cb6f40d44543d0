/* SlurmctldParameters=rl_enable, which gives each user so many calls a second. */
#ifndef GPUSTAT_SLURM_RATE_LIMIT_H
#define GPUSTAT_SLURM_RATE_LIMIT_H

#include "libslurm.h"

#define GPUSTAT_RATE_LIMITED                                                                       \
    "the controller's rate limit (rl_enable) holds back your calls; stop whatever polls Slurm in " \
    "your name, or try again in a minute"
/* What libslurm logs before it sleeps and tries again. */
#define GPUSTAT_RATE_LIMIT_SIGN "RPC rate limited"

/* libslurm logs that only when told to. For a process whose stderr is captured. */
void gpustat_log_rate_limit(const struct gpustat_slurm *slurm);

/* The seconds between reads like the last one that leave half of the user's calls for their other
 * commands. 0 where there is no limit. Accepts NULL. */
double gpustat_least_interval(const struct gpustat_slurm *slurm);

#endif
