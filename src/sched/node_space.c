/* Backfill does not look for the earliest gap. It tries a job from now, on the nodes that no plan
 * takes during its run, and then again from each time at which a plan lets a node go. Within a try,
 * the select plugin takes the running jobs away in stages. */
#include "select.h"

#include <stdlib.h>

#define FIRST_STAGE_SECONDS 30
#define DEFAULT_WINDOW_MINUTES 1440

static int64_t resolution_of(const struct gpustat_sched *sched)
{
    return gpustat_max(sched->schedule->resolution, 1);
}

bool gpustat_ignores_plans(const struct gpustat_sched *sched,
                           const struct gpustat_candidate *candidate)
{
    const struct gpustat_qos *qos = candidate->limits->job_qos;

    return qos && qos->no_reserve &&
           (sched->schedule->flags & (GPUSTAT_TIERS_PREEMPT | GPUSTAT_QOS_PREEMPT));
}

int64_t gpustat_planned_seconds(const struct gpustat_sched *sched,
                                const struct gpustat_candidate *candidate)
{
    if (gpustat_ignores_plans(sched, candidate))
        return GPUSTAT_MINUTE_SECONDS;
    return gpustat_min(gpustat_min(candidate->time_limit, candidate->partition->max_seconds),
                       GPUSTAT_YEAR_SECONDS);
}

/* Backfill plans nothing that starts after this. */
static int64_t bf_window_end(const struct gpustat_sched *sched, const struct gpustat_pass *pass)
{
    int64_t minutes = sched->schedule->bf_window;

    return pass->time + (minutes ? minutes : DEFAULT_WINDOW_MINUTES) * GPUSTAT_MINUTE_SECONDS;
}

struct gpustat_planned_job gpustat_slot_for(const struct gpustat_sched *sched, int64_t start_time,
                                            int64_t seconds)
{
    int64_t resolution = resolution_of(sched);
    int64_t end = start_time + seconds + (sched->is_24_11 ? resolution - 1 : 0);
    struct gpustat_planned_job slot = {.start_time = start_time,
                                       .begin = start_time - start_time % resolution};

    slot.end = gpustat_max(end - end % resolution, slot.begin + resolution);
    return slot;
}

