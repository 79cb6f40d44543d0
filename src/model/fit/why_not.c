/* The reasons that the records give against a choice, in words. */
#include "why_not.h"

#include "base/words.h"

#include <inttypes.h>

/* The end of a reason, where the job needs more memory than it asks for. Empty otherwise. */
static const char *note_on_defaults(struct gpustat_pool *pool,
                                    const struct gpustat_request *request, int64_t needed_mib)
{
    if (request->all_memory || request->mem_per_cpu_mib || request->mem_per_gpu_mib ||
        needed_mib == request->mem_mib)
        return "";

    const char *size = gpustat_size_text(pool, needed_mib);
    if (request->mem_mib)
        return gpustat_print(pool, ", and DefMemPerGPU makes the job need %s", size);
    return gpustat_print(pool, ", and without --mem a job takes %s", size);
}

static const char *why_no_access(struct gpustat_pool *pool, const struct gpustat_request *request,
                                 const struct gpustat_partition *partition)
{
    bool is_root = request->uid == 0;

    /* One that is only DOWN still queues jobs, so that is a matter of waiting. */
    if (partition->flags & GPUSTAT_PARTITION_NO_SUBMIT)
        return "the partition accepts no jobs";

    if ((partition->flags & GPUSTAT_PARTITION_ROOT_ONLY) && !is_root)
        return "no access: the partition is for root only";
    if ((partition->flags & GPUSTAT_PARTITION_NEEDS_RESERVATION) && !request->reservation)
        return "no access: the partition needs a reservation";

    /* AllowGroups does not bind root. */
    const char *groups = partition->allow_groups;
    if (!is_root && !gpustat_is_admitted(&request->groups, groups, NULL))
        return gpustat_print(pool, "no access: the partition is for group %s", groups);

    return NULL;
}

static const char *why_too_long(struct gpustat_pool *pool, const struct gpustat_choice *choice)
{
    int64_t most = choice->partition->max_seconds;
    if (choice->seconds <= most || (choice->lifted & GPUSTAT_LIFTS_TIME))
        return NULL;

    return gpustat_print(pool, "the partition's time limit is %s",
                         gpustat_duration_text(pool, most));
}

static const char *why_wrong_node_count(struct gpustat_pool *pool,
                                        const struct gpustat_choice *choice)
{
    int64_t nodes = choice->survey->query->request.nodes;
    int64_t least = choice->partition->min_nodes;
    int64_t most = choice->partition->max_nodes;

    bool too_few = nodes < least && !(choice->lifted & GPUSTAT_LIFTS_MIN_NODES);
    bool too_many = nodes > most && !(choice->lifted & GPUSTAT_LIFTS_MAX_NODES);
    if (!too_few && !too_many)
        return NULL;

    if (nodes < least)
        return gpustat_print(pool, "the partition's jobs have at least %" PRId64 " nodes", least);
    return gpustat_print(pool, "the partition's jobs have at most %" PRId64 " nodes", most);
}

static const char *why_too_much_memory(struct gpustat_pool *pool,
                                       const struct gpustat_choice *choice)
{
    int64_t most = choice->partition->max_mem_per_node;
    if (most <= 0)
        return NULL;

    int64_t asked = gpustat_memory_asked(choice);
    if (asked <= most)
        return NULL;

    const char *note = note_on_defaults(pool, &choice->survey->query->request, asked);
    return gpustat_print(pool, "the partition allows %s of memory per node%s",
                         gpustat_size_text(pool, most), note);
}

const char *gpustat_why_partition_refuses(struct gpustat_pool *pool,
                                          const struct gpustat_choice *choice)
{
    const char *why = why_no_access(pool, &choice->survey->query->request, choice->partition);

    if (!why && choice->survey->query->request.reservation && !choice->reservation)
        why = "the reservation is not on this cluster";
    if (!why)
        why = why_too_long(pool, choice);
    if (!why)
        why = why_wrong_node_count(pool, choice);
    if (!why)
        why = why_too_much_memory(pool, choice);
    return why;
}

static const char *why_too_few_cpus(struct gpustat_pool *pool,
                                    const struct gpustat_request *request,
                                    const struct gpustat_findings *found)
{
    const char *note = "";
    if (request->cpus <= found->most_cpus)
        note =
            gpustat_print(pool, ", and the partition's rules make it %" PRId64, found->need.cpus);

    return gpustat_print(pool, "no node is that large: at most %" PRId64 " CPUs%s",
                         found->most_cpus, note);
}

const char *gpustat_why_too_small(struct gpustat_pool *pool, const struct gpustat_request *request,
                                  const struct gpustat_findings *found)
{
    if (found->large_enough == 1)
        return "only 1 of its nodes is that large";
    if (found->large_enough)
        return gpustat_print(pool, "only %" PRId64 " of its nodes are that large",
                             found->large_enough);

    if (found->most_gpus < request->gpus)
        return gpustat_print(pool, "no node is that large: at most %" PRId64 " of these GPUs",
                             found->most_gpus);

    /* No node got as far as having its memory looked at. */
    if (found->most_mem_mib == 0)
        return why_too_few_cpus(pool, request, found);

    const char *note = note_on_defaults(pool, request, found->need.mem_mib);
    return gpustat_print(pool, "no node is that large: at most %s of memory%s",
                         gpustat_size_text(pool, found->most_mem_mib), note);
}

const char *gpustat_why_no_room(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                                const struct gpustat_findings *found)
{
    const struct gpustat_request *request = &choice->survey->query->request;

    if (choice->nodes.count)
        return gpustat_print(pool, "room on only %zu of %" PRId64 " nodes", choice->nodes.count,
                             request->nodes);
    if (!found->closest)
        return "the GPUs are in use";

    const struct gpustat_verdict *verdict = &found->closest_verdict;
    const char *why = gpustat_explain(pool, choice->survey, found->closest, verdict);
    if (!why)
        why = "no room";

    const char *note = "";
    if (verdict->cause == GPUSTAT_CAUSE_MEMORY)
        note = note_on_defaults(pool, request, verdict->need.mem_mib);

    return gpustat_print(pool, "%s: %s%s", found->closest->node->name, why, note);
}
