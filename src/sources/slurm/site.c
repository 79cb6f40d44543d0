/* Nodes, partitions, reservations and settings: from Slurm's records to the model's. */
#include "session.h"

#include "gpustat/hostlist.h"

#include <string.h>
#include <unistd.h>

/* In a conversion's `ids`. */
#define NAMELESS (-1)
#define LEFT_OUT (-2)

struct flag_pair {
    uint64_t slurm;
    int64_t ours;
};

static int64_t translate(uint64_t flags, const struct flag_pair *pairs, size_t count)
{
    int64_t ours = 0;
    for (size_t i = 0; flags && i < count; i++)
        if (flags & pairs[i].slurm)
            ours |= pairs[i].ours;
    return ours;
}

static int64_t node_flags(const node_info_t *node)
{
    static const struct flag_pair pairs[] = {
        {NODE_STATE_DRAIN, GPUSTAT_NODE_DRAIN},
        {NODE_STATE_FAIL, GPUSTAT_NODE_FAILING},
        {NODE_STATE_NO_RESPOND, GPUSTAT_NODE_SILENT},
        {NODE_STATE_INVALID_REG, GPUSTAT_NODE_INVALID},
        {NODE_STATE_MAINT, GPUSTAT_NODE_MAINTENANCE},
        {NODE_STATE_POWER_DOWN | NODE_STATE_POWERING_DOWN, GPUSTAT_NODE_POWERING_DOWN},
        {NODE_STATE_REBOOT_ISSUED, GPUSTAT_NODE_REBOOTING},
        {NODE_STATE_EXTERNAL, GPUSTAT_NODE_EXTERNAL},
        {NODE_STATE_RES, GPUSTAT_NODE_RESERVED},
        {NODE_STATE_COMPLETING, GPUSTAT_NODE_COMPLETING},
        {NODE_STATE_BLOCKED, GPUSTAT_NODE_BLOCKED},
        {NODE_STATE_PLANNED, GPUSTAT_NODE_PLANNED},
        {NODE_STATE_POWERED_DOWN, GPUSTAT_NODE_POWERED_DOWN},
        {NODE_STATE_POWERING_UP, GPUSTAT_NODE_POWERING_UP},
    };
    int64_t flags = translate(node->node_state & NODE_STATE_FLAGS, pairs, GPUSTAT_COUNT(pairs));
    uint32_t base = node->node_state & NODE_STATE_BASE;
    if (base == NODE_STATE_UNKNOWN)
        flags |= GPUSTAT_NODE_UNREGISTERED;
    else if (base != NODE_STATE_IDLE && base != NODE_STATE_ALLOCATED && base != NODE_STATE_MIXED)
        flags |= GPUSTAT_NODE_DOWN;
    /* A node that is booting for a job reads as silent, yet takes more jobs. */
    if (flags & GPUSTAT_NODE_POWERING_UP)
        flags &= ~(int64_t)GPUSTAT_NODE_SILENT;
    if (node->owner != NO_VAL || (node->mcs_label && *node->mcs_label))
        flags |= GPUSTAT_NODE_OWNED;
    return flags;
}

static struct gpustat_node convert_node(const struct gpustat_slurm_api *api,
                                        const node_info_t *node)
{
    uint16_t cpus_used = 0;
    uint64_t mem_used = 0;
    gpustat_node_allocation(api, node, &cpus_used, &mem_used);
    /* Where CPUs= counts cores, a core is one CPU whatever its threads. */
    bool counts_threads = node->cpus > node->sockets * node->cores;
    return (struct gpustat_node){
        .name = node->name,
        .arch = node->arch,
        .features = node->features,
        .reason = node->reason,
        .gres = node->gres,
        .gres_used = node->gres_used,
        .flags = node_flags(node),
        .cpus = node->cpus_efctv,
        .cpus_used = cpus_used,
        .cpus_per_core = counts_threads ? gpustat_max(node->threads, 1) : 1,
        .mem_mib = gpustat_max(0, (int64_t)(node->real_memory - node->mem_spec_limit)),
        .mem_used_mib = (int64_t)mem_used,
    };
}

void gpustat_convert_nodes(struct gpustat_conversion *c)
{
    const node_info_msg_t *reply = c->replies->nodes;
    struct gpustat_cluster *cluster = c->cluster;
    cluster->nodes = gpustat_alloc(c->pool, reply->record_count, sizeof *cluster->nodes);
    c->ids = gpustat_alloc(c->pool, reply->record_count, sizeof *c->ids);
    for (size_t i = 0; !c->pool->failed && i < reply->record_count; i++) {
        const node_info_t *node = &reply->node_array[i];
        if (!node->name || !*node->name) {
            c->ids[i] = NAMELESS;
        } else if ((node->node_state & NODE_STATE_BASE) == NODE_STATE_FUTURE) {
            c->ids[i] = LEFT_OUT;
        } else {
            c->ids[i] = (int32_t)cluster->node_count;
            cluster->nodes[cluster->node_count++] = convert_node(&c->slurm->api, node);
        }
    }
}

