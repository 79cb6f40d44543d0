/* Backfill takes the jobs in order, as far as its limits on tests let it. It starts one that is
 * over before any plan needs its nodes, and plans whole nodes for the others. */
#include "access.h"
#include "job_queue.h"
#include "passes.h"
#include "select.h"
#include "util/map.h"

/* With no more, looking again is quicker than remembering. */
#define FEW_NODES 64

struct gpustat_open_node {
    uint32_t id;
    int64_t gpus;    /* idle or preemptible, as the pass began */
    int64_t seconds; /* until a plan takes it */
};

struct gpustat_open_nodes {
    const struct gpustat_sched *sched;
    const struct gpustat_pass *pass;
    size_t plans_seen;
    size_t count;
    struct gpustat_open_node *at;
    struct gpustat_map hopeless; /* candidates, which jobs that ask alike share */
};

static int64_t gpus_to_give(const struct gpustat_sched *sched,
                            const struct gpustat_sched_node *node)
{
    int64_t gpus = gpustat_gpus_on(node);

    for (size_t i = 0; gpus && i < node->use->count; i++)
        if (!gpustat_may_be_preempted(sched, node->use->allocs[i].running))
            gpus -= node->use->allocs[i].gpus;
    return gpus;
}

static struct gpustat_open_nodes find_open_nodes(const struct gpustat_sched *sched,
                                                 const struct gpustat_pass *pass)
{
    struct gpustat_open_nodes open = {.sched = sched, .pass = pass};

    sched->cache->work += (int64_t)sched->cluster->node_count;
    for (uint32_t id = 0; id < sched->cluster->node_count; id++) {
        int64_t gpus = sched->nodes[id].is_left_out ? 0 : gpus_to_give(sched, &sched->nodes[id]);
        if (gpus > 0 && gpustat_takes_jobs(&sched->cluster->nodes[id]))
            *GPUSTAT_APPEND(sched->pass_pool, open.at, open.count) =
                (struct gpustat_open_node){id, gpus, GPUSTAT_UNLIMITED};
    }
    return open;
}

