/* Which members of the model's records a snapshot stores, and under which names. */
#include "snapshot_fields.h"

#include "cluster/schedule.h"

#define RECORD struct gpustat_cluster
static const struct gpustat_field cluster_fields[] = {
    GPUSTAT_FIELD(name, NAME),
    GPUSTAT_FIELD(controller, TEXT),
    GPUSTAT_FIELD(slurm_version, TEXT),
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(nameless_nodes, COUNT),
    GPUSTAT_OPTIONAL(withheld_gids, TEXT),
    GPUSTAT_OPTIONAL(siblings, TEXT),
};

const struct gpustat_table gpustat_cluster_table = {
    .key = "clusters",
    .noun = "cluster",
    .record_size = sizeof(RECORD),
    .fields = cluster_fields,
    .field_count = GPUSTAT_COUNT(cluster_fields),
    .flag_names = "private_jobs,private_nodes,private_partitions,private_reservations,"
                  "read_by_admin,jobs_withheld,has_blocks",
};
#undef RECORD

#define RECORD struct gpustat_node
static const struct gpustat_field node_fields[] = {
    GPUSTAT_FIELD(name, NAME),
    GPUSTAT_FIELD(arch, TEXT),
    GPUSTAT_FIELD(features, TEXT),
    GPUSTAT_FIELD(reason, TEXT),
    GPUSTAT_FIELD(gres, TEXT),
    GPUSTAT_FIELD(gres_used, TEXT),
    GPUSTAT_FIELD(closed_to, TEXT),
    GPUSTAT_FIELD(foreign_cpus, TEXT),
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(cpus, COUNT),
    GPUSTAT_FIELD(cpus_used, COUNT),
    GPUSTAT_FIELD(cpus_per_core, COUNT),
    GPUSTAT_FIELD(mem_mib, COUNT),
    GPUSTAT_FIELD(mem_used_mib, COUNT),
    GPUSTAT_ADVISORY(top_tier, COUNT),
    GPUSTAT_ADVISORY(reason_time, NUMBER),
    GPUSTAT_ADVISORY(weight, COUNT),
    GPUSTAT_ADVISORY(changed_time, NUMBER),
    GPUSTAT_ADVISORY(sockets, COUNT),
    GPUSTAT_ADVISORY(threads, COUNT),
    GPUSTAT_ADVISORY(tmp_disk_mib, COUNT),
};

const struct gpustat_table gpustat_node_table = {
    .key = "nodes",
    .noun = "node",
    .record_size = sizeof(RECORD),
    .fields = node_fields,
    .field_count = GPUSTAT_COUNT(node_fields),
    .flag_names = "down,unregistered,drain,failing,silent,invalid,maintenance,powering_down,"
                  "rebooting,external,reserved,completing,owned,blocked,planned,powered_down,"
                  "powering_up,jobs_unseen,block_unknown,not_understood",
    .not_understood = GPUSTAT_NODE_NOT_UNDERSTOOD,
};
#undef RECORD

#define RECORD struct gpustat_partition
static const struct gpustat_field partition_fields[] = {
    GPUSTAT_FIELD(name, NAME),
    GPUSTAT_FIELD(allow_groups, TEXT),
    GPUSTAT_FIELD(allow_accounts, TEXT),
    GPUSTAT_FIELD(deny_accounts, TEXT),
    GPUSTAT_FIELD(allow_qos, TEXT),
    GPUSTAT_FIELD(deny_qos, TEXT),
    GPUSTAT_FIELD(qos, TEXT),
    GPUSTAT_FIELD(nodes, NODES),
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(jobs_per_core, COUNT),
    GPUSTAT_FIELD(priority_tier, COUNT),
    GPUSTAT_FIELD(max_cpus_per_node, NUMBER),
    GPUSTAT_FIELD(min_nodes, COUNT),
    GPUSTAT_FIELD(max_nodes, NUMBER),
    GPUSTAT_FIELD(default_seconds, NUMBER),
    GPUSTAT_FIELD(max_seconds, NUMBER),
    GPUSTAT_FIELD(default_mem_per_node, COUNT),
    GPUSTAT_FIELD(default_mem_per_cpu, COUNT),
    GPUSTAT_FIELD(default_mem_per_gpu, COUNT),
    GPUSTAT_FIELD(default_cpus_per_gpu, COUNT),
    GPUSTAT_FIELD(max_mem_per_node, NUMBER),
    GPUSTAT_FIELD(max_mem_per_cpu, NUMBER),
    GPUSTAT_ADVISORY(billing_weights, TEXT),
    GPUSTAT_ADVISORY(no_default_time, COUNT),
    GPUSTAT_ADVISORY(preemption, COUNT),
    GPUSTAT_ADVISORY(grace_seconds, COUNT),
    GPUSTAT_ADVISORY(priority_part, NUMBER),
    GPUSTAT_ADVISORY(tres, TEXT),
};

