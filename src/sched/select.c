#include "select.h"

#include <stdlib.h>

/* With any of these, room is more than a matter of amounts. */
#define SPECIAL_RULES                                                                              \
    (GPUSTAT_PARTITION_NO_SUBMIT | GPUSTAT_PARTITION_NO_SCHEDULE | GPUSTAT_PARTITION_ROOT_ONLY |   \
     GPUSTAT_PARTITION_NEEDS_RESERVATION | GPUSTAT_PARTITION_WHOLE_NODES |                         \
     GPUSTAT_PARTITION_ONE_USER | GPUSTAT_PARTITION_NOT_UNDERSTOOD)

/* A node that is still completing a job after this is taken to be stuck. */
#define EPILOG_SECONDS 30

/* A node that must boot first comes after all others. */
#define POWERED_DOWN_WEIGHT ((int64_t)1 << 48)

static bool is_in_reservation(const struct gpustat_gpu_node *node,
                              const struct gpustat_reservation *reservation)
{
    for (const struct gpustat_node_resv *node_resv = node->resv_list; node_resv;
         node_resv = node_resv->next)
        if (node_resv->reservation == reservation)
            return true;
    return false;
}

bool gpustat_test_node(struct gpustat_job_test *test, uint32_t id)
{
    const struct gpustat_candidate *candidate = test->candidate;
    const struct gpustat_sched_node *node = &test->sched->nodes[id];

    test->node = node;
    if (test->share.node != node->like)
        test->share = gpustat_grant_on(test->sched, candidate, node->like);

    return test->share.fits &&
           (!candidate->reservation || is_in_reservation(node->node, candidate->reservation));
}

static void hold(const struct gpustat_job_test *test, struct gpustat_held *held,
                 const struct gpustat_node_alloc *alloc)
{
    const struct gpustat_candidate *candidate = test->candidate;

    held->cpus += alloc->cpus;
    held->mem_mib += alloc->mem_mib;
    if (!candidate->type || alloc->type == candidate->type->index)
        held->gpus += alloc->gpus;

    held->has_any_gpu |= alloc->gpus > 0;
    if (alloc->running && alloc->running->uid == candidate->request.uid)
        held->by_owner = true;
    else
        held->by_others = true;
}

static bool can_preempt(const struct gpustat_job_test *test)
{
    return test->sched->schedule->flags & (GPUSTAT_TIERS_PREEMPT | GPUSTAT_QOS_PREEMPT);
}

struct gpustat_held gpustat_held_at(const struct gpustat_job_test *test, int64_t time)
{
    const struct gpustat_node_use *use = gpustat_use_at(test->node, test->at_turn);
    bool preempts = time && can_preempt(test);
    struct gpustat_held held = {0};

    for (size_t i = 0; i < use->count; i++) {
        const struct gpustat_node_alloc *alloc = &use->allocs[i];
        int64_t preempted = preempts ? gpustat_preempted_at(test, alloc->running) : 0;

        /* A job that should be over by the time of the pass is not gone until it is. */
        if (gpustat_max(alloc->end_time, test->time + 1) > time &&
            !(preempted && preempted <= time))
            hold(test, &held, alloc);
    }
    return held;
}

/* With OverSubscribe=FORCE:N, each core takes N jobs. */
static int64_t cpus_taken(const struct gpustat_job_test *test, const struct gpustat_held *held)
{
    const struct gpustat_partition *partition = test->candidate->partition;
    if (!(partition->flags & GPUSTAT_PARTITION_FORCED_SHARING) || !test->sched->sees_jobs)
        return held->cpus;

    const struct gpustat_node_use *use = gpustat_use_at(test->node, test->at_turn);
    int64_t cpus = test->node->node->node->cpus;
    int64_t shared = 0;

    /* The node's record counts a core once, however many jobs share it. */
    for (size_t i = 0; i < use->count; i++) {
        const struct gpustat_running *running = use->allocs[i].running;
        if (!running || running->partition != partition)
            return held->cpus;
        shared += gpustat_max(use->allocs[i].cpus, 0);
    }
    return gpustat_min(held->cpus, gpustat_max(0, shared - cpus * (partition->jobs_per_core - 1)));
}