static void mind_new_plans(struct gpustat_open_nodes *open)
{
    const struct gpustat_plan_test test = {
        .sched = open->sched, .pass = open->pass, .at_turn = GPUSTAT_LATEST};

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

/* False if the job cannot start past the plans made so far, and for one without GPUs. */
static bool may_start(struct gpustat_open_nodes *open, struct gpustat_queue_rec *rec)
{
    const struct gpustat_candidate *candidate = gpustat_candidate_of(open->sched, rec);
    struct gpustat_span key = gpustat_pointer_key((const void *)&candidate);

    open->sched->cache->work += open->count > FEW_NODES ? 2 : 0;
    if (candidate->request.gpus == 0 || gpustat_map_get(&open->hopeless, key))
        return false;
    if (has_nodes(open, candidate))
        return !gpustat_is_over_limit(open->sched, rec, &(bool){false});

    if (open->count > FEW_NODES)
        gpustat_map_put(open->sched->pass_pool, &open->hopeless, key, "");
    return false;
}

/* Whether the job could run on one that no plan has taken so far. */
static bool has_unplanned_node(struct gpustat_open_nodes *open,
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

#define DEFAULT_ARRAY_PLANS 20
#define MOST_ARRAY_PLANS 1000

/* In nodes and plans looked at: about a second. */
#define MOST_WORK 40000000
#define TOO_DEEP "backfill plans more jobs than can be followed in time"

struct backfill {
    struct gpustat_sched *sched;
    struct gpustat_pass *pass;
    int64_t turn;
    int64_t tested;
    int64_t work_before;
    size_t started;
    struct gpustat_open_nodes open; /* in the future */
    struct gpustat_map edges;       /* the times at which a plan begins or ends */
};

const char *gpustat_bf_stops(const struct gpustat_sched *sched, const struct gpustat_pass *pass,
                             const struct gpustat_queue_rec *rec, int64_t at_turn, int64_t *limit)
{
    static const char *const names[] = {
        [GPUSTAT_BF_USER] = "bf_max_job_user",
        [GPUSTAT_BF_PART] = "bf_max_job_part",
        [GPUSTAT_BF_ASSOC] = "bf_max_job_assoc",
        [GPUSTAT_BF_USER_PART] = "bf_max_job_user_part",
    };

    for (enum gpustat_bf_count kind = 0; kind < GPUSTAT_COUNT(names); kind++) {
        uint32_t position = rec->bf_counts[kind];
        if (position && position < pass->bf_usage_count &&
            gpustat_came_before(pass->bf_usage[position].full_turn, at_turn)) {
            *limit = gpustat_bf_limit(sched->schedule, kind);
            return names[kind];
        }
    }

    if (!gpustat_came_before(pass->last_turn, at_turn))
        return NULL;
    *limit = pass->is_full ? sched->schedule->bf_node_space_size : sched->schedule->most_tested;
    return pass->is_full ? "bf_node_space_size" : "bf_max_job_test";
}

static void count(const struct backfill *backfill, const struct gpustat_queue_rec *rec,
                  enum gpustat_bf_count kind)
{
    struct gpustat_bf_usage *usage = &backfill->pass->bf_usage[rec->bf_counts[kind]];

    if (rec->bf_counts[kind] && ++usage->count == gpustat_bf_limit(backfill->sched->schedule, kind))
        usage->full_turn = backfill->turn;
}

static bool is_within_reach(const struct backfill *backfill, const struct gpustat_queue_rec *rec)
{
    return !gpustat_bf_stops(backfill->sched, backfill->pass, rec, GPUSTAT_LATEST, &(int64_t){0});
}

static void count_test(struct backfill *backfill, const struct gpustat_queue_rec *rec)
{
    if (rec->magnet)
        return;

    for (enum gpustat_bf_count kind = 0; kind < GPUSTAT_BF_PART_RESERVE; kind++)
        count(backfill, rec, kind);
    if (++backfill->tested == backfill->sched->schedule->most_tested)
        backfill->pass->last_turn = backfill->turn;
}

static void keep_nodes(struct backfill *backfill, const struct gpustat_queue_rec *rec,
                       struct gpustat_planned_job slot)
{
    struct gpustat_sched *sched = backfill->sched;
    int64_t most_slots = sched->schedule->bf_node_space_size;

    if (most_slots && (int64_t)backfill->edges.count + 1 >= most_slots && !rec->plan_entry) {
        backfill->pass->last_turn = backfill->turn;
        backfill->pass->is_full = true;
        return;
    }
    gpustat_map_put(sched->pass_pool, &backfill->edges, gpustat_number_key(&slot.begin), "");
    gpustat_map_put(sched->pass_pool, &backfill->edges, gpustat_number_key(&slot.end), "");

    slot.key = rec->key;
    slot.turn = backfill->turn;
    if (!rec->plan_entry) {
        slot.job = sched->pending[rec->pending].job;
        sched->pending[rec->pending].last_plan = backfill->turn;
        count(backfill, rec, GPUSTAT_BF_PART_RESERVE);
    }
    gpustat_add_plan(sched, backfill->pass, &slot);
}

static bool may_keep_nodes(const struct backfill *backfill, const struct gpustat_queue_rec *rec)
{
    const struct gpustat_sched *sched = backfill->sched;
    const struct gpustat_qos *qos = rec->candidate->limits->job_qos;
    int64_t last_plan = sched->pending[rec->pending].last_plan;
    bool has_other_plan = last_plan >= backfill->pass->first_turn && last_plan < backfill->turn;

    return !rec->magnet && !(qos && qos->no_reserve) &&
           !gpustat_reserves_nothing(sched, rec, backfill->pass->time) &&
           !(sched->schedule->bf_one_resv_per_job && has_other_plan) &&
           !backfill->pass->bf_usage[rec->bf_counts[GPUSTAT_BF_PART_RESERVE]].full_turn;
}

/* A record shows only one plan of an array, and of a job in several partitions. */
static bool shows_whole_plan(const struct gpustat_job *job)
{
    return job->array_tasks == 1 && !strchr(job->partition, ',');
}

static bool is_out_of_time(const struct backfill *backfill)
{
    return backfill->sched->cache->work - backfill->work_before > MOST_WORK ||
           !gpustat_has_time(backfill->sched, backfill->started);
}

static struct gpustat_planned_job slurms_plan(const struct backfill *backfill,
                                              const struct gpustat_queue_rec *rec)
{
    const struct gpustat_sched *sched = backfill->sched;
    const struct gpustat_job *job = sched->pending[rec->pending].job;
    if (!job->planned_nodes || !job->start_time)
        return (struct gpustat_planned_job){0};

    struct gpustat_planned_job slot =
        gpustat_slot_for(sched, gpustat_max(job->start_time, backfill->pass->time + 1),
                         gpustat_planned_seconds(sched, rec->candidate));
    slot.nodes = gpustat_nodes_named(sched, job->planned_nodes);
    gpustat_sort_ids(&slot.nodes);
    return slot;
}

static struct gpustat_planned_job find_slot(const struct backfill *backfill,
                                            const struct gpustat_queue_rec *rec)
{
    struct gpustat_sched *sched = backfill->sched;
    bool is_settled = gpustat_is_settled(sched, rec);

    if (is_settled && shows_whole_plan(sched->pending[rec->pending].job))
        return slurms_plan(backfill, rec);

    if (is_out_of_time(backfill)) {
        gpustat_doubt_nodes(sched, &rec->candidate->nodes, TOO_DEEP);
        return (struct gpustat_planned_job){0};
    }

    struct gpustat_plan_test test = {.sched = sched,
                                     .pass = backfill->pass,
                                     .candidate = rec->candidate,
                                     .at_turn = GPUSTAT_LATEST,
                                     .now_only = !may_keep_nodes(backfill, rec)};
    struct gpustat_planned_job slot = gpustat_find_slot(&test);

    /* Slurm did not start it on the same cluster, for a reason that the records do not show. */
    if (is_settled && slot.start_time == backfill->pass->time)
        return slurms_plan(backfill, rec);
    if (!is_settled)
        gpustat_mark_changed(sched, &slot.nodes);
    return slot;
}

/* How many plans the record gets at most. */
static int64_t most_plans(const struct gpustat_sched *sched, const struct gpustat_queue_rec *rec)
{
    const struct gpustat_pending *pending = &sched->pending[rec->pending];
    int64_t most = sched->schedule->bf_max_job_array_resv;

    most = gpustat_min(most ? gpustat_min(most, MOST_ARRAY_PLANS) : DEFAULT_ARRAY_PLANS,
                       pending->tasks);
    return sched->is_24_11 ? gpustat_min(most, sched->pending[pending->throttle].may_run) : most;
}

/* Returns whether the next task of an array is worth a test. */
static bool test_task(struct backfill *backfill, struct gpustat_queue_rec *rec, int64_t *plans)
{
    struct gpustat_sched *sched = backfill->sched;
    bool is_early = false;
    bool is_over_limit = gpustat_is_over_limit(sched, rec, &is_early);
    bool limits_stop = sched->schedule->assoc_limit_stop;

    if (!rec->candidate || (is_over_limit && is_early && !limits_stop) ||
        rec->candidate->time_limit > gpustat_partition_max_time(rec->candidate))
        return false;

    count_test(backfill, rec);
    if (is_over_limit && !limits_stop)
        return false;

    /* A forecast makes a plan only if that could be the first to take an open node. */
    if (sched->is_narrowed && backfill->open.pass &&
        !has_unplanned_node(&backfill->open, rec->candidate) && !may_start(&backfill->open, rec))
        return false;

    struct gpustat_planned_job slot = find_slot(backfill, rec);
    if (slot.start_time == backfill->pass->time && !is_over_limit) {
        gpustat_start_task(sched, rec, slot.nodes, backfill->turn, slot.start_time);
        backfill->started++;
        return true;
    }

    if (slot.start_time == 0 || !may_keep_nodes(backfill, rec))
        return false;
    keep_nodes(backfill, rec, slot);
    return ++*plans < most_plans(sched, rec);
}

/* Jobs that cannot get a GPU node still use backfill's tests up. */
static bool count_task(struct backfill *backfill, const struct gpustat_queue_rec *rec,
                       int64_t *plans)
{
    const struct gpustat_pending *pending = &backfill->sched->pending[rec->pending];
    if (pending->is_limited && strstr(pending->job->reason, "Jobs"))
        return false;

    count_test(backfill, rec);
    return pending->job->planned_nodes && ++*plans < most_plans(backfill->sched, rec);
}

static void add_plan_entry(struct backfill *backfill, const struct gpustat_queue_rec *rec)
{
    const struct gpustat_plan_entry *plan_entry = rec->plan_entry;
    struct gpustat_planned_job slot =
        gpustat_slot_for(backfill->sched, plan_entry->start, plan_entry->end - plan_entry->start);

    slot.nodes = plan_entry->nodes;
    if (plan_entry->flags & GPUSTAT_PLAN_BACKFILL)
        keep_nodes(backfill, rec, slot);
}

/* In the future nobody reads the plans, so a pass ends with the last job that it might start. */
static size_t cut_queue(struct backfill *backfill, size_t next, size_t end)
{
    const struct gpustat_sched *sched = backfill->sched;

    for (; sched->is_future && end > next; end--) {
        struct gpustat_queue_rec *rec = &sched->queue[end - 1];
        if (!rec->plan_entry && gpustat_is_runnable(sched, rec, backfill->pass->time) &&
            gpustat_is_modelled(sched, rec) && is_within_reach(backfill, rec) &&
            may_start(&backfill->open, rec))
            break;
    }
    return end;
}

size_t gpustat_run_backfill(struct gpustat_sched *sched, int64_t time)
{
    struct gpustat_pool *pool = sched->pass_pool;
    struct gpustat_pass *pass = gpustat_begin_pass(sched, time);
    struct backfill backfill = {.sched = sched, .pass = pass, .work_before = sched->cache->work};

    pass->is_backfill = true;
    pass->plans_on = gpustat_alloc(pool, sched->cluster->node_count, sizeof *pass->plans_on);
    pass->bf_usage_count = sched->cache->bf_counts.count + 1;
    pass->bf_usage = gpustat_alloc(pool, pass->bf_usage_count, sizeof *pass->bf_usage);

    size_t end = sched->queue_length;
    if (sched->is_future)
        backfill.open = find_open_nodes(sched, pass);

    for (size_t i = 0; !pass->last_turn; i++) {
        end = cut_queue(&backfill, i, end);
        if (i == end)
            break;

        struct gpustat_queue_rec *rec = &sched->queue[i];
        backfill.turn = pass->first_turn + (int64_t)i;

        if (rec->plan_entry) {
            add_plan_entry(&backfill, rec);
            continue;
        }

        int64_t plans = 0;
        bool goes_on = true;
        while (goes_on && gpustat_is_runnable(sched, rec, time) && is_within_reach(&backfill, rec))
            goes_on = gpustat_is_modelled(sched, rec) ? test_task(&backfill, rec, &plans)
                                                      : count_task(&backfill, rec, &plans);
    }
    return backfill.started;
}