/* The replies are separate snapshots, so a range may reach past the nodes. */
static struct gpustat_ids convert_ranges(struct gpustat_conversion *c, const int32_t *ranges)
{
    struct gpustat_ids ids = {0};
    struct gpustat_node_walk walk = gpustat_walk_nodes(c->replies, ranges);
    while (gpustat_next_node(&walk)) {
        int32_t *id = &c->ids[walk.at];
        if (*id >= 0)
            gpustat_ids_add(c->pool, &ids, (size_t)*id);
        if (*id == NAMELESS) {
            c->cluster->nameless_nodes++;
            *id = LEFT_OUT;
        }
    }
    return ids;
}

static int64_t limit_of(uint32_t value, int64_t scale)
{
    return value == INFINITE || value == NO_VAL ? GPUSTAT_UNLIMITED : value * scale;
}

static bool is_linear(const slurm_conf_t *conf)
{
    return conf->select_type && strstr(conf->select_type, "linear");
}

static int64_t partition_flags(const slurm_conf_t *conf, const partition_info_t *partition)
{
    static const struct flag_pair pairs[] = {
        {PART_FLAG_DEFAULT, GPUSTAT_PARTITION_DEFAULT},
        {PART_FLAG_HIDDEN, GPUSTAT_PARTITION_HIDDEN},
        {PART_FLAG_ROOT_ONLY, GPUSTAT_PARTITION_ROOT_ONLY},
        {PART_FLAG_REQ_RESV, GPUSTAT_PARTITION_NEEDS_RESERVATION},
        {PART_FLAG_EXCLUSIVE_USER, GPUSTAT_PARTITION_ONE_USER},
        {PART_FLAG_EXCLUSIVE_TOPO, GPUSTAT_PARTITION_WHOLE_BLOCKS},
    };
    int64_t flags = translate(partition->flags, pairs, GPUSTAT_COUNT(pairs));
    unsigned consumable = partition->cr_type ? partition->cr_type : conf->select_type_param;
    if (!(partition->state_up & PARTITION_SUBMIT))
        flags |= GPUSTAT_PARTITION_NO_SUBMIT;
    if (!(partition->state_up & PARTITION_SCHED))
        flags |= GPUSTAT_PARTITION_NO_SCHEDULE;
    if (partition->max_share == 0 || is_linear(conf))
        flags |= GPUSTAT_PARTITION_WHOLE_NODES;
    if (partition->max_share & SHARED_FORCE)
        flags |= GPUSTAT_PARTITION_FORCED_SHARING;
    if (!(consumable & CR_MEMORY))
        flags |= GPUSTAT_PARTITION_MEMORY_FREE;
    if (!(consumable & CR_CPU))
        flags |= GPUSTAT_PARTITION_WHOLE_CORES;
    return flags;
}

/* One field holds a size per CPU or per node, told apart by its top bit. */
static void convert_memory(uint64_t own, uint64_t cluster, int64_t *per_node, int64_t *per_cpu)
{
    uint64_t value = own & ~MEM_PER_CPU ? own : cluster;
    if ((value & ~MEM_PER_CPU) < (uint64_t)GPUSTAT_UNLIMITED)
        *(value & MEM_PER_CPU ? per_cpu : per_node) = (int64_t)(value & ~MEM_PER_CPU);
}

static void convert_gpu_defaults(struct gpustat_conversion *c, void *list,
                                 struct gpustat_partition *partition)
{
    struct gpustat_items defaults = gpustat_items_of(c->slurm, c->pool, list);
    for (size_t i = 0; i < defaults.count; i++) {
        const job_defaults_t *entry = defaults.at[i];
        if (entry->type == JOB_DEF_CPU_PER_GPU)
            partition->default_cpus_per_gpu = (int64_t)entry->value;
        if (entry->type == JOB_DEF_MEM_PER_GPU)
            partition->default_mem_per_gpu = (int64_t)entry->value;
    }
}

