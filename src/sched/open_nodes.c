#include "job_queue.h"
#include "passes.h"
#include "select.h"
#include "util/map.h"

/* With no more, looking again is quicker than remembering. */
#define FEW_NODES 64

static int64_t gpus_to_give(const struct gpustat_sched *sched,
                            const struct gpustat_sched_node *node)
{
    int64_t gpus = gpustat_gpus_on(node);

    for (size_t i = 0; gpus && i < node->use->count; i++)
        if (!gpustat_may_be_preempted(sched, node->use->allocs[i].running))
            gpus -= node->use->allocs[i].gpus;
    return gpus;
}

struct gpustat_open_nodes gpustat_find_open_nodes(const struct gpustat_sched *sched,
                                                  const struct gpustat_pass *pass)
{
    struct gpustat_open_nodes open = {.sched = sched, .pass = pass};

    sched->cache->work += (int64_t)sched->cluster->node_count;
    for (uint32_t id = 0; id < sched->cluster->node_count; id++) {
        int64_t gpus = sched->nodes[id].is_left_out ? 0 : gpus_to_give(sched, &sched->nodes[id]);
        if (gpus > 0 && gpustat_takes_jobs(&sched->cluster->nodes[id]) &&
            GPUSTAT_APPEND(sched->pass_pool, open.at, open.count))
            open.at[open.count - 1] = (struct gpustat_open_node){id, gpus, GPUSTAT_UNLIMITED};
    }
    return open;
}

static void mind_new_plans(struct gpustat_open_nodes *open)
{
    const struct gpustat_plan_test test = {
        .sched = open->sched, .pass = open->pass, .at_step = GPUSTAT_LATEST};

    for (size_t i = 0; open->plans_seen != open->pass->plans.count && i < open->count; i++) {
        const struct gpustat_planned_job *next =
            gpustat_next_plan(&test, open->at[i].id, open->pass->time);
        if (next)
            open->at[i].seconds = next->begin - open->pass->time;
    }
    open->plans_seen = open->pass->plans.count;
}

static bool has_nodes(struct gpustat_open_nodes *open, const struct gpustat_candidate *candidate)
{
    const struct gpustat_sched *sched = open->sched;
    int64_t time = open->pass->time;
    int64_t seconds = gpustat_planned_seconds(sched, candidate);
    int64_t lacking = candidate->request.nodes;
    struct gpustat_job_test test = {sched, candidate, GPUSTAT_LATEST, time, NULL, {0}};

    mind_new_plans(open);
    sched->cache->work += 1 + (int64_t)open->count / 4;
    for (size_t i = 0; lacking && i < open->count; i++) {
        const struct gpustat_open_node *node = &open->at[i];
        if (node->gpus < candidate->request.gpus || node->seconds <= seconds ||
            !gpustat_ids_have(&candidate->nodes, node->id) || !gpustat_test_node(&test, node->id))
            continue;

        struct gpustat_held held = gpustat_held_at(&test, time);
        lacking -= gpustat_room(&test, &held, time, time + candidate->time_limit) >= 0;
        sched->cache->work += 4;
    }
    return lacking == 0;
}

bool gpustat_may_start(struct gpustat_open_nodes *open, struct gpustat_queue_rec *rec)
{
    const struct gpustat_candidate *candidate = gpustat_candidate_of(open->sched, rec);
    struct gpustat_span key = gpustat_pointer_key((const void *)&candidate);

    open->sched->cache->work += open->count > FEW_NODES ? 2 : 0;
    if (!candidate || candidate->request.gpus == 0 || gpustat_map_get(&open->hopeless, key))
        return false;
    if (has_nodes(open, candidate))
        return !gpustat_is_over_limit(open->sched, rec, &(bool){false});

    if (open->count > FEW_NODES)
        gpustat_map_put(open->sched->pass_pool, &open->hopeless, key, "");
    return false;
}

bool gpustat_has_unplanned_node(struct gpustat_open_nodes *open,
                                const struct gpustat_candidate *candidate)
{
    mind_new_plans(open);
    open->sched->cache->work += 1 + (int64_t)open->count / 4;

    for (size_t i = 0; i < open->count; i++)
        if (open->at[i].seconds == GPUSTAT_UNLIMITED &&
            gpustat_ids_have(&candidate->nodes, open->at[i].id))
            return true;
    return false;
}
