#include "will_run.h"

#include "access.h"
#include "limits/limits.h"
#include "passes.h"
#include "select.h"
#include "util/units.h"

#include <inttypes.h>

struct judgement {
    const struct gpustat_sched *sched;
    const struct gpustat_candidate *candidate;
    struct gpustat_avail avail;
    struct gpustat_will_run result;
};

/* Names the node that comes closest: its GPUs are idle, and something else is in the way. */
static const char *why_no_room(struct judgement *judgement)
{
    const struct gpustat_sched *sched = judgement->sched;
    const struct gpustat_candidate *candidate = judgement->candidate;
    struct gpustat_job_test test = {sched, candidate, 1, sched->now, NULL, {0}};
    const struct gpustat_gpu_node *closest = NULL;
    struct gpustat_verdict best = {0};
    int64_t up = 0;
    int64_t with_room = 0;

    for (size_t i = 0; i < candidate->nodes.count; i++) {
        if (!gpustat_test_node(&test, candidate->nodes.at[i]))
            continue;
        if (up < candidate->request.nodes)
            up += gpustat_takes_jobs(test.node->node->node);
        if (test.node->most_idle < candidate->request.gpus)
            continue;

        struct gpustat_held held = gpustat_held_at(&test, 0);
        bool fits = gpustat_room(&test, &held, sched->now, sched->now + candidate->time_limit) >= 0;
        with_room += fits;
        if (fits || test.share.node_gpus - held.gpus < candidate->request.gpus ||
            (closest && best.gpu_state <= GPUSTAT_STRANDED))
            continue;

        struct gpustat_verdict verdict =
            gpustat_verdict_on(&test, &held, sched->now, sched->now + candidate->time_limit);
        if (!closest || verdict.gpu_state < best.gpu_state) {
            closest = test.node->node;
            best = verdict;
        }
    }

    judgement->result.lacks_nodes = up < candidate->request.nodes;
    if (candidate->reservation && candidate->reservation->start > sched->now)
        return "the reservation has not begun";
    if (with_room >= candidate->request.nodes)
        return "waiting jobs are about to take the idle GPUs";
    if (judgement->avail.nodes_with_room)
        return gpustat_print(sched->pool, "room on only %" PRId64 " of %" PRId64 " nodes",
                             judgement->avail.nodes_with_room, candidate->request.nodes);
    if (!closest)
        return judgement->result.lacks_nodes ? "its nodes are down or drained"
                                             : "the GPUs are in use";

    const char *why = gpustat_explain(sched->pool, sched->gpu_nodes, closest, &best);
    const char *note =
        best.cause == GPUSTAT_CAUSE_MEMORY
            ? gpustat_note_on_memory(sched->pool, &candidate->request, best.need.mem_mib)
            : "";
    return gpustat_print(sched->pool, "%s: %s%s", closest->node->name, why ? why : "no room", note);
}

static const char *why_waits(struct judgement *judgement)
{
    const struct gpustat_avail *avail = &judgement->avail;
    const struct gpustat_max_time *max_time = &judgement->result.max_time;
    struct gpustat_pool *pool = judgement->sched->pool;

    if (!judgement->result.has_room)
        return why_no_room(judgement);
    if (avail->bf_stop)
        return gpustat_why_unreached(pool, avail);
    if (max_time->cause)
        return gpustat_print(pool, "the GPUs are free only for %s, because of %s",
                             gpustat_duration_text(pool, max_time->seconds), max_time->cause);
    return "the idle GPUs are kept for jobs that wait ahead";
}

/* The time limit that the job's nodes must last for. */
static int64_t seconds_needed(const struct judgement *judgement)
{
    return gpustat_min(judgement->candidate->time_limit, GPUSTAT_YEAR_SECONDS);
}