/* The node's record as it would then be. */
static struct gpustat_node record_with(const struct gpustat_job_test *test,
                                       const struct gpustat_held *held)
{
    const struct gpustat_gpu_node *node = test->node->node;
    struct gpustat_node record = *node->node;

    record.cpus_used = gpustat_max(0, cpus_taken(test, held));
    record.mem_used_mib = gpustat_max(0, held->mem_mib);

    if (!held->by_others && !held->by_owner) {
        record.closed_to = NULL;
        record.flags &= ~(int64_t)GPUSTAT_NODE_OWNED;
    }
    if (test->sched->is_future || record.changed_time + EPILOG_SECONDS >= test->sched->now)
        record.flags &= ~(int64_t)GPUSTAT_NODE_COMPLETING;

    /* A reservation that is in sight tells when the maintenance ends. */
    for (const struct gpustat_node_resv *node_resv = node->resv_list; node_resv;
         node_resv = node_resv->next)
        if (node_resv->reservation->flags & GPUSTAT_RESERVATION_MAINTENANCE)
            record.flags &= ~(int64_t)GPUSTAT_NODE_MAINTENANCE;
    return record;
}

struct gpustat_verdict gpustat_verdict_on(const struct gpustat_job_test *test,
                                          const struct gpustat_held *held, int64_t from, int64_t to)
{
    const struct gpustat_candidate *candidate = test->candidate;
    struct gpustat_node record = record_with(test, held);
    struct gpustat_node_gres node_gres = {.whole = held->has_any_gpu};
    struct gpustat_gpu_node node = {.node = &record,
                                    .gres_list = &node_gres,
                                    .gres_count = 1,
                                    .resv_list = test->node->node->resv_list};

    /* PrivateData may hide other people's jobs, but there are none on a node kept for one user. */
    bool is_own = held->by_owner && (!held->by_others || (record.flags & GPUSTAT_NODE_OWNED));
    struct gpustat_need need = {
        .cpus = test->share.cpus,
        .mem_mib = test->share.mem_needed_mib,
        .seconds = to - test->sched->gpu_nodes->time,
        .start = from,
        .is_submitted = candidate->request.is_submitted,
        .as_root = candidate->request.uid == 0 || candidate->request.is_submitted,
        .own_node = is_own,
        .whole_node = candidate->request.exclusive,
        .reservation = candidate->reservation,
    };
    return gpustat_judge(test->sched->gpu_nodes, &node, candidate->partition, need);
}

int64_t gpustat_room(const struct gpustat_job_test *test, const struct gpustat_held *held,
                     int64_t from, int64_t to)
{
    const struct gpustat_candidate *candidate = test->candidate;
    const struct gpustat_partition *partition = candidate->partition;
    const struct gpustat_gpu_node *node = test->node->node;
    const struct gpustat_node *hardware = test->share.node->node;

    int64_t gpus = gpustat_max(0, test->share.node_gpus - held->gpus);
    bool has_memory = (partition->flags & GPUSTAT_PARTITION_IGNORES_MEMORY) ||
                      held->mem_mib + test->share.mem_needed_mib <= hardware->mem_mib;
    if (gpus < candidate->request.gpus || !has_memory ||
        (candidate->request.for_one_user && held->by_others) ||
        cpus_taken(test, held) + test->share.cpus > hardware->cpus)
        return -1;

    /* The counting rule is slow, and on most nodes has nothing to add. */
    if (test->node->is_plain && !(partition->flags & SPECIAL_RULES) &&
        !candidate->request.exclusive && partition->max_cpus_per_node >= hardware->cpus)
        return gpus;

    struct gpustat_verdict verdict = gpustat_verdict_on(test, held, from, to);
    if (verdict.gpu_state != GPUSTAT_AVAILABLE)
        return -1;

    if (node->gres_count)
        gpus -= gpustat_count_reserved(test->sched->gpu_nodes, node,
                                       candidate->type ? candidate->type : node->gres_list->type,
                                       &verdict.need, gpus);
    return gpus < candidate->request.gpus ? -1 : gpus;
}