const struct gpustat_table gpustat_partition_table = {
    .key = "partitions",
    .noun = "partition",
    .record_size = sizeof(RECORD),
    .fields = partition_fields,
    .field_count = GPUSTAT_COUNT(partition_fields),
    .flag_names = "default,hidden,no_submit,no_schedule,root_only,needs_reservation,whole_nodes,"
                  "one_user,forced_sharing,memory_free,whole_cores,whole_blocks,not_understood",
    .not_understood = GPUSTAT_PARTITION_NOT_UNDERSTOOD,
};
#undef RECORD

#define RECORD struct gpustat_reservation
static const struct gpustat_field reservation_fields[] = {
    GPUSTAT_FIELD(name, NAME),
    GPUSTAT_FIELD(tres, TEXT),
    GPUSTAT_FIELD(nodes, NODES),
    GPUSTAT_FIELD(cores, NUMBERS),
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(start, NUMBER),
    GPUSTAT_FIELD(end, NUMBER),
    GPUSTAT_ADVISORY(users, TEXT),
    GPUSTAT_ADVISORY(accounts, TEXT),
    GPUSTAT_ADVISORY(groups, TEXT),
    GPUSTAT_ADVISORY(qos, TEXT),
    GPUSTAT_ADVISORY(partitions, TEXT),
    GPUSTAT_ADVISORY(is_magnetic, COUNT),
};

const struct gpustat_table gpustat_reservation_table = {
    .key = "reservations",
    .noun = "reservation",
    .record_size = sizeof(RECORD),
    .fields = reservation_fields,
    .field_count = GPUSTAT_COUNT(reservation_fields),
    .flag_names = "maintenance,gres",
    .not_understood = GPUSTAT_RESERVATION_NOT_UNDERSTOOD,
};
#undef RECORD

