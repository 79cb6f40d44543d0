/* Gives each partition its rules, with the cluster's where it sets none of its own. */
#include "session.h"

#include <string.h>

#define SECONDS_PER_MINUTE 60

static const struct gpustat_flag_pair plain_flags[] = {
    {PART_FLAG_DEFAULT, GPUSTAT_PARTITION_DEFAULT},
    {PART_FLAG_HIDDEN, GPUSTAT_PARTITION_HIDDEN},
    {PART_FLAG_ROOT_ONLY, GPUSTAT_PARTITION_ROOT_ONLY},
    {PART_FLAG_REQ_RESV, GPUSTAT_PARTITION_NEEDS_RESERVATION},
    {PART_FLAG_EXCLUSIVE_USER, GPUSTAT_PARTITION_ONE_USER},
    {PART_FLAG_EXCLUSIVE_TOPO, GPUSTAT_PARTITION_WHOLE_BLOCKS},
};

/* select/linear gives every job whole nodes. */
static bool is_linear(const slurm_conf_t *conf)
{
    return conf->select_type && strstr(conf->select_type, "linear");
}

static int64_t partition_flags(const slurm_conf_t *conf, const partition_info_t *record)
{
    int64_t flags = gpustat_translate_flags(record->flags, plain_flags, GPUSTAT_COUNT(plain_flags));

    if (!(record->state_up & PARTITION_SUBMIT))
        flags |= GPUSTAT_PARTITION_NO_SUBMIT;
    if (!(record->state_up & PARTITION_SCHED))
        flags |= GPUSTAT_PARTITION_NO_SCHEDULE;

    /* max_share is OverSubscribe: 0 for EXCLUSIVE, or a number of jobs with a bit for FORCE. */
    if (record->max_share == 0 || is_linear(conf))
        flags |= GPUSTAT_PARTITION_WHOLE_NODES;
    if (record->max_share & SHARED_FORCE)
        flags |= GPUSTAT_PARTITION_FORCED_SHARING;

    /* A partition may have SelectTypeParameters of its own. */
    unsigned consumable = record->cr_type ? record->cr_type : conf->select_type_param;
    if (!(consumable & CR_MEMORY))
        flags |= GPUSTAT_PARTITION_IGNORES_MEMORY;
    if (!(consumable & CR_CPU))
        flags |= GPUSTAT_PARTITION_WHOLE_CORES;
    return flags;
}

static bool is_limit(uint32_t value)
{
    return value != INFINITE && value != NO_VAL;
}

static int64_t count_limit(uint32_t count)
{
    if (!is_limit(count))
        return GPUSTAT_UNLIMITED;
    return count;
}

static int64_t seconds_limit(uint32_t minutes)
{
    if (!is_limit(minutes))
        return GPUSTAT_UNLIMITED;
    return (int64_t)minutes * SECONDS_PER_MINUTE;
}

static void convert_limits(const slurm_conf_t *conf, const partition_info_t *record,
                           struct gpustat_partition *partition)
{
    partition->min_nodes = record->min_nodes;
    partition->max_nodes = count_limit(record->max_nodes);

    partition->max_cpus_per_node = GPUSTAT_UNLIMITED;
    if (!is_linear(conf))
        partition->max_cpus_per_node = count_limit(record->max_cpus_per_node);

    /* Without a DefaultTime, a job gets the MaxTime. */
    partition->max_seconds = seconds_limit(record->max_time);
    partition->default_seconds = partition->max_seconds;
    if (record->default_time != NO_VAL)
        partition->default_seconds = seconds_limit(record->default_time);
}

/* One field of Slurm's holds a size per CPU or per node, told apart by its top bit. */
static void convert_memory(uint64_t own, uint64_t cluster_wide, int64_t *per_node, int64_t *per_cpu)
{
    uint64_t setting = own;
    if ((own & ~MEM_PER_CPU) == 0)
        setting = cluster_wide;

    uint64_t mib = setting & ~MEM_PER_CPU;
    if (mib >= (uint64_t)GPUSTAT_UNLIMITED)
        return;

    if (setting & MEM_PER_CPU)
        *per_cpu = (int64_t)mib;
    else
        *per_node = (int64_t)mib;
}

/* DefCpuPerGPU and DefMemPerGPU. Leaves alone what the list does not set. */
static void convert_gpu_defaults(struct gpustat_conversion *conversion, void *list,
                                 struct gpustat_partition *partition)
{
    struct gpustat_items defaults = gpustat_items_of(conversion->slurm, conversion->pool, list);

    for (size_t i = 0; i < defaults.count; i++) {
        const job_defaults_t *entry = defaults.at[i];
        if (entry->type == JOB_DEF_CPU_PER_GPU)
            partition->default_cpus_per_gpu = (int64_t)entry->value;
        if (entry->type == JOB_DEF_MEM_PER_GPU)
            partition->default_mem_per_gpu = (int64_t)entry->value;
    }
}

static struct gpustat_partition convert_partition(struct gpustat_conversion *conversion,
                                                  const partition_info_t *record)
{
    const slurm_conf_t *conf = conversion->replies->conf;
    struct gpustat_partition partition = {
        .name = record->name ? record->name : "",
        .allow_groups = record->allow_groups,
        .allow_accounts = record->allow_accounts,
        .deny_accounts = record->deny_accounts,
        .allow_qos = record->allow_qos,
        .deny_qos = record->deny_qos,
        .qos = record->qos_char,
        .nodes = gpustat_convert_node_ranges(conversion, record->node_inx),
        .flags = partition_flags(conf, record),
        .jobs_per_core = record->max_share & ~SHARED_FORCE,
        .priority_tier = record->priority_tier,
        .tres = record->tres_fmt_str,
        .billing_weights = record->billing_weights_str,
        .no_default_time = record->default_time == NO_VAL,
        .preemption = gpustat_preemption_of(
            record->preempt_mode == NO_VAL16 ? conf->preempt_mode : record->preempt_mode),
        .grace_seconds = record->grace_time < NO_VAL ? record->grace_time : 0,
    };

    convert_limits(conf, record, &partition);
    convert_memory(record->def_mem_per_cpu, conf->def_mem_per_cpu, &partition.default_mem_per_node,
                   &partition.default_mem_per_cpu);
    convert_memory(record->max_mem_per_cpu, conf->max_mem_per_cpu, &partition.max_mem_per_node,
                   &partition.max_mem_per_cpu);

    /* The partition's own come second, and so prevail. */
    convert_gpu_defaults(conversion, conf->job_defaults_list, &partition);
    convert_gpu_defaults(conversion, record->job_defaults_list, &partition);
    return partition;
}

void gpustat_convert_partitions(struct gpustat_conversion *conversion)
{
    const partition_info_msg_t *reply = conversion->replies->partitions;
    struct gpustat_cluster *cluster = conversion->cluster;
    struct gpustat_pool *pool = conversion->pool;

    cluster->partitions = gpustat_alloc(pool, reply->record_count, sizeof *cluster->partitions);

    for (size_t i = 0; i < reply->record_count; i++)
        cluster->partitions[i] = convert_partition(conversion, &reply->partition_array[i]);
    cluster->partition_count = reply->record_count;
}
