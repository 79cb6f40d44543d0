/* Whose the probed GPUs are. */
#ifndef GPUSTAT_LIVE_JOB_GPUS_H
#define GPUSTAT_LIVE_JOB_GPUS_H

#include "cluster/allocs.h"
#include "cluster/gpu_model.h"
#include "cluster/lookup.h"
#include "live.h"

/* What Slurm knows of the hosts that are probed. */

struct gpustat_joined_node {
    const char *cluster;
    const struct gpustat_node *cluster_nodes;
    const struct gpustat_gpu_node *node;
    const struct gpustat_gres_alloc *gres_allocs; /* the first on the node, of any type */
    int64_t total, allocated;
    bool mig;             /* Slurm counts slices, where nvidia-smi counts cards */
    bool has_unseen_jobs; /* some of its GPUs are held by jobs that are hidden from this reader */
};

struct gpustat_join {
    struct gpustat_query query; /* without filters, which must not hide a node's other jobs */
    struct gpustat_pool *pool;
    struct gpustat_map by_name;
};

/* `state` may be NULL. */
int gpustat_join_state(struct gpustat_pool *pool, const struct gpustat_state *state,
                       const struct gpustat_query *query, struct gpustat_join *join,
                       struct gpustat_error *error);
/* By name or, failing that, by the name's first part. NULL if Slurm has no such GPU node. */
const struct gpustat_joined_node *gpustat_joined(const struct gpustat_join *join,
                                                 const struct gpustat_host *host);

/* A probed node, and what each job has of it. */

struct gpustat_job_gpus {
    const struct gpustat_job *job;
    int64_t gpus; /* by Slurm's records; shares count as one */
    bool is_share;

    struct gpustat_ids devices; /* those of the host's that are its own for certain */
    bool is_tied; /* their readings are the job's, and it has no other that was read */
    int64_t idle; /* at the least; or GPUSTAT_NOT_KNOWN */
    const char *failure, *trouble; /* as for a host */
};

struct gpustat_node_jobs {
    size_t count;
    struct gpustat_job_gpus *at;
};

/* GPUs in use with no allocation. */
struct gpustat_unallocated {
    int64_t gpus;               /* at the least; or GPUSTAT_NOT_KNOWN */
    struct gpustat_ids devices; /* those of them that can be named */
    struct gpustat_processes processes;
};

struct gpustat_probed {
    struct gpustat_host host;                 /* it has `evidence` */
    const struct gpustat_joined_node *joined; /* may be NULL */
    struct gpustat_node_jobs jobs;
    struct gpustat_unallocated unallocated;
};

/* With no devices yet. `joined` may be NULL. */
struct gpustat_node_jobs gpustat_jobs_on(struct gpustat_pool *pool,
                                         const struct gpustat_joined_node *joined);

bool gpustat_has_device(struct gpustat_ids devices, size_t position);
/* Whether any job has it for certain. */
bool gpustat_is_owned(const struct gpustat_probed *probed, size_t position);
bool gpustat_may_hold(const struct gpustat_probed *probed, const struct gpustat_job_gpus *job_gpus,
                      size_t position);
/* Whether the devices that no job has for certain are certainly not allocated. */
bool gpustat_is_rest_free(const struct gpustat_probed *probed);
/* Whether Slurm counts slices of some card, or its counts could not be read. */
bool gpustat_counts_differ(const struct gpustat_probed *probed);

/* The device as one of `devices`. Without the card's other die among them, its power is unknown. */
struct gpustat_device gpustat_device_among(const struct gpustat_host *host,
                                           struct gpustat_ids devices, size_t position);

enum gpustat_device_use {
    GPUSTAT_IDLE,
    GPUSTAT_BUSY,
    GPUSTAT_IN_DOUBT,
};
enum gpustat_device_use gpustat_use_of(const struct gpustat_device *device);

/* Sets each job's `idle`, once their devices are known. */
void gpustat_count_idle(struct gpustat_probed *probed);

/* Whether a process of the job is on the device, and whether one is that is surely not its own. */
struct gpustat_presence {
    bool own, other;
};
struct gpustat_presence gpustat_presence_on(const struct gpustat_host *host, size_t position,
                                            const struct gpustat_job *job);

/* For a host that was probed from outside its jobs. `joined` may be NULL. */
struct gpustat_probed gpustat_tie_devices(struct gpustat_pool *pool,
                                          const struct gpustat_host *host,
                                          const struct gpustat_joined_node *joined);

/* Between two readings of one node from Slurm. */
bool gpustat_has_gained_a_job(const struct gpustat_joined_node *before,
                              const struct gpustat_joined_node *after);

struct gpustat_probed_nodes {
    size_t count;
    struct gpustat_probed *at;
    bool is_inside; /* they were probed inside jobs */
};

/* One for each host, or for each run of hosts that stand for the jobs on one node. */
struct gpustat_probed_nodes gpustat_match_probes(const struct gpustat_join *join,
                                                 const struct gpustat_hosts *hosts);

/* Which hosts to probe, and which jobs to tell of. */

/* How the failure of a host begins, if no connection was made. */
#define GPUSTAT_NOT_TRIED "not tried"

/* A query's -u, -A and -j. */
struct gpustat_wanted_jobs {
    struct gpustat_job_filter filter;
    size_t id_count;
    struct gpustat_job_id *ids;
};

struct gpustat_wanted_jobs gpustat_wanted_jobs_of(struct gpustat_pool *pool,
                                                  const struct gpustat_query *query);
bool gpustat_wants_all_jobs(const struct gpustat_wanted_jobs *wanted);
bool gpustat_wants_job(const struct gpustat_wanted_jobs *wanted, const struct gpustat_job *job);

/* Fails, and says why, unless each of the query's job ids stands for a running job with GPUs. If
 * `owner` is not GPUSTAT_NOT_KNOWN, the jobs must be that user's. */
int gpustat_check_live_jobs(struct gpustat_pool *pool, const struct gpustat_state *state,
                            const struct gpustat_query *query, int64_t owner,
                            struct gpustat_error *error);

/* Adds the selected nodes. */
void gpustat_add_selected_hosts(struct gpustat_pool *pool,
                                const struct gpustat_gpu_clusters *clusters,
                                struct gpustat_hosts *hosts);
/* Keeps the hosts that have a chosen job, and fails those that Slurm knows to be out of reach. */
void gpustat_sift_hosts(const struct gpustat_join *join, const struct gpustat_query *query,
                        struct gpustat_hosts *hosts, struct gpustat_list *warnings);
/* Then makes of each host one for each chosen job on it, to be probed inside that job. */
void gpustat_part_hosts_by_job(const struct gpustat_join *join, const struct gpustat_query *query,
                               struct gpustat_hosts *hosts);

#endif