/* Lists those of the first `count` nodes that last long enough. Returns whether they are enough. */
static bool list_nodes(struct judgement *judgement, size_t count, bool with_preemption)
{
    const struct gpustat_request *request = &judgement->candidate->request;
    struct gpustat_ids *nodes = &judgement->result.nodes;

    *nodes = (struct gpustat_ids){.at = judgement->sched->cache->ids};
    for (size_t i = 0; i < count; i++) {
        const struct gpustat_avail_node *node = &judgement->avail.at[i];
        if (node->max_time >= seconds_needed(judgement) &&
            (with_preemption || node->idle_gpus >= 0))
            nodes->at[nodes->count++] = node->id;
    }

    judgement->result.preempts = with_preemption;
    return (int64_t)nodes->count >= request->nodes;
}

/* By its nodes alone. */
static enum gpustat_start judge_nodes(struct judgement *judgement)
{
    const struct gpustat_avail *avail = &judgement->avail;
    const struct gpustat_sched *sched = judgement->sched;
    struct gpustat_will_run *result = &judgement->result;

    if (list_nodes(judgement, avail->sure_count, false) ||
        list_nodes(judgement, avail->sure_count, true))
        return GPUSTAT_STARTS;

    if (list_nodes(judgement, avail->count, false) || list_nodes(judgement, avail->count, true)) {
        result->why = sched->nodes[avail->at[avail->sure_count].id].doubt;
        return GPUSTAT_MAY_START;
    }

    result->nodes.count = 0;
    result->preempts = false;
    if (sched->sees_jobs || !gpustat_may_preempt(sched, judgement->candidate))
        return GPUSTAT_WAITS;

    result->why = "the jobs that it might preempt are not in sight";
    return GPUSTAT_MAY_START;
}

/* Nobody knows yet which nodes it gets, so it is charged for the first that would do. */
static struct gpustat_headroom find_headroom(const struct judgement *judgement)
{
    const struct gpustat_sched *sched = judgement->sched;
    const struct gpustat_candidate *candidate = judgement->candidate;
    const struct gpustat_avail *avail = &judgement->avail;
    const struct gpustat_ids *nodes = &judgement->result.nodes;

    if (candidate->limits->count == 0)
        return (struct gpustat_headroom){.seconds = GPUSTAT_UNLIMITED};

    struct gpustat_candidate with_room = *candidate;
    if (nodes->count)
        with_room.nodes = *nodes;

    struct gpustat_node_grant share = gpustat_least_grant(sched, &with_room);
    struct gpustat_headroom headroom = gpustat_find_headroom(
        sched, &with_room, &share, nodes, avail->count ? avail->at->at_turn : avail->last_at_turn);

    /* On other nodes it may be small enough. */
    if (headroom.exceeded) {
        share = gpustat_least_grant(sched, candidate);
        headroom.exceeded = gpustat_find_headroom(sched, candidate, &share, NULL, 0).exceeded;
    }
    return headroom;
}

static void judge_limits(struct judgement *judgement, const struct gpustat_headroom *headroom)
{
    const struct gpustat_sched *sched = judgement->sched;
    const struct gpustat_avail *avail = &judgement->avail;
    struct gpustat_will_run *result = &judgement->result;

    result->start = headroom->exceeded ? GPUSTAT_NEVER : GPUSTAT_WAITS;
    result->limit =
        gpustat_limit_at(sched, headroom->exceeded ? headroom->exceeded : headroom->reached,
                         avail->count ? avail->at->at_turn : avail->last_at_turn);

    /* What others hold is beside the point if the job alone is too large. */
    struct gpustat_job_limit told = *result->limit;
    if (headroom->exceeded && !told.source->is_budget)
        told.used = told.committed = 0;
    result->why = gpustat_limit_as_set(sched->pool, &told);

    /* Slurm takes a job without a time limit to be endless, which no limit on minutes allows. */
    if (result->limit->measure == GPUSTAT_MINUTES && judgement->candidate->is_endless)
        result->why = gpustat_print(sched->pool, "%s; give a --time", result->why);
}

