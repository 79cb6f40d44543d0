/* What the records say of one choice. */
#include "gpustat/fit.h"

#include <inttypes.h>

/* Slurm plans a job without a time limit for a year. */
#define LONGEST_PLAN ((int64_t)365 * 86400)

static const char *with_duration(struct gpustat_pool *pool, const char *words, int64_t seconds)
{
    struct gpustat_buffer text = {0};
    gpustat_put(&text, words);
    gpustat_put_duration(&text, seconds);
    return gpustat_buffer_keep(&text, pool);
}

static const char *size_text(struct gpustat_pool *pool, int64_t mib)
{
    struct gpustat_buffer text = {0};
    gpustat_put_size(&text, mib);
    return gpustat_buffer_keep(&text, pool);
}

/* The end of a reason, where the job needs more memory than it asks for. */
static const char *with_defaults(struct gpustat_pool *pool, const struct gpustat_request *request,
                                 int64_t mib)
{
    if (request->all_memory || mib == request->mem_mib)
        return "";
    return gpustat_print(pool,
                         request->mem_mib ? ", and DefMemPerGPU makes the job need %s"
                                          : ", and without --mem a job takes %s",
                         size_text(pool, mib));
}

static const char *why_partition_refuses(struct gpustat_pool *pool,
                                         const struct gpustat_choice *choice)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    const struct gpustat_partition *p = choice->partition;
    if (p->flags & GPUSTAT_PARTITION_NO_SUBMIT)
        return "the partition accepts no jobs";
    if ((p->flags & GPUSTAT_PARTITION_ROOT_ONLY) && request->uid != 0)
        return "no access: the partition is for root only";
    if (p->flags & GPUSTAT_PARTITION_NEEDS_RESERVATION)
        return "no access: the partition needs a reservation";
    if (request->uid != 0 && !gpustat_is_admitted(&request->groups, p->allow_groups, NULL))
        return gpustat_print(pool, "no access: the partition is for group %s", p->allow_groups);
    if (choice->seconds > p->max_seconds && !(choice->lifted & GPUSTAT_LIFTS_TIME))
        return with_duration(pool, "the partition's time limit is ", p->max_seconds);
    if ((request->nodes > p->max_nodes && !(choice->lifted & GPUSTAT_LIFTS_MAX_NODES)) ||
        (request->nodes < p->min_nodes && !(choice->lifted & GPUSTAT_LIFTS_MIN_NODES)))
        return gpustat_print(pool, "the partition's jobs have at %s %" PRId64 " nodes",
                             request->nodes < p->min_nodes ? "least" : "most",
                             request->nodes < p->min_nodes ? p->min_nodes : p->max_nodes);
    if (p->max_mem_per_node > 0 && gpustat_memory_asked(choice) > p->max_mem_per_node)
        return gpustat_print(pool, "the partition allows %s of memory per node%s",
                             size_text(pool, p->max_mem_per_node),
                             with_defaults(pool, request, gpustat_memory_asked(choice)));
    return NULL;
}

enum {
    OWN_JOB = 1,
    OTHER_JOB = 2
};

const unsigned char *gpustat_find_tenants(struct gpustat_pool *pool,
                                          const struct gpustat_survey *survey)
{
    const struct gpustat_cluster *cluster = survey->cluster;
    unsigned char *tenants = gpustat_alloc(pool, cluster->node_count, 1);
    for (size_t j = 0; tenants && j < cluster->job_count; j++)
        for (size_t i = 0; i < cluster->jobs[j].nodes.count; i++)
            if (cluster->jobs[j].uid == survey->query->request.uid)
                tenants[cluster->jobs[j].nodes.at[i]] |= OWN_JOB;
            else
                tenants[cluster->jobs[j].nodes.at[i]] |= OTHER_JOB;
    return tenants;
}

/* What was found on the choice's nodes. */
struct findings {
    int64_t large_enough, most_gpus, most_cpus, most_mem;
    struct gpustat_need need; /* on a node that has the GPUs */
    /* The node that comes closest: its GPUs are idle, and something else is in the way. */
    const struct gpustat_gpu_node *near;
    struct gpustat_verdict near_verdict;
};

static struct gpustat_need need_of(const struct gpustat_choice *choice,
                                   const struct gpustat_node *node,
                                   const struct gpustat_share *share)
{
    const struct gpustat_cluster *cluster = choice->survey->cluster;
    return (struct gpustat_need){
        .cpus = share->cpus,
        .mem_mib = share->mem_needed_mib,
        .seconds = gpustat_min(gpustat_max(choice->seconds, 0), LONGEST_PLAN),
        .as_root = choice->survey->query->request.uid == 0,
        .own_node = choice->tenants[node - cluster->nodes] == OWN_JOB &&
                    ((node->flags & GPUSTAT_NODE_OWNED) ||
                     !gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS)),
    };
}

