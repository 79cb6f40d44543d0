/* What the records say of one choice: which of its nodes are large enough, and which have room. */
#include "gpustat/fit.h"

#include "why_not.h"

/* Slurm plans a job without a time limit for a year. */
#define LONGEST_PLAN ((int64_t)365 * 24 * 60 * 60)

/* The bits of a node's entry in `tenants`. */
enum {
    OWN_JOB = 1 << 0,
    OTHER_JOB = 1 << 1,
};

const unsigned char *gpustat_find_tenants(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey)
{
    const struct gpustat_cluster *cluster = survey->cluster;
    unsigned char *jobs_on = gpustat_alloc(pool, cluster->node_count, 1);
    if (!jobs_on)
        return NULL;

    for (size_t j = 0; j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        unsigned char whose = job->uid == survey->query->request.uid ? OWN_JOB : OTHER_JOB;

        for (size_t i = 0; i < job->nodes.count; i++)
            jobs_on[job->nodes.at[i]] |= whose;
    }
    return jobs_on;
}

/* Whether the node has jobs, and all are the asking user's. */
static bool is_own_node(const struct gpustat_choice *choice, const struct gpustat_node *node)
{
    const struct gpustat_cluster *cluster = choice->survey->cluster;
    if (choice->tenants[node - cluster->nodes] != OWN_JOB)
        return false;

    /* PrivateData may hide other people's jobs, but there are none on a node kept for one user. */
    return (node->flags & GPUSTAT_NODE_OWNED) || !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS);
}

static struct gpustat_need need_of(const struct gpustat_choice *choice,
                                   const struct gpustat_share *share)
{
    return (struct gpustat_need){
        .cpus = share->cpus,
        .mem_mib = share->mem_needed_mib,
        .seconds = gpustat_min(gpustat_max(choice->seconds, 0), LONGEST_PLAN),
        .as_root = choice->survey->query->request.uid == 0,
        .own_node = is_own_node(choice, share->node->node),
    };
}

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

static void keep_share(struct gpustat_pool *pool, struct gpustat_choice *choice,
                       const struct gpustat_share *share)
{
    if (choice->without_shares)
        return;

    struct gpustat_share *added = GPUSTAT_APPEND(pool, choice->shares, choice->share_count);
    if (added)
        *added = *share;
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
    struct gpustat_need need = need_of(choice, &share);
    if (!is_large_enough(choice, node->node, node->stocks[position].total, &need, found))
        return;
    found->large_enough++;

    struct gpustat_verdict verdict = gpustat_judge(choice->survey, node, choice->partition, need);
    struct gpustat_counts counts;
    gpustat_count(choice->survey, node, position, &verdict, &counts);

    int64_t wanted = choice->survey->query->request.gpus;
    share.has_room = counts.available >= wanted;
    keep_share(pool, choice, &share);

    int64_t idle = counts.total - counts.used;
    if (share.has_room)
        gpustat_list_add(pool, &choice->nodes, node->node->name);
    else if (idle >= wanted)
        keep_if_closest(found, node, &verdict);
}

static struct gpustat_findings assess_nodes(struct gpustat_pool *pool,
                                            struct gpustat_choice *choice)
{
    const struct gpustat_ids *candidates = gpustat_candidates(choice);
    struct gpustat_findings found = {0};

    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[n]];
        if (!node || !node->selected || node->unreadable)
            continue;

        for (size_t i = 0; i < node->stock_count; i++)
            if (node->stocks[i].type == choice->type)
                assess_node(pool, choice, node, i, &found);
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
    if ((int64_t)choice->nodes.count >= request->nodes)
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