static bool has_room(const struct gpustat_job_test *test, const struct gpustat_held *held)
{
    return gpustat_room(test, held, GPUSTAT_UNLIMITED, GPUSTAT_UNLIMITED) >= 0;
}

/* Jobs are put back on the empty node, from the last to end, until there is no room. */
static int64_t room_from(const struct gpustat_job_test *test, bool preempts)
{
    const struct gpustat_node_use *use = gpustat_use_at(test->node, test->at_turn);
    struct gpustat_held held = {0};
    int64_t time = 0;
    int64_t after_grace = 0;

    for (size_t i = use->count; i-- > 0;) {
        const struct gpustat_node_alloc *alloc = &use->allocs[i];
        int64_t preempted = preempts ? gpustat_preempted_at(test, alloc->running) : 0;

        if (preempted)
            after_grace = gpustat_max(after_grace, gpustat_min(preempted, alloc->end_time));
        else
            hold(test, &held, alloc);

        if ((i == 0 || alloc[-1].end_time < alloc->end_time) && !has_room(test, &held)) {
            time = gpustat_max(alloc->end_time, test->time + 1);
            break;
        }
    }

    if ((time || use->count == 0) && !has_room(test, &(struct gpustat_held){0}))
        return GPUSTAT_UNLIMITED;
    return after_grace ? gpustat_max(gpustat_max(time, after_grace), test->time) : time;
}

int64_t gpustat_room_from(const struct gpustat_job_test *test)
{
    int64_t time = room_from(test, false);

    return time && can_preempt(test) ? gpustat_min(time, room_from(test, true)) : time;
}

struct gpustat_node_fit gpustat_fit_of(const struct gpustat_job_test *test,
                                       const struct gpustat_held *held)
{
    const struct gpustat_node *record = test->node->node->node;
    bool is_asleep = record->flags & GPUSTAT_NODE_POWERED_DOWN;

    return (struct gpustat_node_fit){
        .id = (uint32_t)(test->node - test->sched->nodes),
        .weight = record->weight + (is_asleep ? POWERED_DOWN_WEIGHT : 0),
        .cpus = gpustat_max(record->cpus - held->cpus, test->share.cpus),
    };
}

/* Neighbours of one weight. */
struct consecutive {
    struct gpustat_node_fit *first;
    int64_t nodes, cpus;
};

/* The lowest weight; then the tightest that has enough nodes, or else the largest. */
static bool is_better(struct consecutive a, struct consecutive b, int64_t wanted)
{
    if (!b.first || a.first->weight != b.first->weight)
        return !b.first || a.first->weight < b.first->weight;
    if (a.nodes < wanted)
        return a.cpus > b.cpus;
    return b.nodes < wanted || a.cpus < b.cpus;
}

/* Nodes that are taken already have no CPUs. */
static struct consecutive best_consecutive(struct gpustat_node_fit *fits, size_t count,
                                           int64_t wanted)
{
    struct consecutive best = {0};

    for (size_t i = 0; i < count;) {
        struct consecutive set = {.first = &fits[i]};
        do {
            set.nodes++;
            set.cpus += fits[i++].cpus;
        } while (i < count && fits[i].id == fits[i - 1].id + 1 &&
                 fits[i].weight == set.first->weight);

        if (set.cpus && is_better(set, best, wanted))
            best = set;
    }
    return best;
}

struct gpustat_ids gpustat_pick_nodes(struct gpustat_pool *pool,
                                      const struct gpustat_candidate *candidate,
                                      struct gpustat_node_fit *fits, size_t count)
{
    struct gpustat_ids picked = {0};

    for (int64_t wanted = candidate->request.nodes; wanted > 0;) {
        struct consecutive set = best_consecutive(fits, count, wanted);
        if (!set.first)
            break;

        /* The last node is the one with the fewest CPUs to spare. */
        struct gpustat_node_fit *next = set.first;
        for (int64_t i = 1; wanted == 1 && i < set.nodes; i++)
            if (set.first[i].cpus < next->cpus)
                next = &set.first[i];

        for (; wanted > 0 && next < set.first + set.nodes; wanted--, next++) {
            gpustat_ids_add(pool, &picked, next->id);
            next->cpus = 0;
        }
    }

    gpustat_sort_ids(&picked);
    return picked;
}
