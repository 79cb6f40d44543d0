/* A cluster's policy as the flat records that a snapshot's tables hold. */
#ifndef GPUSTAT_STORE_SNAPSHOT_POLICY_H
#define GPUSTAT_STORE_SNAPSHOT_POLICY_H

#include "cluster/cluster.h"

/* An item of `caps` is "NAME TRES MOST", with "-" for no TRES. An item of `use` is "TRES HELD
 * SECONDS_AHEAD SECONDS_SPENT", or "jobs RUNNING SUBMITTED WALL_SECONDS". */

struct gpustat_stored_settings {
    int64_t flags, billing, gives_priority;
};

struct gpustat_stored_association {
    int64_t id, parent_id, uid, flags, fair_share, priority_part, own_priority_part;
    int64_t level_share, raw_usage;
    const char *account, *user, *partition, *default_qos;
    struct gpustat_list allowed_qos, caps, use;
};

struct gpustat_stored_qos {
    const char *name;
    int64_t flags, preemption, grace_seconds;
    int64_t priority_part, no_reserve, requires_reservation, usage_threshold;
    int64_t usage_factor, limit_factor; /* in millionths */
    struct gpustat_list preempts, caps, use;
};

struct gpustat_stored_member {
    int64_t qos, uid; /* the first is a position among the QOS */
    const char *account;
    struct gpustat_list use;
};

struct gpustat_stored_policy {
    size_t settings_count, association_count, qos_count, member_count;
    struct gpustat_stored_settings *settings;
    struct gpustat_stored_association *associations;
    struct gpustat_stored_qos *qos;
    struct gpustat_stored_member *members;
};

/* Without `with_records`, the settings alone. Failure shows in pool->failed. */
struct gpustat_stored_policy gpustat_flatten_policy(struct gpustat_pool *pool,
                                                    const struct gpustat_cluster *cluster,
                                                    bool with_records);

/* Sets the cluster's policy, if one is stored. False if an item cannot be read, or memory runs out.
 */
bool gpustat_restore_policy(struct gpustat_pool *pool, const struct gpustat_stored_policy *stored,
                            struct gpustat_cluster *cluster);

#endif