#define RECORD struct gpustat_job
static const struct gpustat_field job_fields[] = {
    GPUSTAT_FIELD(id, COUNT),
    GPUSTAT_FIELD(user, NAME),
    GPUSTAT_FIELD(uid, COUNT),
    GPUSTAT_FIELD(account, TEXT),
    GPUSTAT_FIELD(partition, TEXT),
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(array_id, COUNT),
    GPUSTAT_FIELD(array_task, NUMBER),
    GPUSTAT_FIELD(array_tasks, COUNT),
    GPUSTAT_FIELD(array_limit, COUNT),
    GPUSTAT_FIELD(het_id, COUNT),
    GPUSTAT_FIELD(het_offset, COUNT),
    GPUSTAT_FIELD(end_time, NUMBER),
    GPUSTAT_FIELD(cpus, COUNT),
    GPUSTAT_FIELD(node_count, COUNT),
    GPUSTAT_FIELD(tasks, COUNT),
    GPUSTAT_FIELD(sockets_per_node, COUNT),
    GPUSTAT_FIELD(tasks_per_gpu, COUNT),
    GPUSTAT_FIELD(nodes, NODES),
    GPUSTAT_FIELD(gres, LIST),
    GPUSTAT_FIELD(tres, TEXT),
    GPUSTAT_FIELD(per_job, TEXT),
    GPUSTAT_FIELD(per_node, TEXT),
    GPUSTAT_FIELD(per_socket, TEXT),
    GPUSTAT_FIELD(per_task, TEXT),
    GPUSTAT_OPTIONAL(features, TEXT),
    GPUSTAT_OPTIONAL(required_nodes, TEXT),
    GPUSTAT_OPTIONAL(excluded_nodes, TEXT),
    GPUSTAT_ADVISORY(qos, TEXT),
    GPUSTAT_ADVISORY(association, COUNT),
    GPUSTAT_ADVISORY(mem_mib, COUNT),
    GPUSTAT_ADVISORY(preemptable_time, NUMBER),
    GPUSTAT_ADVISORY(mem_per_cpu_mib, COUNT),
    GPUSTAT_ADVISORY(mem_per_gpu_mib, COUNT),
    GPUSTAT_ADVISORY(cpus_per_gpu, COUNT),
    GPUSTAT_ADVISORY(cpus_per_node, COUNT),
    GPUSTAT_ADVISORY(seconds, NUMBER),
    GPUSTAT_ADVISORY(exclusive, COUNT),
    GPUSTAT_ADVISORY(reservation, TEXT),
    GPUSTAT_ADVISORY(dependency, TEXT),
    GPUSTAT_ADVISORY(first_task, TEXT),
    GPUSTAT_ADVISORY(task_list, TEXT),
    GPUSTAT_ADVISORY(other_demand, TEXT),
    GPUSTAT_ADVISORY(reason, TEXT),
    GPUSTAT_ADVISORY(reason_detail, TEXT),
    GPUSTAT_ADVISORY(priority, COUNT),
    GPUSTAT_ADVISORY(nice, COUNT),
    GPUSTAT_ADVISORY(submit_time, NUMBER),
    GPUSTAT_ADVISORY(eligible_time, NUMBER),
    GPUSTAT_ADVISORY(start_time, NUMBER),
    GPUSTAT_ADVISORY(planned_nodes, TEXT),
};

const struct gpustat_table gpustat_job_table = {
    .key = "jobs",
    .noun = "job",
    .record_size = sizeof(RECORD),
    .fields = job_fields,
    .field_count = GPUSTAT_COUNT(job_fields),
    .flag_names = "pending,suspended,configuring,blocked,sharing,in_reservation,holds_block,"
                  "lacks_nodes",
};
#undef RECORD

#define RECORD struct gpustat_schedule
static const struct gpustat_field schedule_fields[] = {
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(last_pass, NUMBER),
    GPUSTAT_FIELD(interval, COUNT),
    GPUSTAT_FIELD(resolution, COUNT),
    GPUSTAT_FIELD(most_tested, COUNT),
    GPUSTAT_FIELD(overrun, NUMBER),
    GPUSTAT_ADVISORY(has_submit_filter, COUNT),
    GPUSTAT_ADVISORY(max_array_size, COUNT),
    GPUSTAT_ADVISORY(max_array_tasks, COUNT),
    GPUSTAT_ADVISORY(bf_window, COUNT),
    GPUSTAT_ADVISORY(bf_window_linear, COUNT),
    GPUSTAT_ADVISORY(bf_node_space_size, COUNT),
    GPUSTAT_ADVISORY(bf_max_job_array_resv, COUNT),
    GPUSTAT_ADVISORY(bf_max_job_user, COUNT),
    GPUSTAT_ADVISORY(bf_max_job_part, COUNT),
    GPUSTAT_ADVISORY(bf_max_job_assoc, COUNT),
    GPUSTAT_ADVISORY(bf_max_job_user_part, COUNT),
    GPUSTAT_ADVISORY(bf_min_age_reserve, COUNT),
    GPUSTAT_ADVISORY(bf_min_prio_reserve, COUNT),
    GPUSTAT_ADVISORY(bf_job_part_count_reserve, COUNT),
    GPUSTAT_ADVISORY(bf_one_resv_per_job, COUNT),
    GPUSTAT_ADVISORY(assoc_limit_stop, COUNT),
    GPUSTAT_ADVISORY(priority_type, COUNT),
    GPUSTAT_ADVISORY(weight_job_size, COUNT),
    GPUSTAT_ADVISORY(favor_small, COUNT),
    GPUSTAT_ADVISORY(small_relative_to_time, COUNT),
    GPUSTAT_ADVISORY(no_normal_tres, COUNT),
    GPUSTAT_ADVISORY(cluster_nodes, COUNT),
    GPUSTAT_ADVISORY(cluster_cpus, COUNT),
    GPUSTAT_ADVISORY(weight_tres, TEXT),
    GPUSTAT_ADVISORY(weight_age, COUNT),
    GPUSTAT_ADVISORY(max_age, COUNT),
    GPUSTAT_ADVISORY(weight_fair_share, COUNT),
    GPUSTAT_ADVISORY(decay_half_life, COUNT),
    GPUSTAT_ADVISORY(is_fair_tree, COUNT),
};

