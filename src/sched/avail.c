/* The nodes on which one of the next passes would start a job, and with which time limits. */
#include "access.h"
#include "job_queue.h"
#include "limits/limits.h"
#include "passes.h"
#include "select.h"
#include "util/units.h"
#include "will_run.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TIME_TO_PASTE = 5 * GPUSTAT_MINUTE_SECONDS
};

static int64_t whole_minutes(int64_t seconds)
{
    return seconds >= GPUSTAT_UNLIMITED
               ? GPUSTAT_UNLIMITED
               : gpustat_max(0, seconds - seconds % GPUSTAT_MINUTE_SECONDS);
}

/* One that takes only some cores may leave enough. */
static void mind_reservations(const struct gpustat_job_test *test, const struct gpustat_held *held,
                              struct gpustat_avail_node *node)
{
    for (const struct gpustat_node_resv *node_resv = test->node->node->resv_list; node_resv;
         node_resv = node_resv->next) {
        const struct gpustat_reservation *reservation = node_resv->reservation;
        int64_t seconds = whole_minutes(reservation->start - test->time - 1);

        if (reservation->start > test->time && seconds < node->max_time &&
            gpustat_room(test, held, test->time, reservation->start) < node->gpus) {
            node->max_time = seconds;
            node->reservation = reservation;
        }
    }
}

static void mind_plans(const struct gpustat_job_test *test, const struct gpustat_pass *pass,
                       struct gpustat_avail_node *node)
{
    const struct gpustat_candidate *candidate = test->candidate;
    const struct gpustat_plan_test plan_test = {test->sched,   pass, candidate,
                                                test->at_turn, true, false};
    const struct gpustat_planned_job *next = gpustat_next_plan(&plan_test, node->id, pass->time);
    if (!next)
        return;

    int64_t seconds = whole_minutes(next->begin - pass->time - 1);
    if (seconds < node->max_time &&
        (seconds == 0 || !gpustat_ignores_plans(test->sched, candidate))) {
        node->max_time = seconds;
        node->planned = next;
    }
}

/* Its `gpus` are negative if the node has no room then. */
static struct gpustat_avail_node judge_node(const struct gpustat_job_test *test,
                                            const struct gpustat_pass *pass, uint32_t id,
                                            bool preempts)
{
    struct gpustat_held held = gpustat_held_at(test, 0);
    struct gpustat_avail_node node = {
        .id = id, .at_turn = test->at_turn, .max_time = GPUSTAT_UNLIMITED};

    node.gpus = node.idle_gpus = gpustat_room(test, &held, test->time, test->time);
    if (preempts) {
        held = gpustat_held_at(test, test->time);
        node.gpus = gpustat_room(test, &held, test->time, test->time);
    }
    if (node.gpus < 0)
        return node;

    mind_reservations(test, &held, &node);
    node.has_room = node.max_time >= gpustat_min(test->candidate->time_limit, GPUSTAT_YEAR_SECONDS);

    if (pass->is_backfill)
        mind_plans(test, pass, &node);
    else if (gpustat_came_before(pass->closed_turn[id], test->at_turn))
        node.max_time = 0;
    return node;
}

static int compare_max_times(const void *first, const void *second)
{
    const struct gpustat_avail_node *a = first;
    const struct gpustat_avail_node *b = second;

    if (a->max_time != b->max_time)
        return gpustat_order(b->max_time, a->max_time);
    if (a->idle_gpus != b->idle_gpus)
        return gpustat_order(b->idle_gpus, a->idle_gpus);
    return gpustat_order(a->id, b->id);
}

static void sort_nodes(struct gpustat_avail_node *nodes, size_t count)
{
    /* On a quiet cluster they are in order already. */
    for (size_t i = 1; i < count; i++)
        if (compare_max_times(&nodes[i - 1], &nodes[i]) > 0) {
            qsort(nodes, count, sizeof *nodes, compare_max_times);
            return;
        }
}

/* Lists the passes that come to the job. Returns how many there are. */
static size_t find_passes(const struct gpustat_sched *sched,
                          const struct gpustat_candidate *candidate, int64_t position,
                          const struct gpustat_pass **passes, struct gpustat_avail *avail)
{
    const struct gpustat_association *association = candidate->limits->association;
    struct gpustat_queue_rec rec = {.partition = candidate->partition};
    gpustat_find_bf_counts(sched, &rec, candidate->request.uid,
                           association && association->id ? association->id
                           : candidate->job               ? candidate->job->association
                                                          : 0);
    size_t count = 0;

    for (size_t p = 0; p < sched->pass_count; p++) {
        const struct gpustat_pass *pass = &sched->passes[p];
        int64_t at_turn = pass->first_turn + position;

        if (pass->is_backfill)
            avail->bf_stop = gpustat_bf_stops(sched, pass, &rec, at_turn, &avail->bf_limit);
        if (pass->is_backfill && !avail->bf_stop)
            avail->last_pass = pass;
        if (!pass->is_backfill || !avail->bf_stop)
            passes[count++] = pass;
    }

    const struct gpustat_pass *last =
        avail->last_pass ? avail->last_pass : &sched->passes[sched->pass_count - 1];
    avail->last_at_turn = last->first_turn + position;
    if (candidate->reservation && candidate->reservation->start > sched->now)
        return 0;
    return count;
}