static struct gpustat_partition convert_partition(struct gpustat_conversion *c,
                                                  const partition_info_t *record)
{
    const slurm_conf_t *conf = c->replies->conf;
    struct gpustat_partition p = {
        .name = record->name ? record->name : "",
        .allow_groups = record->allow_groups,
        .allow_accounts = record->allow_accounts,
        .deny_accounts = record->deny_accounts,
        .allow_qos = record->allow_qos,
        .deny_qos = record->deny_qos,
        .qos = record->qos_char,
        .nodes = convert_ranges(c, record->node_inx),
        .flags = partition_flags(conf, record),
        .jobs_per_core = record->max_share & ~SHARED_FORCE,
        .priority_tier = record->priority_tier,
        .max_cpus_per_node = limit_of(is_linear(conf) ? INFINITE : record->max_cpus_per_node, 1),
        .min_nodes = record->min_nodes,
        .max_nodes = limit_of(record->max_nodes, 1),
        .default_seconds =
            limit_of(record->default_time == NO_VAL ? record->max_time : record->default_time, 60),
        .max_seconds = limit_of(record->max_time, 60),
    };
    convert_memory(record->def_mem_per_cpu, conf->def_mem_per_cpu, &p.default_mem_per_node,
                   &p.default_mem_per_cpu);
    convert_memory(record->max_mem_per_cpu, conf->max_mem_per_cpu, &p.max_mem_per_node,
                   &p.max_mem_per_cpu);
    convert_gpu_defaults(c, conf->job_defaults_list, &p);
    convert_gpu_defaults(c, record->job_defaults_list, &p);
    return p;
}

static struct gpustat_reservation convert_reservation(struct gpustat_conversion *c,
                                                      const reserve_info_t *record)
{
    static const struct flag_pair pairs[] = {
        {RESERVE_FLAG_MAINT, GPUSTAT_RESERVATION_MAINTENANCE},
        {RESERVE_FLAG_GRES_REQ, GPUSTAT_RESERVATION_GRES},
    };
    struct gpustat_reservation r = {
        .name = record->name ? record->name : "",
        .tres = record->tres_str,
        .nodes = convert_ranges(c, record->node_inx),
        .flags = translate(record->flags, pairs, GPUSTAT_COUNT(pairs)),
        .start = record->start_time,
        .end = record->end_time,
    };
    struct gpustat_map cores = {0};
    for (uint32_t i = 0; i < record->core_spec_cnt; i++)
        if (record->core_spec[i].core_id)
            gpustat_map_put(c->pool, &cores, gpustat_span_of(record->core_spec[i].node_name),
                            record->core_spec[i].core_id);
    for (size_t i = 0; i < r.nodes.count; i++) {
        const struct gpustat_node *node = &c->cluster->nodes[r.nodes.at[i]];
        int64_t kept = gpustat_range_count(
            gpustat_span_of(gpustat_map_get(&cores, gpustat_span_of(node->name))));
        /* 22.05 tells a new reservation's cores only seconds later, but their total at once. */
        if (cores.count == 0 && record->core_cnt < node->cpus / node->cpus_per_core)
            kept = record->core_cnt;
        gpustat_ids_add(c->pool, &r.cores, (size_t)gpustat_max(0, kept));
    }
    return r;
}

void gpustat_convert_site(struct gpustat_conversion *c)
{
    static const struct flag_pair private_data[] = {
        {PRIVATE_DATA_JOBS, GPUSTAT_PRIVATE_JOBS},
        {PRIVATE_DATA_NODES, GPUSTAT_PRIVATE_NODES},
        {PRIVATE_DATA_PARTITIONS, GPUSTAT_PRIVATE_PARTITIONS},
        {PRIVATE_DATA_RESERVATIONS, GPUSTAT_PRIVATE_RESERVATIONS},
    };
    const struct gpustat_replies *r = c->replies;
    struct gpustat_cluster *cluster = c->cluster;
    cluster->name = r->conf->cluster_name ? r->conf->cluster_name : "";
    cluster->controller = gpustat_controller_of(c->pool, r->conf);
    cluster->slurm_version = r->conf->version;
    cluster->flags = translate(r->conf->private_data, private_data, GPUSTAT_COUNT(private_data));
    if (geteuid() == 0 || geteuid() == r->conf->slurm_user_id)
        cluster->flags |= GPUSTAT_READ_BY_ADMIN;
    if (r->conf->topology_plugin && strstr(r->conf->topology_plugin, "block"))
        cluster->flags |= GPUSTAT_HAS_BLOCKS;
    cluster->partitions =
        gpustat_alloc(c->pool, r->partitions->record_count, sizeof *cluster->partitions);
    cluster->reservations =
        gpustat_alloc(c->pool, r->reservations->record_count, sizeof *cluster->reservations);
    for (size_t i = 0; !c->pool->failed && i < r->partitions->record_count; i++)
        cluster->partitions[cluster->partition_count++] =
            convert_partition(c, &r->partitions->partition_array[i]);
    for (size_t i = 0; !c->pool->failed && i < r->reservations->record_count; i++)
        cluster->reservations[cluster->reservation_count++] =
            convert_reservation(c, &r->reservations->reservation_array[i]);
}
