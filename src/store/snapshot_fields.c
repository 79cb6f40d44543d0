/* Which members of the model's records a snapshot stores, and under which names. */
#include "snapshot_fields.h"

/* A member of RECORD, stored under its own name. */
#define FIELD(member, kind_)                                                                       \
    {                                                                                              \
        .key = #member, .offset = offsetof(RECORD, member), .kind = GPUSTAT_FIELD_##kind_          \
    }
#define OPTIONAL(member, kind_)                                                                    \
    {                                                                                              \
        .key = #member, .offset = offsetof(RECORD, member), .kind = GPUSTAT_FIELD_##kind_,         \
        .optional = true                                                                           \
    }

#define RECORD struct gpustat_cluster
static const struct gpustat_field cluster_fields[] = {
    FIELD(name, NAME),        FIELD(controller, TEXT),      FIELD(slurm_version, TEXT),
    FIELD(flags, FLAGS),      FIELD(nameless_nodes, COUNT), OPTIONAL(withheld_gids, TEXT),
    OPTIONAL(siblings, TEXT),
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
    FIELD(name, NAME),      FIELD(arch, TEXT),          FIELD(features, TEXT),
    FIELD(reason, TEXT),    FIELD(gres, TEXT),          FIELD(gres_used, TEXT),
    FIELD(closed_to, TEXT), FIELD(foreign_cpus, TEXT),  FIELD(flags, FLAGS),
    FIELD(cpus, COUNT),     FIELD(cpus_used, COUNT),    FIELD(cpus_per_core, COUNT),
    FIELD(mem_mib, COUNT),  FIELD(mem_used_mib, COUNT),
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
    FIELD(name, NAME),
    FIELD(allow_groups, TEXT),
    FIELD(allow_accounts, TEXT),
    FIELD(deny_accounts, TEXT),
    FIELD(allow_qos, TEXT),
    FIELD(deny_qos, TEXT),
    FIELD(qos, TEXT),
    FIELD(nodes, NODES),
    FIELD(flags, FLAGS),
    FIELD(jobs_per_core, COUNT),
    FIELD(priority_tier, COUNT),
    FIELD(max_cpus_per_node, NUMBER),
    FIELD(min_nodes, COUNT),
    FIELD(max_nodes, NUMBER),
    FIELD(default_seconds, NUMBER),
    FIELD(max_seconds, NUMBER),
    FIELD(default_mem_per_node, COUNT),
    FIELD(default_mem_per_cpu, COUNT),
    FIELD(default_mem_per_gpu, COUNT),
    FIELD(default_cpus_per_gpu, COUNT),
    FIELD(max_mem_per_node, NUMBER),
    FIELD(max_mem_per_cpu, NUMBER),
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
    FIELD(name, NAME),   FIELD(tres, TEXT),    FIELD(nodes, NODES), FIELD(cores, NUMBERS),
    FIELD(flags, FLAGS), FIELD(start, NUMBER), FIELD(end, NUMBER),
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
    FIELD(id, COUNT),
    FIELD(user, NAME),
    FIELD(uid, COUNT),
    FIELD(account, TEXT),
    FIELD(partition, TEXT),
    FIELD(flags, FLAGS),
    FIELD(array_id, COUNT),
    FIELD(array_task, NUMBER),
    FIELD(array_tasks, COUNT),
    FIELD(array_limit, COUNT),
    FIELD(het_id, COUNT),
    FIELD(het_offset, COUNT),
    FIELD(end_time, NUMBER),
    FIELD(cpus, COUNT),
    FIELD(node_count, COUNT),
    FIELD(tasks, COUNT),
    FIELD(sockets_per_node, COUNT),
    FIELD(tasks_per_gpu, COUNT),
    FIELD(nodes, NODES),
    FIELD(gres, LIST),
    FIELD(tres, TEXT),
    FIELD(per_job, TEXT),
    FIELD(per_node, TEXT),
    FIELD(per_socket, TEXT),
    FIELD(per_task, TEXT),
    OPTIONAL(features, TEXT),
    OPTIONAL(required_nodes, TEXT),
    OPTIONAL(excluded_nodes, TEXT),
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
