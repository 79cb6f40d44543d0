/* Verdicts in words. */
#include "count.h"

#include <inttypes.h>
#include <string.h>

#define NOT_UNDERSTOOD "in a state that this release does not know"

/* Most of the words for a node's state read well in a sentence as they are. */
static const char *in_plain_words(const char *state)
{
    static const struct {
        const char *state;
        const char *phrase;
    } phrases[] = {
        {"unknown", "not registered yet"},   {"not_responding", "not responding"},
        {"maint", "in maintenance"},         {"powering_down", "powering down"},
        {"invalid", "invalid registration"}, {"not_understood", NOT_UNDERSTOOD},
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(phrases); i++)
        if (strcmp(state, phrases[i].state) == 0)
            return phrases[i].phrase;
    return state;
}

static const char *explain_node_state(struct gpustat_pool *pool, const struct gpustat_node *node)
{
    const char *state = in_plain_words(gpustat_node_state(node));

    if (node->reason && *node->reason)
        return gpustat_print(pool, "%s: %s", state, node->reason);
    return state;
}

/* NULL without a reservation. */
static const char *explain_reservation(struct gpustat_pool *pool, int64_t now,
                                       const struct gpustat_reservation *reservation)
{
    if (!reservation)
        return NULL;

    const char *kind = "reservation";
    if (reservation->flags & GPUSTAT_RESERVATION_MAINTENANCE)
        kind = "maintenance reservation";

    if (reservation->start > now) {
        const char *start = gpustat_time_text(pool, reservation->start, GPUSTAT_LOCAL);
        return gpustat_print(pool, "%s %s starts %s", kind, reservation->name, start);
    }

    const char *end = gpustat_time_text(pool, reservation->end, GPUSTAT_LOCAL);
    return gpustat_print(pool, "%s %s until %s", kind, reservation->name, end);
}

/* For a partition that is not up. */
static const char *partition_state(const struct gpustat_partition *partition)
{
    if (partition->flags & GPUSTAT_PARTITION_NOT_UNDERSTOOD)
        return NOT_UNDERSTOOD;
    if (!(partition->flags & GPUSTAT_PARTITION_NO_SUBMIT))
        return "down";
    if (partition->flags & GPUSTAT_PARTITION_NO_SCHEDULE)
        return "inactive";
    return "draining";
}

static const char *explain_access(struct gpustat_pool *pool,
                                  const struct gpustat_partition *partition)
{
    if (partition->flags & GPUSTAT_PARTITION_NEEDS_RESERVATION)
        return gpustat_print(pool, "partition %s is for reservations only", partition->name);
    return gpustat_print(pool, "partition %s is for root only", partition->name);
}

static const char *explain_block(const struct gpustat_node *node)
{
    if (node->flags & GPUSTAT_NODE_JOBS_UNSEEN)
        return "its job may hold its topology block";
    return "another job holds its topology block";
}

static const char *explain_neighbours(struct gpustat_pool *pool, const struct gpustat_node *node,
                                      const struct gpustat_partition *partition)
{
    const char *name = partition->name;

    if (partition->flags & GPUSTAT_PARTITION_WHOLE_BLOCKS)
        return gpustat_print(
            pool, "a job may be in its topology block, which partition %s does not share", name);
    if (node->flags & GPUSTAT_NODE_JOBS_UNSEEN)
        return gpustat_print(pool, "its jobs may not share it with jobs of partition %s", name);
    return gpustat_print(pool, "its jobs cannot share it with jobs of partition %s", name);
}

static const char *explain_cpus(struct gpustat_pool *pool, int64_t free_cpus)
{
    if (free_cpus == 0)
        return "no free CPU";
    if (free_cpus == 1)
        return "only 1 free CPU";
    return gpustat_print(pool, "only %" PRId64 " free CPUs", free_cpus);
}

static const char *explain_max_cpus(struct gpustat_pool *pool,
                                    const struct gpustat_partition *partition)
{
    const char *name = partition->name;

    if (partition->flags & GPUSTAT_PARTITION_WHOLE_NODES)
        return gpustat_print(pool, "the whole node is over MaxCPUsPerNode of partition %s", name);
    return gpustat_print(pool, "no free CPU under MaxCPUsPerNode of partition %s", name);
}

static const char *explain_memory(struct gpustat_pool *pool, int64_t free_mib)
{
    if (free_mib == 0)
        return "no free memory";

    struct gpustat_buffer text = {0};
    gpustat_put(&text, "only ");
    gpustat_put_size(&text, free_mib);
    gpustat_put(&text, " of free memory");
    return gpustat_buffer_keep(&text, pool);
}

const char *gpustat_explain(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                            const struct gpustat_gpu_node *node,
                            const struct gpustat_verdict *verdict)
{
    const struct gpustat_partition *partition = verdict->partition;

    switch (verdict->cause) {
    case GPUSTAT_NO_CAUSE: /* a GRES reservation may still keep some of the GPUs */
    case GPUSTAT_CAUSE_RESERVATION:
        return explain_reservation(pool, gpu_nodes->time, verdict->reservation);
    case GPUSTAT_CAUSE_NODE_STATE:
        return explain_node_state(pool, node->node);
    case GPUSTAT_CAUSE_NO_PARTITION:
        return "in no partition";
    case GPUSTAT_CAUSE_PARTITION_STATE:
        return gpustat_print(pool, "partition %s is %s", partition->name,
                             partition_state(partition));
    case GPUSTAT_CAUSE_PARTITION_ACCESS:
        return explain_access(pool, partition);
    case GPUSTAT_CAUSE_HIDDEN_RESERVATION:
        return "in a reservation that PrivateData hides";
    case GPUSTAT_CAUSE_COMPLETING:
        return "a job is completing";
    case GPUSTAT_CAUSE_OWNED:
        return "held exclusively by one user or group";
    case GPUSTAT_CAUSE_BLOCKED:
        return explain_block(node->node);
    case GPUSTAT_CAUSE_WHOLE_NODES:
        if (verdict->need.whole_node)
            return "in use, and the job wants it to itself";
        return gpustat_print(pool, "in use, and partition %s does not share nodes",
                             partition->name);
    case GPUSTAT_CAUSE_NEIGHBOURS:
        return explain_neighbours(pool, node->node, partition);
    case GPUSTAT_CAUSE_CPUS:
        return explain_cpus(pool, verdict->cpus_free);
    case GPUSTAT_CAUSE_MAX_CPUS:
        return explain_max_cpus(pool, partition);
    case GPUSTAT_CAUSE_MEMORY:
        return explain_memory(pool, verdict->mem_free_mib);
    case GPUSTAT_CAUSE_NO_CONSUME:
        return "its jobs may be using its no_consume GPUs";
    }
    return NULL;
}