static void look_at(struct gpustat_pool *pool, struct gpustat_choice *choice,
                    const struct gpustat_gpu_node *node, size_t position, struct findings *found)
{
    int64_t gpus = choice->survey->query->request.gpus, total = node->stocks[position].total;
    int64_t cpus = gpustat_min(node->node->cpus, choice->partition->max_cpus_per_node);
    int64_t mem = node->node->mem_mib;
    struct gpustat_share share = gpustat_share_on(choice, node);
    struct gpustat_need need = need_of(choice, node->node, &share);
    found->most_gpus = gpustat_max(found->most_gpus, total);
    if (total < gpus)
        return;
    found->most_cpus = gpustat_max(found->most_cpus, cpus);
    found->need = need;
    if (cpus < need.cpus)
        return;
    found->most_mem = gpustat_max(found->most_mem, mem);
    if (mem < need.mem_mib)
        return;
    found->large_enough++;
    struct gpustat_verdict verdict = gpustat_judge(choice->survey, node, choice->partition, need);
    struct gpustat_counts counts;
    gpustat_count(choice->survey, node, position, &verdict, &counts);
    share.has_room = counts.available >= gpus;
    if (!choice->without_shares && GPUSTAT_APPEND(pool, choice->shares, choice->share_count))
        choice->shares[choice->share_count - 1] = share;
    if (share.has_room) {
        gpustat_list_add(pool, &choice->nodes, node->node->name);
    } else if (counts.total - counts.used >= gpus &&
               (!found->near || verdict.standing < found->near_verdict.standing)) {
        found->near = node;
        found->near_verdict = verdict;
    }
}

static const char *why_too_small(struct gpustat_pool *pool, const struct gpustat_request *request,
                                 const struct findings *found)
{
    if (found->large_enough)
        return gpustat_print(pool, "only %" PRId64 " of its nodes %s that large",
                             found->large_enough, found->large_enough == 1 ? "is" : "are");
    if (found->most_gpus < request->gpus)
        return gpustat_print(pool, "no node is that large: at most %" PRId64 " of these GPUs",
                             found->most_gpus);
    if (!found->most_mem)
        return gpustat_print(
            pool, "no node is that large: at most %" PRId64 " CPUs%s", found->most_cpus,
            request->cpus > found->most_cpus
                ? ""
                : gpustat_print(pool, ", and the partition's rules make it %" PRId64,
                                found->need.cpus));
    return gpustat_print(pool, "no node is that large: at most %s of memory%s",
                         size_text(pool, found->most_mem),
                         with_defaults(pool, request, found->need.mem_mib));
}

static const char *why_no_room(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                               const struct findings *found)
{
    const struct gpustat_request *request = &choice->survey->query->request;
    if (choice->nodes.count)
        return gpustat_print(pool, "room on only %zu of %" PRId64 " nodes", choice->nodes.count,
                             request->nodes);
    if (!found->near)
        return "the GPUs are in use";
    const struct gpustat_verdict *verdict = &found->near_verdict;
    const char *why = gpustat_explain(pool, choice->survey, found->near, verdict);
    return gpustat_print(pool, "%s: %s%s", found->near->node->name, why ? why : "no room",
                         verdict->cause == GPUSTAT_CAUSE_MEMORY
                             ? with_defaults(pool, request, verdict->need.mem_mib)
                             : "");
}

void gpustat_assess_choice(struct gpustat_pool *pool, struct gpustat_choice *choice)
{
    const struct gpustat_survey *survey = choice->survey;
    const struct gpustat_request *request = &survey->query->request;
    struct findings found = {0};
    choice->nodes.count = choice->share_count = 0;
    choice->prospect = GPUSTAT_NEVER;
    if ((choice->why_not = why_partition_refuses(pool, choice)))
        return;

    const struct gpustat_ids *candidates = gpustat_candidates(choice);
    for (size_t n = 0; n < candidates->count; n++) {
        const struct gpustat_gpu_node *node = survey->by_id[candidates->at[n]];
        for (size_t i = 0; node && node->selected && !node->unreadable && i < node->stock_count;
             i++)
            if (node->stocks[i].type == choice->type)
                look_at(pool, choice, node, i, &found);
    }
    gpustat_list_sort(&choice->nodes);
    if ((int64_t)choice->nodes.count >= request->nodes) {
        choice->prospect = GPUSTAT_NOW;
        return;
    }
    if (found.large_enough >= request->nodes)
        gpustat_rule_out(choice, GPUSTAT_LATER, why_no_room(pool, choice, &found));
    else
        gpustat_rule_out(choice, GPUSTAT_NEVER, why_too_small(pool, request, &found));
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

bool gpustat_only_preempts(const struct gpustat_choice *choice, const struct gpustat_answer *answer)
{
    const struct gpustat_survey *survey = choice->survey;
    const struct gpustat_cluster *cluster = survey->cluster;
    for (size_t j = 0; answer->victims.count && j < cluster->job_count; j++) {
        const struct gpustat_job *job = &cluster->jobs[j];
        bool awaited = job->end_time && job->end_time <= answer->start && !is_victim(answer, job);
        for (size_t i = 0; i < job->nodes.count; i++) {
            const struct gpustat_gpu_node *node = survey->by_id[job->nodes.at[i]];
            if (node && (awaited || node->bookings) &&
                gpustat_list_has(&answer->nodes, node->node->name))
                return false;
        }
    }
    return answer->victims.count > 0;
}
