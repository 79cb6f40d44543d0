/* Verdicts in words. */
#include "gpustat/count.h"

#include <inttypes.h>
#include <string.h>

#define NOT_UNDERSTOOD "in a state that this release does not know"

static const char *explain_state(struct gpustat_pool *pool, const struct gpustat_node *node)
{
    static const char *const plain[][2] = {
        {"unknown", "not registered yet"},   {"not_responding", "not responding"},
        {"maint", "in maintenance"},         {"powering_down", "powering down"},
        {"invalid", "invalid registration"}, {"not_understood", NOT_UNDERSTOOD},
    };
    const char *state = gpustat_node_state(node);
    for (size_t i = 0; i < GPUSTAT_COUNT(plain); i++)
        if (strcmp(state, plain[i][0]) == 0)
            state = plain[i][1];
    return node->reason && *node->reason ? gpustat_print(pool, "%s: %s", state, node->reason)
                                         : state;
}

static const char *explain_reservation(struct gpustat_pool *pool, int64_t now,
                                       const struct gpustat_reservation *reservation)
{
    bool future = reservation->start > now;
    return gpustat_print(
        pool, "%sreservation %s %s %s",
        reservation->flags & GPUSTAT_RESERVATION_MAINTENANCE ? "maintenance " : "",
        reservation->name, future ? "starts" : "until",
        gpustat_time_text(pool, future ? reservation->start : reservation->end, GPUSTAT_LOCAL));
}

static const char *partition_state(int64_t flags)
{
    if (flags & GPUSTAT_PARTITION_NOT_UNDERSTOOD)
        return NOT_UNDERSTOOD;
    if (!(flags & GPUSTAT_PARTITION_NO_SUBMIT))
        return "down";
    return flags & GPUSTAT_PARTITION_NO_SCHEDULE ? "inactive" : "draining";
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

const char *gpustat_explain(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                            const struct gpustat_gpu_node *node,
                            const struct gpustat_verdict *verdict)
{
    const struct gpustat_partition *partition = verdict->partition;
    switch (verdict->cause) {
    case GPUSTAT_NO_CAUSE: /* a GRES reservation may still keep some of the GPUs */
    case GPUSTAT_CAUSE_RESERVATION:
        return verdict->reservation ? explain_reservation(pool, survey->time, verdict->reservation)
                                    : NULL;
    case GPUSTAT_CAUSE_NODE_STATE:
        return explain_state(pool, node->node);
    case GPUSTAT_CAUSE_NO_PARTITION:
        return "in no partition";
    case GPUSTAT_CAUSE_PARTITION_STATE:
        return gpustat_print(pool, "partition %s is %s", partition->name,
                             partition_state(partition->flags));
    case GPUSTAT_CAUSE_PARTITION_ACCESS:
        return gpustat_print(pool, "partition %s is for %s only", partition->name,
                             partition->flags & GPUSTAT_PARTITION_NEEDS_RESERVATION ? "reservations"
                                                                                    : "root");
    case GPUSTAT_CAUSE_HIDDEN_RESERVATION:
        return "in a reservation that PrivateData hides";
    case GPUSTAT_CAUSE_COMPLETING:
        return "a job is completing";
    case GPUSTAT_CAUSE_OWNED:
        return "held exclusively by one user or group";
    case GPUSTAT_CAUSE_BLOCKED:
        return node->node->flags & GPUSTAT_NODE_JOBS_UNSEEN
                   ? "its job may hold its topology block"
                   : "another job holds its topology block";
    case GPUSTAT_CAUSE_WHOLE_NODES:
        return gpustat_print(pool, "in use, and partition %s does not share nodes",
                             partition->name);
    case GPUSTAT_CAUSE_NEIGHBOURS:
        if (partition->flags & GPUSTAT_PARTITION_WHOLE_BLOCKS)
            return gpustat_print(
                pool, "a job may be in its topology block, which partition %s does not share",
                partition->name);
        return gpustat_print(pool, "its jobs %s share it with jobs of partition %s",
                             node->node->flags & GPUSTAT_NODE_JOBS_UNSEEN ? "may not" : "cannot",
                             partition->name);
    case GPUSTAT_CAUSE_CPUS:
        return verdict->cpus_free
                   ? gpustat_print(pool, "only %" PRId64 " free CPU%s", verdict->cpus_free,
                                   verdict->cpus_free == 1 ? "" : "s")
                   : "no free CPU";
    case GPUSTAT_CAUSE_CPU_CAP:
        return gpustat_print(pool, "%s MaxCPUsPerNode of partition %s",
                             partition->flags & GPUSTAT_PARTITION_WHOLE_NODES
                                 ? "the whole node is over"
                                 : "no free CPU under",
                             partition->name);
    case GPUSTAT_CAUSE_MEMORY:
        return explain_memory(pool, verdict->mem_free_mib);
    }
    return NULL;
}
