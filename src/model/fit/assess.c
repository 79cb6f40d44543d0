/* What the records say of one choice: which of its nodes are large enough, and which have room. */
#include "fit.h"

#include "defaults.h"
#include "why_not.h"

/* Whether the job would fit on the node if that were empty. Notes the largest sizes on the way, for
 * the reason in case no node will do. */
static bool is_large_enough(const struct gpustat_choice *choice, const struct gpustat_node *node,
                            int64_t gpus, const struct gpustat_need *need,
                            struct gpustat_findings *found)
{
    found->most_gpus = gpustat_max(found->most_gpus, gpus);
    if (gpus < choice->survey->query->request.gpus)
        return false;

    int64_t cpus = gpustat_min(node->cpus, choice->partition->max_cpus_per_node);
    found->most_cpus = gpustat_max(found->most_cpus, cpus);
    found->need = *need;
    if (cpus < need->cpus)
        return false;

    found->most_mem_mib = gpustat_max(found->most_mem_mib, node->mem_mib);
    return node->mem_mib >= need->mem_mib;
}

static void keep_if_closest(struct gpustat_findings *found, const struct gpustat_gpu_node *node,
                            const struct gpustat_verdict *verdict)
{
    if (found->closest && found->closest_verdict.standing <= verdict->standing)
        return;

    found->closest = node;
    found->closest_verdict = *verdict;
}

/* `position` is that of the choice's type among the node's. */
static void assess_node(struct gpustat_pool *pool, struct gpustat_choice *choice,
                        const struct gpustat_gpu_node *node, size_t position,
                        struct gpustat_findings *found)
{
    struct gpustat_share share = gpustat_share_on(choice, node);
    struct gpustat_need need = gpustat_need_of(choice, &share);
    if (!is_large_enough(choice, node->node, node->stocks[position].total, &need, found))
        return;
    found->large_enough++;

    struct gpustat_verdict verdict = gpustat_judge(choice->survey, node, choice->partition, need);
    struct gpustat_counts counts;
    gpustat_count(choice->survey, node, position, &verdict, &counts);

    int64_t wanted = choice->survey->query->request.gpus;
    share.has_room = counts.available >= wanted;
    if (choice->shares)
        choice->shares[choice->share_count++] = share;

    int64_t idle = counts.total - counts.used;
    if (share.has_room)
        gpustat_list_add(pool, &choice->nodes, node->node->name);
    else if (idle >= wanted)
        keep_if_closest(found, node, &verdict);
}

static struct gpustat_findings assess_nodes(struct gpustat_pool *pool,
                                            struct gpustat_choice *choice)
{
    const struct gpustat_ids *candidates = &choice->candidates;
    struct gpustat_findings found = {0};

    choice->shares = gpustat_alloc(pool, candidates->count, sizeof *choice->shares);

    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[n]];
        const struct gpustat_stock *stock = gpustat_stock_for(choice, node);
        if (stock)
            assess_node(pool, choice, node, (size_t)(stock - node->stocks), &found);
    }

    gpustat_list_sort(&choice->nodes);
    return found;
}

void gpustat_assess_choice(struct gpustat_pool *pool, struct gpustat_choice *choice)
{
    const struct gpustat_request *request = &choice->survey->query->request;

    /* A choice is assessed again once its limits are known. */
    choice->nodes.count = 0;
    choice->share_count = 0;
    choice->why_not = NULL;

    const char *refusal = gpustat_why_partition_refuses(pool, choice);
    if (refusal) {
        gpustat_rule_out(choice, GPUSTAT_NEVER, refusal);
        return;
    }

    struct gpustat_findings found = assess_nodes(pool, choice);
    const struct gpustat_reservation *reservation = choice->reservation;
    if (reservation && found.large_enough >= request->nodes &&
        reservation->start > choice->survey->time)
        gpustat_rule_out(choice, GPUSTAT_LATER, "the reservation has not begun");
    else if (reservation && found.most_gpus == 0)
        gpustat_rule_out(choice, GPUSTAT_NEVER, "the reservation has none of these nodes");
    else if ((int64_t)choice->nodes.count >= request->nodes)
        choice->prospect = GPUSTAT_NOW;
    else if (found.large_enough >= request->nodes)
        gpustat_rule_out(choice, GPUSTAT_LATER, gpustat_why_no_room(pool, choice, &found));
    else
        gpustat_rule_out(choice, GPUSTAT_NEVER, gpustat_why_too_small(pool, request, &found));
}

void gpustat_rule_out(struct gpustat_choice *choice, enum gpustat_prospect prospect,
                      const char *why)
{
    choice->prospect = prospect;
    choice->why_not = why;
    choice->nodes.count = 0;
}

static bool is_victim(const struct gpustat_answer *answer, const struct gpustat_job *job)
{
    for (size_t i = 0; i < answer->victims.count; i++)
        if (answer->victims.at[i] == job->id)
            return true;
    return false;
}

/* Whether the estimated start may be waiting for this job to end, or for a reservation on one of
 * its nodes. */
static bool may_delay_start(const struct gpustat_survey *survey,
                            const struct gpustat_answer *answer, const struct gpustat_job *job)
{
    bool ends_before_start = job->end_time && job->end_time <= answer->start;
    bool is_awaited = ends_before_start && !is_victim(answer, job);

    for (size_t i = 0; i < job->nodes.count; i++) {
        const struct gpustat_gpu_node *node = survey->by_id[job->nodes.at[i]];
        if (!node)
            continue;

        if ((is_awaited || node->bookings) && gpustat_list_has(&answer->nodes, node->node->name))
            return true;
    }
    return false;
}

bool gpustat_only_preempts(const struct gpustat_choice *choice, const struct gpustat_answer *answer)
{
    const struct gpustat_cluster *cluster = choice->survey->cluster;
    if (answer->victims.count == 0)
        return false;

    for (size_t j = 0; j < cluster->job_count; j++)
        if (may_delay_start(choice->survey, answer, &cluster->jobs[j]))
            return false;
    return true;
}