/* The position of the first plan that ends after this time. */
static size_t first_after(const struct gpustat_plans *plans, int64_t time)
{
    size_t low = 0;
    size_t high = plans->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (plans->at[middle]->end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert_plan(struct gpustat_pool *pool, struct gpustat_plans *plans,
                        const struct gpustat_planned_job *planned)
{
    size_t i = first_after(plans, planned->end);

    plans->overlap = plans->overlap || (i > 0 && plans->at[i - 1]->end > planned->begin) ||
                     (i < plans->count && plans->at[i]->begin < planned->end);
    GPUSTAT_APPEND(pool, plans->at, plans->count);

    memmove((void *)&plans->at[i + 1], (const void *)&plans->at[i],
            (plans->count - 1 - i) * sizeof(void *));
    plans->at[i] = planned;
}

void gpustat_add_plan(struct gpustat_sched *sched, struct gpustat_pass *pass,
                      const struct gpustat_planned_job *planned)
{
    if (planned->nodes.count == 0)
        return;

    struct gpustat_planned_job *kept = gpustat_alloc(sched->pass_pool, 1, sizeof *kept);
    *kept = *planned;
    insert_plan(sched->pass_pool, &pass->plans, kept);
    for (size_t n = 0; n < kept->nodes.count; n++)
        insert_plan(sched->pass_pool, &pass->plans_on[kept->nodes.at[n]], kept);
}

static bool is_ahead(const struct gpustat_plan_test *test,
                     const struct gpustat_planned_job *planned)
{
    return planned->turn < test->at_turn &&
           !(test->is_asked && planned->job && planned->job == test->candidate->job);
}

const struct gpustat_planned_job *gpustat_next_plan(const struct gpustat_plan_test *test,
                                                    uint32_t id, int64_t time)
{
    const struct gpustat_plans *plans = &test->pass->plans_on[id];
    const struct gpustat_planned_job *next = NULL;

    for (size_t i = first_after(plans, time); i < plans->count && (!next || plans->overlap); i++) {
        test->sched->cache->work++;
        if ((!next || plans->at[i]->begin < next->begin) && is_ahead(test, plans->at[i]))
            next = plans->at[i];
    }
    return next;
}

static bool is_planned(const struct gpustat_plan_test *test, uint32_t id, int64_t from, int64_t to)
{
    const struct gpustat_planned_job *next = gpustat_next_plan(test, id, from);

    return next && next->begin <= to;
}

struct search {
    const struct gpustat_plan_test *test;
    struct gpustat_job_test job;
    int64_t seconds;
    int64_t *room_from; /* for each of the job's nodes */
    int64_t from;       /* where the present try starts */
};

/* Reservations are held against the time of the try, wherever the job then lands. */
static bool is_reserved(struct search *search, uint32_t id, int64_t from)
{
    const struct gpustat_candidate *candidate = search->test->candidate;
    if (!search->job.sched->nodes[id].node->resv_list)
        return false;

    gpustat_test_node(&search->job, id);
    struct gpustat_held held = {0};
    if (from == search->job.time && gpustat_room_from(&search->job) == 0)
        held = gpustat_held_at(&search->job, 0);
    return gpustat_room(&search->job, &held, from, from + candidate->time_limit) < 0;
}

static bool is_in_try(struct search *search, size_t position)
{
    uint32_t id = search->test->candidate->nodes.at[position];

    return search->room_from[position] < GPUSTAT_UNLIMITED &&
           !is_planned(search->test, id, search->from, search->from + search->seconds) &&
           !is_reserved(search, id, search->from);
}

/* When enough of the try's nodes have room. */
static int64_t earliest_room(struct search *search)
{
    const struct gpustat_candidate *candidate = search->test->candidate;
    int64_t *times = search->job.sched->cache->sorted_times;
    int64_t earliest = GPUSTAT_UNLIMITED;
    size_t wanted = (size_t)candidate->request.nodes;
    size_t count = 0;

    search->job.sched->cache->work += (int64_t)candidate->nodes.count / 4;
    for (size_t i = 0; i < candidate->nodes.count; i++) {
        if ((wanted == 1 && search->room_from[i] >= earliest) || !is_in_try(search, i))
            continue;
        earliest = times[count++] = search->room_from[i];
    }

    if (wanted == 1 || count < wanted)
        return count < wanted ? GPUSTAT_UNLIMITED : earliest;
    qsort(times, count, sizeof *times, gpustat_compare_int64);
    return times[wanted - 1];
}

/* Whether a node is among those that the select plugin is given, which have any type. */
static bool is_offered(const struct search *search, uint32_t id)
{
    const struct gpustat_plan_test *test = search->test;
    const struct gpustat_ids *nodes = test->candidate->reservation
                                          ? &test->candidate->reservation->nodes
                                          : &test->candidate->partition->nodes;

    return gpustat_ids_have(nodes, id) && gpustat_takes_jobs(&test->sched->cluster->nodes[id]);
}

static bool is_reserved_whole(const struct search *search, uint32_t id)
{
    const struct gpustat_candidate *candidate = search->test->candidate;
    const struct gpustat_node_resv *node_resv = search->job.sched->nodes[id].node->resv_list;

    for (; node_resv; node_resv = node_resv->next)
        if (node_resv->cores == 0 && node_resv->reservation != candidate->reservation &&
            node_resv->reservation->end > search->from &&
            node_resv->reservation->start < search->from + candidate->time_limit)
            return true;
    return false;
}

static bool runs_in_try(const struct search *search, const struct gpustat_running *running)
{
    for (size_t i = 0; i < running->nodes.count; i++) {
        uint32_t id = running->nodes.at[i];
        if (is_offered(search, id) && !is_reserved_whole(search, id) &&
            !is_planned(search->test, id, search->from, search->from + search->seconds))
            return true;
    }
    return false;
}

/* The next running job from *position on that the stages have to take away, or NULL. */
static const struct gpustat_running *next_to_end(const struct search *search, size_t *position)
{
    const struct gpustat_sched *sched = search->job.sched;

    while (*position < sched->running_count) {
        const struct gpustat_running *running = sched->running[(*position)++];
        bool is_gone = gpustat_preempted_at(&search->job, running) ||
                       (sched->is_24_11 && running->end_time <= search->from);
        if (running->turn < search->job.at_turn && !is_gone)
            return running;
    }
    return NULL;
}

/* The last end of a job in the stage that holds `time`. Each stage reaches twice as far as the one
 * before. Slurm ends one by the very next job to end, wherever that runs. */
static int64_t end_of_stage(const struct search *search, int64_t time)
{
    int64_t growth = search->job.sched->schedule->bf_window_linear;
    int64_t length = FIRST_STAGE_SECONDS;
    int64_t origin = 0;
    int64_t last = 0;
    size_t position = 0;

    for (const struct gpustat_running *next = next_to_end(search, &position); next;) {
        const struct gpustat_running *running = next;
        next = next_to_end(search, &position);
        if (running->end_time >= GPUSTAT_UNLIMITED)
            break;
        if (!runs_in_try(search, running))
            continue;

        last = running->end_time;
        if (!origin)
            origin = last - last % length + length;
        if (next && next->end_time <= origin + length)
            continue;
        if (last >= time || !next)
            break;

        if (growth)
            length += (next->end_time - origin - length + growth - 1) / growth * growth;
        while (next->end_time > origin + length)
            length *= 2;
    }

    search->job.sched->cache->work += (int64_t)position;
    return gpustat_max(last, time);
}

static struct gpustat_ids pick_nodes(struct search *search, int64_t time)
{
    const struct gpustat_sched *sched = search->job.sched;
    const struct gpustat_candidate *candidate = search->test->candidate;
    size_t count = 0;

    for (size_t i = 0; i < candidate->nodes.count; i++) {
        if (search->room_from[i] > time || !is_in_try(search, i))
            continue;

        gpustat_test_node(&search->job, candidate->nodes.at[i]);
        struct gpustat_held held = gpustat_held_at(&search->job, time);
        sched->cache->fits[count++] = gpustat_fit_of(&search->job, &held);
    }
    return gpustat_pick_nodes(sched->pool, candidate, sched->cache->fits, count);
}

/* Before 24.11, backfill looks for its next try no further than one slot past the job's run. */
static bool is_out_of_sight(const struct search *search, int64_t time)
{
    const struct gpustat_plans *plans = &search->test->pass->plans;
    int64_t end = search->from + search->seconds;
    int64_t seen = 0;

    if (search->job.sched->is_24_11 || search->test->is_asked)
        return false;

    for (size_t i = 2 * first_after(plans, end); time > end && i < 2 * plans->count; i++) {
        const struct gpustat_planned_job *planned = plans->at[i / 2];
        int64_t edge = i % 2 ? planned->end : planned->begin;
        search->job.sched->cache->work += i % 8 == 0;

        /* Where one plan follows another on its nodes, no slot ends. */
        int64_t beside = i % 2 ? edge : edge - 1;
        if (edge <= end || edge >= time ||
            is_planned(search->test, planned->nodes.at[0], beside, beside))
            continue;
        if (seen && seen != edge)
            return true;
        seen = edge;
    }
    return false;
}

static int64_t next_plan_end(const struct search *search)
{
    const struct gpustat_plan_test *test = search->test;
    const struct gpustat_plans *plans = &test->pass->plans;

    for (size_t i = first_after(plans, search->from); i < plans->count; i++) {
        const struct gpustat_planned_job *planned = plans->at[i];
        if (!is_ahead(test, planned))
            continue;

        for (size_t n = 0; n < planned->nodes.count; n++) {
            uint32_t id = planned->nodes.at[n];
            if (is_offered(search, id) && !is_reserved_whole(search, id) &&
                !is_planned(test, id, planned->end, planned->end))
                return is_out_of_sight(search, planned->end) ? GPUSTAT_UNLIMITED : planned->end;
        }
    }
    return GPUSTAT_UNLIMITED;
}

/* GPUSTAT_UNLIMITED if there is none. */
static int64_t next_try(const struct search *search)
{
    const struct gpustat_sched *sched = search->job.sched;
    int64_t resolution = resolution_of(sched);
    int64_t first_end = GPUSTAT_UNLIMITED;
    bool is_in_the_way = false;

    /* If any reservation is in the way, it goes by the end of the first to end. */
    for (size_t r = 0; r < sched->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &sched->cluster->reservations[r];
        if (reservation->end <= search->from)
            continue;
        first_end = gpustat_min(first_end, reservation->end);

        if (reservation == search->test->candidate->reservation ||
            reservation->start >= search->from + search->test->candidate->time_limit)
            continue;
        for (size_t n = 0; !is_in_the_way && n < reservation->nodes.count; n++)
            is_in_the_way = is_offered(search, reservation->nodes.at[n]);
    }

    int64_t after = (first_end + resolution - 1) / resolution * resolution + 1;
    return gpustat_min(next_plan_end(search), is_in_the_way ? after : GPUSTAT_UNLIMITED);
}

/* Slurm's own plan may run into a reservation, but its job then does not start. */
static bool collides(struct search *search, const struct gpustat_planned_job *slot)
{
    for (size_t i = 0; i < slot->nodes.count; i++)
        if (is_planned(search->test, slot->nodes.at[i], slot->begin, slot->end - 1) ||
            (search->test->is_asked && is_reserved(search, slot->nodes.at[i], slot->start_time)))
            return true;
    return false;
}

/* Returns the time of the next try, or 0 once it has filled the slot. */
static int64_t try_from(struct search *search, struct gpustat_planned_job *slot)
{
    const struct gpustat_sched *sched = search->job.sched;
    int64_t now = search->job.time;
    int64_t room = earliest_room(search);

    if (search->test->now_only && room > now)
        return GPUSTAT_UNLIMITED;
    if (room > now || search->from > now) {
        int64_t later = next_try(search);
        if (room >= GPUSTAT_UNLIMITED || room > later)
            return later;

        /* From 24.11, the jobs that end before a try are gone from its start. A forecast does
         * without the stages, which cost much and change little. */
        if (sched->is_24_11 && room <= search->from)
            room = search->from;
        else if (room > now && !sched->is_narrowed)
            room = end_of_stage(search, room);
        if (room > later)
            return later;
    }

    struct gpustat_planned_job found =
        gpustat_slot_for(sched, gpustat_max(room, search->from), search->seconds);
    found.nodes = pick_nodes(search, room);
    if (found.start_time > now && collides(search, &found))
        return found.start_time > search->from ? found.start_time
                                               : search->from + resolution_of(sched);

    *slot = found;
    return 0;
}

struct gpustat_planned_job gpustat_find_slot(const struct gpustat_plan_test *test)
{
    const struct gpustat_sched *sched = test->sched;
    const struct gpustat_candidate *candidate = test->candidate;
    struct search search = {
        .test = test,
        .job = {sched, candidate, test->at_turn, test->pass->time, NULL, {0}},
        .seconds = gpustat_planned_seconds(sched, candidate),
        .room_from = sched->cache->times,
        .from = test->pass->time,
    };

    sched->cache->work += (int64_t)candidate->nodes.count;
    for (size_t i = 0; i < candidate->nodes.count; i++)
        search.room_from[i] = gpustat_test_node(&search.job, candidate->nodes.at[i])
                                  ? gpustat_room_from(&search.job)
                                  : GPUSTAT_UNLIMITED;

    int64_t last = test->is_asked ? GPUSTAT_UNLIMITED - 1 : bf_window_end(sched, test->pass);
    if (candidate->reservation) {
        search.from = gpustat_max(search.from, candidate->reservation->start);
        last = gpustat_min(last, candidate->reservation->end);
    }

    struct gpustat_planned_job slot = {0};
    while (search.from && search.from <= last)
        search.from = try_from(&search, &slot);
    return slot.start_time <= last ? slot : (struct gpustat_planned_job){0};
}
