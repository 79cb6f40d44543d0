/* The columns of a snapshot's tables, for the writer and the reader alike.
 *
 * Keys and flag names are the stored format: they can be added to, never changed. A new column
 * must be optional, or the files of earlier releases would be refused. */
#ifndef GPUSTAT_STORE_SNAPSHOT_FIELDS_H
#define GPUSTAT_STORE_SNAPSHOT_FIELDS_H

#include "cluster/cluster.h"
#include "snapshot.h"

#define GPUSTAT_SNAPSHOT_MARK "slurm_gpustat_snapshot"
#define GPUSTAT_SNAPSHOT_VERSION 1

/* On a reservation only while it is being read: the model has no such flag. */
#define GPUSTAT_RESERVATION_NOT_UNDERSTOOD ((int64_t)1 << 62)

enum gpustat_field_kind {
    GPUSTAT_FIELD_NAME,    /* text that is never null */
    GPUSTAT_FIELD_TEXT,    /* text or null */
    GPUSTAT_FIELD_COUNT,   /* up to 2^32 */
    GPUSTAT_FIELD_NUMBER,  /* up to GPUSTAT_UNLIMITED, or -1 */
    GPUSTAT_FIELD_FLAGS,   /* a comma list of flag names */
    GPUSTAT_FIELD_NODES,   /* ranges of positions in the node table */
    GPUSTAT_FIELD_NUMBERS, /* a comma list of numbers */
    GPUSTAT_FIELD_LIST,    /* an array of text */
};

struct gpustat_field {
    const char *key;
    size_t offset;
    enum gpustat_field_kind kind;
    bool optional; /* earlier files lack it, and it then reads as zero or null */
    bool advisory; /* an earlier release may pass it over */
};

/* A member of RECORD, stored under its own name. */
#define GPUSTAT_MEMBER_OF_RECORD(member, kind_)                                                    \
    .key = #member, .offset = offsetof(RECORD, member), .kind = GPUSTAT_FIELD_##kind_
#define GPUSTAT_FIELD(member, kind)                                                                \
    {                                                                                              \
        GPUSTAT_MEMBER_OF_RECORD(member, kind)                                                     \
    }
#define GPUSTAT_OPTIONAL(member, kind)                                                             \
    {                                                                                              \
        GPUSTAT_MEMBER_OF_RECORD(member, kind), .optional = true                                   \
    }
#define GPUSTAT_ADVISORY(member, kind)                                                             \
    {                                                                                              \
        GPUSTAT_MEMBER_OF_RECORD(member, kind), .optional = true, .advisory = true                 \
    }

struct gpustat_table {
    const char *key;
    const char *noun; /* one of its records, for messages */
    size_t record_size;
    const struct gpustat_field *fields;
    size_t field_count;
    const char *flag_names; /* a comma list, from the lowest bit up */
    int64_t not_understood; /* the flag that stands for any other name; 0 if there is none */
};

extern const struct gpustat_table gpustat_cluster_table;
extern const struct gpustat_table gpustat_node_table;
extern const struct gpustat_table gpustat_partition_table;
extern const struct gpustat_table gpustat_reservation_table;
extern const struct gpustat_table gpustat_job_table;

/* An earlier release may pass these over. Each first one has no record, or one. */
extern const struct gpustat_table gpustat_schedule_table, gpustat_plan_entry_table;
extern const struct gpustat_table gpustat_past_table, gpustat_past_job_table;
extern const struct gpustat_table gpustat_policy_table, gpustat_association_table,
    gpustat_qos_table, gpustat_member_table;

/* A cluster's policy as the flat records that a snapshot's tables hold. */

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

/* Without `with_records`, the settings alone. */
struct gpustat_stored_policy gpustat_flatten_policy(struct gpustat_pool *pool,
                                                    const struct gpustat_cluster *cluster,
                                                    bool with_records);

/* Sets the cluster's policy, if one is stored. False if an item cannot be read. */
bool gpustat_restore_policy(struct gpustat_pool *pool, const struct gpustat_stored_policy *stored,
                            struct gpustat_cluster *cluster);

#endif