static void judge(struct judgement *judgement)
{
    const struct gpustat_sched *sched = judgement->sched;
    const struct gpustat_candidate *candidate = judgement->candidate;
    const struct gpustat_avail *avail = &judgement->avail;
    struct gpustat_will_run *result = &judgement->result;
    size_t wanted = (size_t)candidate->request.nodes;

    judgement->avail = gpustat_find_avail(sched, candidate);
    result->has_room = avail->nodes_with_room >= candidate->request.nodes;
    result->start = judge_nodes(judgement);

    struct gpustat_headroom headroom = find_headroom(judgement);
    if (avail->sure_count >= wanted && !headroom.stops_any_time)
        result->max_time = gpustat_max_time_on(sched, candidate, &headroom, &avail->at[wanted - 1]);

    int64_t most = gpustat_partition_max_time(candidate);
    const char *doubt = gpustat_doubt_of(candidate);

    if (candidate->time_limit > most) {
        result->start = GPUSTAT_NEVER;
        result->why = gpustat_print(sched->pool, "the partition's time limit is %s",
                                    gpustat_duration_text(sched->pool, most));
    } else if (headroom.exceeded || headroom.reached) {
        judge_limits(judgement, &headroom);
    } else if (result->start == GPUSTAT_WAITS) {
        result->why = why_waits(judgement);
    } else if (doubt) {
        result->start = GPUSTAT_MAY_START;
        result->why = doubt;
    }

    if (doubt)
        result->max_time = (struct gpustat_max_time){0};
    if (result->start >= GPUSTAT_WAITS) {
        result->nodes.count = 0;
        result->preempts = false;
    }
}

/* The scheduler tries a job first in each magnetic reservation that is open to it. */
static bool try_magnets(struct judgement *judgement)
{
    const struct gpustat_sched *sched = judgement->sched;

    for (size_t r = 0;
         !judgement->candidate->request.reservation && r < sched->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &sched->cluster->reservations[r];
        if (reservation->start > sched->now ||
            !gpustat_is_drawn_in(sched, reservation, judgement->candidate))
            continue;

        struct gpustat_candidate drawn = *judgement->candidate;
        drawn.reservation = reservation;
        drawn.key.has_reservation = true;

        struct judgement inside = {
            .sched = sched, .candidate = &drawn, .result = judgement->result};
        judge(&inside);
        if (inside.result.start == GPUSTAT_STARTS) {
            judgement->result = inside.result;
            judgement->result.magnet = reservation;
            return true;
        }
    }
    return false;
}

static struct judgement judge_now(const struct gpustat_sched *sched,
                                  const struct gpustat_candidate *candidate)
{
    struct judgement judgement = {
        .sched = sched,
        .candidate = candidate,
        .result = {.start = GPUSTAT_NEVER,
                   .is_preemptible = gpustat_is_preemptible(sched, candidate)},
    };

    const char *why = gpustat_why_barred(sched, candidate);
    judgement.result.is_barred = why != NULL;
    judgement.result.why = why ? why : gpustat_why_too_large(sched, candidate);
    if (!judgement.result.why && !try_magnets(&judgement))
        judge(&judgement);
    return judgement;
}

struct gpustat_will_run gpustat_starts_now(const struct gpustat_sched *sched,
                                           const struct gpustat_candidate *candidate)
{
    return judge_now(sched, candidate).result;
}

static bool is_any_in_doubt(const struct gpustat_sched *sched, const struct gpustat_ids *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (sched->nodes[nodes->at[i]].doubt)
            return true;
    return false;
}

struct gpustat_will_run gpustat_will_run(const struct gpustat_sched *sched,
                                         const struct gpustat_candidate *candidate)
{
    struct judgement judgement = judge_now(sched, candidate);
    struct gpustat_will_run *result = &judgement.result;

    if (result->start != GPUSTAT_WAITS || !sched->sees_jobs ||
        is_any_in_doubt(sched, &candidate->nodes))
        return *result;

    /* Backfill has no plan for a job that it does not reach, or that a limit stops. */
    struct gpustat_planned_job slot = {0};
    if (judgement.avail.last_pass && !result->limit)
        slot = gpustat_find_slot(
            &(struct gpustat_plan_test){sched, judgement.avail.last_pass, candidate,
                                        judgement.avail.last_at_turn, true, false});
    else if (!result->limit || result->limit->counter)
        slot = gpustat_advance_to_start(sched, candidate);

    result->start_time = slot.start_time;
    result->nodes = slot.nodes;
    return *result;
}
