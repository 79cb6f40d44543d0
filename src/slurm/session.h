/* What the files of the Slurm source share. */
#ifndef GPUSTAT_SLURM_SESSION_H
#define GPUSTAT_SLURM_SESSION_H

#include "compat.h"
#include "libslurm.h"
#include "limits/policy.h"
#include "sched/sbatch/desc.h"
#include "util/map.h"

#include <stddef.h>
#include <stdint.h>

/* One controller's latest replies. */
struct gpustat_replies {
    slurmdb_cluster_rec_t *remote; /* NULL for the local cluster */
    slurm_conf_t *conf;
    node_info_msg_t *nodes;
    partition_info_msg_t *partitions;
    reserve_info_msg_t *reservations;
    job_info_msg_t *jobs;
    /* These last until the next read. */
    assoc_mgr_info_msg_t *limits, *narrow_limits;
    bool has_all_limits;
};

struct gpustat_slurm {
    struct gpustat_slurm_api api;
    struct gpustat_pool pool;
    struct gpustat_map user_names;
    gpustat_turn_hook *on_turn;
    void *context;

    /* What the last read was of, and its replies. */
    struct gpustat_pool read_pool;
    const char *subject; /* the clusters as they were named; NULL if the replies are of one job */
    void *remotes;       /* Slurm's lists are held untyped: releases name their type differently */
    size_t count;
    struct gpustat_replies *replies; /* in the order of the state's clusters */
};

/* Before the calls to that daemon. */
int gpustat_turn_to_slurmctld(struct gpustat_slurm *slurm, struct gpustat_error *error);
int gpustat_turn_to_slurmdbd(struct gpustat_slurm *slurm, struct gpustat_error *error);
/* Part of the second, for a worker whose deadline is slurmdbd's from the start. */
void gpustat_complete_libslurm(struct gpustat_slurm *slurm);

/* Sets the error from errno after a failed call for `what`, such as "nodes". Returns -1. */
int gpustat_slurm_fail(struct gpustat_slurm *slurm, const char *what, struct gpustat_error *error);
/* The advice for a credential that cannot be made or is refused. */
const char *gpustat_auth_advice(const struct gpustat_slurm *slurm);
/* Looked up once for each user; the number if it has no name. */
const char *gpustat_user_name(struct gpustat_slurm *slurm, uint32_t uid);
/* Whether this is root or SlurmUser, from whom PrivateData hides nothing. */
bool gpustat_is_admin(const slurm_conf_t *conf);
int64_t gpustat_cluster_flags(const slurm_conf_t *conf);

bool gpustat_uses_slurmdbd(const slurm_conf_t *conf);
/* "host:port" */
const char *gpustat_controller_of(struct gpustat_pool *pool, const slurm_conf_t *conf);

/* The items of one of Slurm's lists, which may be NULL. */
struct gpustat_items {
    size_t count;
    void **at;
};
struct gpustat_items gpustat_items_of(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                      void *list);

/* Steps through a node_inx, which may be NULL: pairs of first and last node record, ended by -1.
 * Records that the reply lacks are skipped, as nodes can be added between two calls. */
struct gpustat_node_walk {
    const int32_t *range;
    int32_t records;
    int32_t at; /* the current record */
};

static inline struct gpustat_node_walk gpustat_walk_nodes(const struct gpustat_replies *replies,
                                                          const int32_t *node_inx)
{
    return (struct gpustat_node_walk){node_inx, (int32_t)replies->nodes->record_count, -1};
}

static inline bool gpustat_next_node(struct gpustat_node_walk *walk)
{
    for (; walk->range && walk->range[0] >= 0; walk->range += 2, walk->at = -1) {
        walk->at = walk->at < 0 ? walk->range[0] : walk->at + 1;
        if (walk->at <= walk->range[1] && walk->at < walk->records)
            return true;
    }
    return false;
}

/* Turns replies into a cluster. */
struct gpustat_conversion {
    struct gpustat_slurm *slurm;
    struct gpustat_pool *pool;
    const struct gpustat_replies *replies;
    struct gpustat_cluster *cluster;
    int64_t now;
    int32_t *ids; /* for each of Slurm's node records: its position in the cluster, or negative */
};
void gpustat_convert_nodes(struct gpustat_conversion *c);
/* These need the nodes. */
void gpustat_convert_site(struct gpustat_conversion *c);
void gpustat_convert_jobs(struct gpustat_conversion *c, bool with_names);

/* From Slurm's flag bits, which differ between releases, to the model's. */

struct gpustat_flag_pair {
    uint64_t slurm; /* any of these bits; 0 if this release lacks the flag */
    int64_t ours;
};

static inline int64_t gpustat_translate_flags(uint64_t flags, const struct gpustat_flag_pair *pairs,
                                              size_t count)
{
    /* True of most nodes. */
    if (!flags)
        return 0;

    int64_t ours = 0;
    for (size_t i = 0; i < count; i++)
        if (flags & pairs[i].slurm)
            ours |= pairs[i].ours;
    return ours;
}

/* How other records refer to the nodes that gpustat_convert_nodes kept. */

/* The positions in the cluster of a node_inx's nodes. Those that Slurm blanked are counted instead,
 * once each, in the cluster's nameless_nodes. */
struct gpustat_ids gpustat_convert_node_ranges(struct gpustat_conversion *conversion,
                                               const int32_t *node_inx);

/* Partitions: from Slurm's records to the model's. */

/* After the nodes. */
void gpustat_convert_partitions(struct gpustat_conversion *conversion);

/* Reservations: from Slurm's records to the model's. */

/* The scheduler's settings, and the jobs that have just ended. */

/* Gives the cluster its schedule. It must have its jobs. */
void gpustat_convert_schedule(struct gpustat_conversion *conversion);

/* A partition's or a QOS's PreemptMode, as an enum gpustat_preemption. */
int64_t gpustat_preemption_of(unsigned mode);

bool gpustat_is_multifactor(const slurm_conf_t *conf);

/* A weighted factor of a job's priority, in millionths. */
int64_t gpustat_priority_part(uint32_t weight, double factor);

/* Associations and QOS: from Slurm's records to the model's. */

/* Fills the policy's associations and QOS. */
void gpustat_convert_associations(const struct gpustat_slurm *slurm, struct gpustat_pool *pool,
                                  const struct gpustat_replies *replies,
                                  struct gpustat_policy *policy);

/* The parts of a job's record that say when and where it can run, and when it can be moved. */

/* In seconds; 0 for the partition's. */
int64_t gpustat_time_limit_of(uint32_t minutes);

#endif
