/* The columns of the tables that hold a policy. */
#include "snapshot_fields.h"

#define RECORD struct gpustat_stored_settings
static const struct gpustat_field policy_fields[] = {
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(billing, COUNT),
    GPUSTAT_ADVISORY(gives_priority, COUNT),
};

const struct gpustat_table gpustat_policy_table = {
    .key = "policy",
    .noun = "policy",
    .record_size = sizeof(RECORD),
    .fields = policy_fields,
    .field_count = GPUSTAT_COUNT(policy_fields),
    .flag_names = "has_accounting,enforces_associations,enforces_limits,enforces_qos,"
                  "enforces_safe,qos_preempts,private,thinned,has_records",
};
#undef RECORD

#define RECORD struct gpustat_stored_association
static const struct gpustat_field association_fields[] = {
    GPUSTAT_FIELD(id, COUNT),
    GPUSTAT_FIELD(parent_id, COUNT),
    GPUSTAT_FIELD(account, NAME),
    GPUSTAT_FIELD(user, TEXT),
    GPUSTAT_FIELD(uid, COUNT),
    GPUSTAT_FIELD(partition, TEXT),
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(default_qos, TEXT),
    GPUSTAT_FIELD(allowed_qos, LIST),
    GPUSTAT_FIELD(caps, LIST),
    GPUSTAT_FIELD(use, LIST),
    GPUSTAT_ADVISORY(fair_share, NUMBER),
    GPUSTAT_ADVISORY(own_priority_part, NUMBER),
    GPUSTAT_ADVISORY(level_share, NUMBER),
    GPUSTAT_ADVISORY(raw_usage, NUMBER),
    GPUSTAT_ADVISORY(priority_part, NUMBER),
};

const struct gpustat_table gpustat_association_table = {
    .key = "associations",
    .noun = "association",
    .record_size = sizeof(RECORD),
    .fields = association_fields,
    .field_count = GPUSTAT_COUNT(association_fields),
    .flag_names = "default",
};
#undef RECORD

#define RECORD struct gpustat_stored_qos
static const struct gpustat_field qos_fields[] = {
    GPUSTAT_FIELD(name, NAME),
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(preemption, COUNT),
    GPUSTAT_FIELD(grace_seconds, COUNT),
    GPUSTAT_FIELD(usage_factor, NUMBER),
    GPUSTAT_FIELD(limit_factor, NUMBER),
    GPUSTAT_FIELD(preempts, LIST),
    GPUSTAT_ADVISORY(priority_part, NUMBER),
    GPUSTAT_ADVISORY(no_reserve, COUNT),
    GPUSTAT_ADVISORY(requires_reservation, COUNT),
    GPUSTAT_ADVISORY(usage_threshold, NUMBER),
    GPUSTAT_FIELD(caps, LIST),
    GPUSTAT_FIELD(use, LIST),
};

const struct gpustat_table gpustat_qos_table = {
    .key = "qos",
    .noun = "QOS",
    .record_size = sizeof(RECORD),
    .fields = qos_fields,
    .field_count = GPUSTAT_COUNT(qos_fields),
    .flag_names = "lifts_time,lifts_min_nodes,lifts_max_nodes,over_partition,denies,"
                  "usage_factor_safe",
};
#undef RECORD

#define RECORD struct gpustat_stored_member
static const struct gpustat_field member_fields[] = {
    GPUSTAT_FIELD(qos, COUNT),
    GPUSTAT_FIELD(uid, COUNT),
    GPUSTAT_FIELD(account, TEXT),
    GPUSTAT_FIELD(use, LIST),
};

const struct gpustat_table gpustat_member_table = {
    .key = "qos_members",
    .noun = "member of a QOS",
    .record_size = sizeof(RECORD),
    .fields = member_fields,
    .field_count = GPUSTAT_COUNT(member_fields),
};
#undef RECORD
