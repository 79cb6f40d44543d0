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
#include "cluster/query.h"
#include "cluster/schedule.h"
#include "sched/sbatch/desc.h"
#include "util/error.h"
#include "util/text.h"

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

/* Finding and starting libslurm, for a program that is not one of Slurm's own. */

/* Opens a session on the installed libslurm, and runs slurm_init unless the program has. NULL on
 * failure. libslurm ends the process if it cannot read slurm.conf. */
struct gpustat_slurm *gpustat_load_slurm(struct gpustat_error *error);

/* Where an admin keeps slurm.conf or, on a configless cluster, would keep it. */
const char *gpustat_slurm_conf_path(void);
/* Whether this machine has a Slurm configuration, without asking DNS. */
bool gpustat_has_slurm_conf(void);

/* What is read beside nodes, partitions and reservations. */
struct gpustat_extent {
    bool jobs;
    bool plan;
    bool max_time; /* the plan, but only where it could take a node with idle GPUs */
};

/* Reads the named clusters, or the local one if there are none. The state borrows its text from
 * `slurm` until the next read, which fetches only the records that have changed. */
int gpustat_read_clusters(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_list *clusters, struct gpustat_extent extent,
                          struct gpustat_state *state, struct gpustat_error *error);

/* Frees the replies, and with them the text of the last state. */
void gpustat_forget_replies(struct gpustat_slurm *slurm);

/* MaxStepCount: the steps that one job may ever start. */
int64_t gpustat_most_steps(const struct gpustat_slurm *slurm);
/* GpuFreqDef: whether the end of any step resets the clocks of its GPUs. */
bool gpustat_steps_reset_clocks(const struct gpustat_slurm *slurm);

/* Sets `siblings` in each cluster of the session's last read. */
int gpustat_read_siblings(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          struct gpustat_state *state, struct gpustat_error *error);

/* The calls to slurmctld for associations and QOS. They are for the clusters of the session's last
 * read, and their answers last as long as its state. */

/* Sets each cluster's `policy`, with as much as can bear on this job. A request without a user
 * stands for everyone's jobs, and NULL for none: that makes no call, and gives only the settings.
 */
int gpustat_read_policies(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                          const struct gpustat_request *request, struct gpustat_state *state,
                          struct gpustat_error *error);

/* Reads one cluster's again, with the associations of all these users. Returns 1 if it has, and 0
 * if there are no more to be had. Call it once at most. */
int gpustat_widen_policy(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                         const struct gpustat_list *users, struct gpustat_state *state,
                         size_t position, struct gpustat_error *error);

/* From slurmdbd, the latest jobs first. It begins no further query after so many seconds. */
int gpustat_read_past_jobs(struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                           const struct gpustat_cluster *cluster, double seconds,
                           struct gpustat_past *past, struct gpustat_error *error);

/* Writes the Jobstats summaries of runs that have ended into their empty AdminComments. Sets
 * `is_settled` in each of `runs`, which are among `sums`, that needs nothing more. */
struct gpustat_sums;
struct gpustat_run_sums;
int gpustat_write_summaries(struct gpustat_slurm *slurm, const struct gpustat_sums *sums,
                            struct gpustat_run_sums *const *runs, size_t count,
                            struct gpustat_error *error);

/* Whether Slurm, with the site's submit filters, would accept a job. */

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

/* The SPANK plugins of this machine's sbatch, any of which may add options to it. */

struct gpustat_spank_plugins {
    bool may_have_ours, may_have_others;
};

/* `path` is PlugStackConfig, or NULL for the file beside slurm.conf. */
struct gpustat_spank_plugins gpustat_find_spank_plugins(struct gpustat_pool *pool,
                                                        const char *path);

/* SlurmctldParameters=rl_enable, which gives each user so many calls a second. */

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

/* Whether a node's slurmd answers. libslurm blocks on one that does not, and prints, so these are
 * for a child process. */

/* Tells libslurm the addresses of the nodes that were read last: slurm.conf lacks a cloud node's.
 */
void gpustat_learn_addresses(const struct gpustat_slurm *slurm);

/* `job_id` is the caller's, and runs on the node. Several threads may call it at once. */
bool gpustat_slurmd_answers(const struct gpustat_slurm *slurm, const char *node, int64_t job_id);

#endif
