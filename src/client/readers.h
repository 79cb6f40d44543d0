/* The readers: one for each kind of input that a view can need. */
#ifndef GPUSTAT_CLIENT_READERS_H
#define GPUSTAT_CLIENT_READERS_H

#include "client.h"
#include "cluster/query.h"
#include "live/job_gpus.h"
#include "slurm/libslurm.h"

/* The nodes, and whichever of the needs go with them. */
int gpustat_read_state(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_one_job(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_past(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_probes(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_usage(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_budgets(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_history(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_read_sums(struct gpustat_reading *reading, struct gpustat_error *error);
int gpustat_make_round(struct gpustat_reading *reading, struct gpustat_error *error);

/* A state of one job and its nodes, without partitions. */
int gpustat_read_job(struct gpustat_reading *reading, uint32_t job_id, struct gpustat_error *error);

/* Gets a cluster's state from a snapshot, a cache or Slurm. */

struct gpustat_origin {
    const char *from;            /* a snapshot that must serve, or NULL */
    const char *cache;           /* a snapshot that may serve, or NULL */
    int64_t max_age;             /* of the cache, in seconds */
    struct gpustat_slurm *slurm; /* not needed with `from` */
    bool is_for_public;          /* so the reader's own partitions are not missed */
};

/* `needs` are a view's GPUSTAT_NEEDS. A cache that is missing, old, foreign or lacks something is
 * passed over in silence; one that is damaged, with a warning. */
int gpustat_gather(struct gpustat_pool *pool, const struct gpustat_origin *origin,
                   const struct gpustat_query *query, unsigned needs, struct gpustat_state *state,
                   struct gpustat_list *warnings, struct gpustat_error *error);

/* Also reads the state, where there is one. */
int gpustat_find_hosts(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                       struct gpustat_error *error);

/* Adds the nodes that the query selects, if there are no hosts yet, and sifts them. */
int gpustat_choose_hosts(struct gpustat_reading *reading, struct gpustat_join *join,
                         struct gpustat_hosts *hosts, struct gpustat_error *error);

int gpustat_probe_over_ssh(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                           struct gpustat_error *error);

/* If GPUs seem to be in use with no allocation, asks Slurm again, and marks the hosts on which a
 * job may have started while they were probed. */
int gpustat_confirm_unallocated(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                                struct gpustat_error *error);

/* Fails each host whose slurmd does not answer in its time. Each host has a job to be probed in. */
int gpustat_ping_slurmds(struct gpustat_reading *reading, struct gpustat_hosts *hosts,
                         struct gpustat_error *error);

/* Asks slurmctld what the site's JobSubmitPlugins make of a job, and of our advice for it. */

/* Marks the reading's rows, and may judge its job anew in a spelling that passes. Fails for a
 * script that is refused, with our options too. Each question uses up a job id. */
int gpustat_ask_submit_filters(struct gpustat_reading *reading, struct gpustat_error *error);

#endif
