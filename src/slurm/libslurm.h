/* The Slurm source: the controller's records, read through libslurm.
 *
 * libslurm is looked up at run time. In the plugin that finds the copy that srun has loaded. In
 * the CLI it means that a missing release gets an explanation instead of a loader error, and that
 * files can be read on a machine without Slurm.
 *
 * The caller has run slurm_init. These calls can block for long: the caller keeps the deadline. */
#ifndef GPUSTAT_SLURM_LIBSLURM_H
#define GPUSTAT_SLURM_LIBSLURM_H

#include "cluster/cluster.h"
#include "util/error.h"

struct gpustat_slurm;

#define GPUSTAT_SLURMCTLD "the controller (slurmctld)"
#define GPUSTAT_SLURMDBD "slurmdbd"

/* Is told of each daemon before the calls to it, since it may be the one that keeps them waiting.
 */
typedef int gpustat_turn_hook(void *context, const char *server, struct gpustat_error *error);
void gpustat_slurm_on_turn(struct gpustat_slurm *slurm, gpustat_turn_hook *hook, void *context);

/* The release this was compiled for, such as "22.05". */
const char *gpustat_slurm_release(struct gpustat_pool *pool);
/* The same, as 2205. */
int gpustat_slurm_release_number(void);

/* `library` is a handle from dlopen, or RTLD_DEFAULT. NULL on failure. Makes no call to Slurm. */
struct gpustat_slurm *gpustat_slurm_open(void *library, struct gpustat_error *error);
/* Accepts NULL. */
void gpustat_slurm_close(struct gpustat_slurm *slurm);

/* Whether this is the cluster that slurm.conf describes. Makes no call to Slurm. */
bool gpustat_slurm_is_local(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                            const struct gpustat_cluster *cluster);

/* Reads one job, with all components of a heterogeneous one, and its nodes. No partitions. */
int gpustat_slurm_read_job(struct gpustat_slurm *slurm, struct gpustat_pool *pool, uint32_t job_id,
                           struct gpustat_state *state, struct gpustat_error *error);

/* libslurm tells some causes only on stderr. Given that text, returns "cause; what to do", or NULL
 * if it shows none of them. Safe in a signal handler. */
const char *gpustat_slurm_diagnose(const char *log);

#define GPUSTAT_NO_MUNGE                                                                           \
    "cannot authenticate to Slurm: munge does not answer; start munged on this machine"
#define GPUSTAT_REBUILD "rebuild slurm-gpustat against the Slurm that is installed"

#endif