struct gpustat_avail gpustat_find_avail(const struct gpustat_sched *sched,
                                        const struct gpustat_candidate *candidate)
{
    const struct gpustat_pass *passes[GPUSTAT_MOST_PASSES];
    int64_t position = (int64_t)gpustat_position_of(sched, &candidate->key);
    struct gpustat_avail avail = {.at = sched->cache->avail};
    size_t pass_count = find_passes(sched, candidate, position, passes, &avail);

    struct gpustat_job_test test = {.sched = sched, .candidate = candidate};
    bool preempts = gpustat_may_preempt(sched, candidate);

    for (size_t i = 0; i < candidate->nodes.count; i++) {
        uint32_t id = candidate->nodes.at[i];
        struct gpustat_avail_node best = {0};
        bool has_room = false;
        if ((!preempts && sched->nodes[id].most_idle < candidate->request.gpus) ||
            !gpustat_test_node(&test, id))
            continue;

        for (size_t p = 0; p < pass_count && best.max_time < GPUSTAT_UNLIMITED; p++) {
            test.at_turn = passes[p]->first_turn + position;
            test.time = passes[p]->time;

            struct gpustat_avail_node node = judge_node(&test, passes[p], id, preempts);
            if (node.gpus < 0 && !test.node->use->before)
                break;

            has_room = has_room || node.has_room;
            if (node.gpus >= 0 && node.max_time > best.max_time)
                best = node;
        }

        avail.nodes_with_room += has_room;
        if (best.max_time == 0)
            continue;

        avail.at[avail.count++] = best;
        if (!test.node->doubt) {
            avail.at[avail.count - 1] = avail.at[avail.sure_count];
            avail.at[avail.sure_count++] = best;
        }
    }

    sort_nodes(avail.at, avail.sure_count);
    sort_nodes(avail.at + avail.sure_count, avail.count - avail.sure_count);
    return avail;
}

const char *gpustat_why_unreached(struct gpustat_pool *pool, const struct gpustat_avail *avail)
{
    return gpustat_print(pool,
                         "jobs wait ahead, and backfill stops before this one (%s=%" PRId64 ")",
                         avail->bf_stop, avail->bf_limit);
}

static const char *what_closes(const struct gpustat_sched *sched,
                               const struct gpustat_avail_node *node)
{
    struct gpustat_pool *pool = sched->pool;

    if (node->planned)
        return gpustat_print(pool, "a job planned for %s",
                             gpustat_when_text(pool, node->planned->start_time, sched->now));
    return gpustat_print(pool, "reservation %s at %s", node->reservation->name,
                         gpustat_when_text(pool, node->reservation->start, sched->now));
}

struct gpustat_max_time gpustat_max_time_on(const struct gpustat_sched *sched,
                                            const struct gpustat_candidate *candidate,
                                            const struct gpustat_headroom *headroom,
                                            const struct gpustat_avail_node *node)
{
    struct gpustat_max_time max_time = {.seconds = gpustat_partition_max_time(candidate),
                                        .closes_in = node->max_time};

    if (node->max_time < gpustat_min(max_time.seconds, headroom->seconds)) {
        max_time.seconds = node->max_time;
        max_time.cause = what_closes(sched, node);
    } else if (headroom->seconds < max_time.seconds) {
        max_time.seconds = gpustat_max(headroom->seconds, 0);
        max_time.cause = gpustat_limit_in_words(
            sched->pool, gpustat_limit_at(sched, headroom->shortest, node->at_turn), NULL);
    } else if (max_time.seconds < GPUSTAT_UNLIMITED) {
        max_time.cause = "the partition's limit";
    }

    /* Slurm starts a longer job too, but ends it with its reservation. */
    if (candidate->reservation) {
        int64_t left =
            whole_minutes(candidate->reservation->end - sched->now - GPUSTAT_MINUTE_SECONDS);
        max_time.closes_in = gpustat_min(max_time.closes_in, left);
        if (left < max_time.seconds)
            max_time = (struct gpustat_max_time){left, left, "the end of the reservation"};
    }
    return max_time;
}

int64_t gpustat_safe_seconds(const struct gpustat_max_time *max_time)
{
    if (max_time->closes_in >= GPUSTAT_UNLIMITED)
        return max_time->seconds;
    return gpustat_max(0, gpustat_min(max_time->seconds, max_time->closes_in - TIME_TO_PASTE));
}

static bool keeps_only_cores(const struct gpustat_reservation *reservation)
{
    for (size_t i = 0; i < reservation->cores.count; i++)
        if (reservation->cores.at[i])
            return true;
    return reservation->flags & GPUSTAT_RESERVATION_GRES;
}

const char *gpustat_doubt_of(const struct gpustat_candidate *candidate)
{
    const struct gpustat_reservation *reservation = candidate->reservation;

    if (reservation && !gpustat_has_access_list(reservation))
        return "the snapshot does not say who may use a reservation";
    if (reservation && keeps_only_cores(reservation))
        return "Slurm does not say what is free in a reservation of parts of nodes";
    return candidate->limits->doubt;
}
