/* Whether a node's slurmd answers. libslurm blocks on one that does not, and prints, so these are
 * for a child process. */
#ifndef GPUSTAT_SLURM_SLURMD_H
#define GPUSTAT_SLURM_SLURMD_H

#include "libslurm.h"

/* Tells libslurm the addresses of the nodes that were read last: slurm.conf lacks a cloud node's.
 */
void gpustat_learn_addresses(const struct gpustat_slurm *slurm);

/* `job_id` is the caller's, and runs on the node. Several threads may call it at once. */
bool gpustat_slurmd_answers(const struct gpustat_slurm *slurm, const char *node, int64_t job_id);

#endif
