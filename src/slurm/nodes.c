/* Nodes: from Slurm's records to the model's. */
#include "cluster/gres.h"
#include "session.h"
#include "util/hostlist.h"
#include "util/map.h"

/* In a conversion's `ids`. */
#define NAMELESS (-1)
#define LEFT_OUT (-2)

static const struct gpustat_flag_pair state_flags[] = {
    {NODE_STATE_DRAIN, GPUSTAT_NODE_DRAIN},
    {NODE_STATE_FAIL, GPUSTAT_NODE_FAILING},
    {NODE_STATE_NO_RESPOND, GPUSTAT_NODE_NOT_RESPONDING},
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

/* Slurm gives work only to nodes in the first three states. */
static int64_t flags_of_base_state(const node_info_t *node)
{
    switch (node->node_state & NODE_STATE_BASE) {
    case NODE_STATE_IDLE:
    case NODE_STATE_ALLOCATED:
    case NODE_STATE_MIXED:
        return 0;
    case NODE_STATE_UNKNOWN:
        return GPUSTAT_NODE_UNREGISTERED;
    default:
        return GPUSTAT_NODE_DOWN;
    }
}

static int64_t node_flags(const node_info_t *node)
{
    int64_t flags = gpustat_translate_flags(node->node_state & NODE_STATE_FLAGS, state_flags,
                                            GPUSTAT_COUNT(state_flags));
    flags |= flags_of_base_state(node);

    /* A node that is booting for a job reads as silent, yet takes more jobs. */
    if (flags & GPUSTAT_NODE_POWERING_UP)
        flags &= ~(int64_t)GPUSTAT_NODE_NOT_RESPONDING;

    bool has_mcs_label = node->mcs_label && *node->mcs_label;
    if (node->owner != NO_VAL || has_mcs_label)
        flags |= GPUSTAT_NODE_OWNED;
    return flags;
}

static int64_t cpus_per_core(const node_info_t *node)
{
    /* Where CPUs= counts cores, a core is one CPU whatever its threads. */
    if (node->cpus <= node->sockets * node->cores)
        return 1;
    return gpustat_max(node->threads, 1);
}

static struct gpustat_node convert_node(const struct gpustat_slurm_api *api,
                                        const node_info_t *node)
{
    uint16_t cpus_used = 0;
    uint64_t mem_used = 0;
    gpustat_node_allocation(api, node, &cpus_used, &mem_used);

    /* Jobs cannot have the CPUs and the memory that are set aside for the system. */
    int64_t cpus = node->cpus_efctv;
    int64_t mem_mib = (int64_t)(node->real_memory - node->mem_spec_limit);

    return (struct gpustat_node){
        .name = node->name,
        .arch = node->arch,
        .features = node->features,
        .reason = node->reason,
        .reason_time = node->reason ? node->reason_time : 0,
        .gres = node->gres,
        .gres_used = node->gres_used,
        .flags = node_flags(node),
        .cpus = cpus,
        .cpus_used = cpus_used,
        .weight = node->weight,
        .cpus_per_core = cpus_per_core(node),
        .sockets = node->sockets,
        .threads = node->threads,
        .tmp_disk_mib = node->tmp_disk,
        .mem_mib = gpustat_max(0, mem_mib),
        .mem_used_mib = (int64_t)mem_used,
    };
}

static bool has_no_consume_gpus(const char *gres)
{
    struct gpustat_span rest = gpustat_span_of(gres);
    struct gpustat_gres entry;

    while (gpustat_gres_next(&rest, &entry) > 0)
        if (entry.no_consume)
            return true;
    return false;
}

static void restore_no_consume(struct gpustat_conversion *conversion)
{
    struct gpustat_cluster *cluster = conversion->cluster;
    struct gpustat_conf_node **lines = NULL;
    int count =
        conversion->replies->remote ? 0 : gpustat_conf_nodes(&conversion->slurm->api, &lines);

    for (int i = 0; i < count; i++) {
        if (!has_no_consume_gpus(lines[i]->gres))
            continue;

        struct gpustat_list names = {0};
        struct gpustat_error ignored = {0};
        gpustat_hostlist_expand(conversion->pool, gpustat_span_of(lines[i]->nodenames), &names,
                                &ignored);
        gpustat_error_clear(&ignored);

        struct gpustat_map named = gpustat_set_of(conversion->pool, &names);
        for (size_t n = 0; n < cluster->node_count; n++)
            if (gpustat_set_has(&named, cluster->nodes[n].name))
                cluster->nodes[n].gres = lines[i]->gres;
    }
}

void gpustat_convert_nodes(struct gpustat_conversion *conversion)
{
    const node_info_msg_t *reply = conversion->replies->nodes;
    struct gpustat_cluster *cluster = conversion->cluster;
    struct gpustat_pool *pool = conversion->pool;

    cluster->nodes = gpustat_alloc(pool, reply->record_count, sizeof *cluster->nodes);
    conversion->ids = gpustat_alloc(pool, reply->record_count, sizeof *conversion->ids);

    for (size_t i = 0; i < reply->record_count; i++) {
        const node_info_t *node = &reply->node_array[i];

        /* Slurm blanks the nodes that it hides, and keeps their places in the array. */
        if (!node->name || !*node->name) {
            conversion->ids[i] = NAMELESS;
        } else if ((node->node_state & NODE_STATE_BASE) == NODE_STATE_FUTURE) {
            conversion->ids[i] = LEFT_OUT;
        } else {
            conversion->ids[i] = (int32_t)cluster->node_count;
            cluster->nodes[cluster->node_count++] = convert_node(&conversion->slurm->api, node);
        }
    }
    restore_no_consume(conversion);
}

struct gpustat_ids gpustat_convert_node_ranges(struct gpustat_conversion *conversion,
                                               const int32_t *node_inx)
{
    struct gpustat_ids ids = {0};
    struct gpustat_node_walk walk = gpustat_walk_nodes(conversion->replies, node_inx);

    while (gpustat_next_node(&walk)) {
        int32_t *id = &conversion->ids[walk.at];
        if (*id >= 0) {
            gpustat_ids_add(conversion->pool, &ids, (size_t)*id);
        } else if (*id == NAMELESS) {
            conversion->cluster->nameless_nodes++;
            *id = LEFT_OUT;
        }
    }
    return ids;
}