const struct gpustat_table gpustat_schedule_table = {
    .key = "schedule",
    .noun = "schedule",
    .record_size = sizeof(RECORD),
    .fields = schedule_fields,
    .field_count = GPUSTAT_COUNT(schedule_fields),
    .flag_names = "backfills,plan_hidden,tiers_preempt,qos_preempt,linear_stages",
};
#undef RECORD

#define RECORD struct gpustat_plan_entry
static const struct gpustat_field plan_entry_fields[] = {
    GPUSTAT_FIELD(nodes, NODES), GPUSTAT_FIELD(flags, FLAGS),  GPUSTAT_FIELD(start, NUMBER),
    GPUSTAT_FIELD(end, NUMBER),  GPUSTAT_FIELD(amount, COUNT), GPUSTAT_FIELD(tier, COUNT),
    GPUSTAT_FIELD(qos, TEXT),    GPUSTAT_FIELD(job_id, COUNT), GPUSTAT_FIELD(priority, COUNT),
};

const struct gpustat_table gpustat_plan_entry_table = {
    .key = "claims",
    .noun = "claim",
    .record_size = sizeof(RECORD),
    .fields = plan_entry_fields,
    .field_count = GPUSTAT_COUNT(plan_entry_fields),
    .flag_names = "planned,line,floating,unreached,vacated,in_reservation",
};
#undef RECORD

#define RECORD struct gpustat_past
static const struct gpustat_field past_fields[] = {
    GPUSTAT_FIELD(flags, FLAGS),
    GPUSTAT_FIELD(since, NUMBER),
    GPUSTAT_FIELD(until, NUMBER),
};

const struct gpustat_table gpustat_past_table = {
    .key = "past",
    .noun = "past",
    .record_size = sizeof(RECORD),
    .fields = past_fields,
    .field_count = GPUSTAT_COUNT(past_fields),
    .flag_names = "private,own,failed",
};
#undef RECORD

#define RECORD struct gpustat_job
static const struct gpustat_field past_job_fields[] = {
    GPUSTAT_FIELD(user, NAME),          GPUSTAT_FIELD(uid, COUNT),
    GPUSTAT_FIELD(account, TEXT),       GPUSTAT_FIELD(association, COUNT),
    GPUSTAT_FIELD(partition, TEXT),     GPUSTAT_FIELD(qos, TEXT),
    GPUSTAT_FIELD(node_count, COUNT),   GPUSTAT_FIELD(cpus, COUNT),
    GPUSTAT_FIELD(mem_mib, COUNT),      GPUSTAT_FIELD(per_job, TEXT),
    GPUSTAT_FIELD(seconds, NUMBER),     GPUSTAT_FIELD(priority, COUNT),
    GPUSTAT_FIELD(submit_time, NUMBER), GPUSTAT_FIELD(eligible_time, NUMBER),
    GPUSTAT_FIELD(start_time, NUMBER),  GPUSTAT_FIELD(end_time, NUMBER),
};

const struct gpustat_table gpustat_past_job_table = {
    .key = "past_jobs",
    .noun = "past job",
    .record_size = sizeof(RECORD),
    .fields = past_job_fields,
    .field_count = GPUSTAT_COUNT(past_job_fields),
};
#undef RECORD

/* The columns of the tables that hold a policy. */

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
