/* As backfill does it: a node has room once enough of its running jobs have reached their limits,
 * and a plan or a reservation takes the whole node for as long as it lasts. */
#include "forecast.h"

#include "base/time_units.h"
#include "model/fit/defaults.h"
#include "openings.h"
#include "stages.h"
#include "vacancy.h"

#include <stdlib.h>

#define NEVER GPUSTAT_UNLIMITED
#define MOST_ROUNDS 4

/* Two forecasts this close are one answer. */
enum {
    TOLERANCE = 2 * GPUSTAT_MINUTE_SECONDS
};

struct period {
    int64_t from, to;
    uint32_t node;
};

struct periods {
    size_t count;
    struct period *at;
};

struct departure {
    int64_t time;
    const struct gpustat_tenancy *tenancy;
};

struct forecaster {
    const struct gpustat_board *board;
    const struct gpustat_choice *choice;
    const struct gpustat_rank *rank;
    struct periods *taken; /* for each of the cluster's nodes: when it is another's */

    /* Of one round. */
    int64_t from;
    bool *is_clear; /* for each node: nothing takes it from a job that starts at `from` */
    struct gpustat_stages stages;
    struct periods chances; /* when the job could start on each node */
};

static void add_period(struct gpustat_pool *pool, struct periods *periods, struct period period)
{
    struct period *added = GPUSTAT_APPEND(pool, periods->at, periods->count);
    if (added)
        *added = period;
}

/* A period and a departure both begin with their time. */
static void sort_by_time(void *items, size_t count, size_t size)
{
    if (count > 1)
        qsort(items, count, size, gpustat_compare_int64);
}

/* `is_clear` is that of the node in question. */
static int64_t departure_of(const struct forecaster *forecaster, const struct gpustat_job *job,
                            bool is_clear)
{
    const struct gpustat_board *board = forecaster->board;
    int64_t preempted = gpustat_preempted_at(board, job, forecaster->rank);
    int64_t time = job->end_time ? job->end_time : NEVER;

    if (time <= board->now)
        time = gpustat_min(gpustat_max(time + board->schedule->overrun, board->now), NEVER);
    else if (is_clear)
        time = gpustat_stage_of(&forecaster->stages, time);
    return preempted ? gpustat_min(time, preempted) : time;
}

/* When the node has room, reservations aside. */
static int64_t room_from(const struct forecaster *forecaster, const struct gpustat_gpu_node *node,
                         uint32_t id)
{
    const struct gpustat_board *board = forecaster->board;
    const struct gpustat_choice *choice = forecaster->choice;
    struct gpustat_share share = gpustat_share_on(choice, node);
    struct gpustat_need need = gpustat_need_of(choice, &share);

    struct gpustat_vacancy vacancy;
    if (!gpustat_begin_vacancy(&vacancy, board, node))
        return NEVER;
    vacancy.record.flags &= ~(int64_t)GPUSTAT_NODE_COMPLETING;
    if (node->bookings && !choice->reservation) {
        vacancy.node.bookings = NULL;
        vacancy.record.flags &= ~(int64_t)(GPUSTAT_NODE_RESERVED | GPUSTAT_NODE_MAINTENANCE);
    }
    need.seconds = 0;

    struct departure *departures = NULL;
    size_t count = 0;
    for (const struct gpustat_tenancy *at = board->tenancies[id]; at; at = at->next)
        if (GPUSTAT_APPEND(board->pool, departures, count))
            departures[count - 1] =
                (struct departure){departure_of(forecaster, at->job, forecaster->is_clear[id]), at};
    sort_by_time(departures, count, sizeof *departures);

    int64_t time = board->now;
    for (size_t i = 0;
         gpustat_room_on(choice, &vacancy.node, need) < choice->survey->query->request.gpus; i++) {
        if (i == count)
            return NEVER;
        time = departures[i].time;
        gpustat_vacate(&vacancy, departures[i].tenancy);
    }
    return time;
}

/* When the node is another's. `node` is NULL for one without GPUs. */
static struct periods find_taken(const struct forecaster *forecaster,
                                 const struct gpustat_gpu_node *node, uint32_t id)
{
    const struct gpustat_board *board = forecaster->board;
    struct periods taken = {0};

    for (const struct gpustat_booking *booking = node ? node->bookings : NULL; booking;
         booking = booking->next) {
        const struct gpustat_reservation *reservation = booking->reservation;
        bool leaves_room = booking->cores && !(reservation->flags & GPUSTAT_RESERVATION_GRES) &&
                           !gpustat_takes_whole_nodes(forecaster->choice);
        if (reservation != forecaster->choice->reservation && !leaves_room)
            add_period(board->pool, &taken,
                       (struct period){reservation->start, reservation->end, id});
    }

    for (const struct gpustat_claim_link *link = board->claims[id]; link; link = link->next) {
        const struct gpustat_claim *claim = link->claim;
        int64_t resolution = gpustat_max(board->schedule->resolution, 1);
        if ((claim->flags & GPUSTAT_CLAIM_PLANNED) &&
            gpustat_is_ahead(board, claim, forecaster->rank))
            add_period(board->pool, &taken,
                       (struct period){claim->start - claim->start % resolution,
                                       claim->end - claim->end % resolution, id});
    }

    sort_by_time(taken.at, taken.count, sizeof *taken.at);
    return taken;
}

/* The ends of the plans and reservations on the partition's nodes, around a time. */
struct boundaries {
    int64_t before, after;
};

static struct boundaries boundaries_around(const struct forecaster *forecaster, int64_t time)
{
    const struct gpustat_ids *nodes = &forecaster->choice->partition->nodes;
    struct boundaries found = {.before = forecaster->board->now, .after = NEVER};

    for (size_t n = 0; n < nodes->count; n++) {
        const struct periods *taken = &forecaster->taken[nodes->at[n]];
        for (size_t i = 0; i < taken->count; i++) {
            if (taken->at[i].to <= time)
                found.before = gpustat_max(found.before, taken->at[i].to);
            else
                found.after = gpustat_min(found.after, taken->at[i].to);
        }
    }
    return found;
}

/* The stages depend on which nodes backfill considers, for a start at `from`. */
static void find_stages(struct forecaster *forecaster)
{
    const struct gpustat_board *board = forecaster->board;
    const struct gpustat_ids *nodes = &forecaster->choice->partition->nodes;
    int64_t end = forecaster->from + forecaster->choice->seconds;

    for (size_t n = 0; n < nodes->count; n++) {
        const struct periods *taken = &forecaster->taken[nodes->at[n]];
        bool is_clear =
            !(board->cluster->nodes[nodes->at[n]].flags & (GPUSTAT_NODE_DOWN | GPUSTAT_NODE_DRAIN));

        for (size_t i = 0; i < taken->count; i++)
            if (taken->at[i].from <= end && taken->at[i].to > forecaster->from)
                is_clear = false;
        forecaster->is_clear[nodes->at[n]] = is_clear;
    }

    forecaster->stages = gpustat_find_stages(board, forecaster->is_clear);
}

static void add_chances(struct forecaster *forecaster, const struct gpustat_gpu_node *node,
                        uint32_t id)
{
    const struct gpustat_board *board = forecaster->board;
    const struct gpustat_choice *choice = forecaster->choice;

    int64_t from = gpustat_max(room_from(forecaster, node, id), forecaster->from);
    if (choice->reservation)
        from = gpustat_max(from, choice->reservation->start);

    const struct periods taken = forecaster->taken[id];
    for (size_t i = 0; i < taken.count; i++) {
        int64_t latest = taken.at[i].from - choice->seconds;
        if (from < latest)
            add_period(board->pool, &forecaster->chances, (struct period){from, latest, id});
        from = gpustat_max(from, taken.at[i].to);
    }

    if (from < NEVER)
        add_period(board->pool, &forecaster->chances, (struct period){from, NEVER, id});
}

/* The first time at which so many nodes have a chance, or 0. `ends` is sorted, as the chances are.
 */
static int64_t first_time_with(const struct periods *chances, const int64_t *ends, int64_t nodes)
{
    size_t ended = 0;

    for (size_t i = 0; i < chances->count; i++) {
        while (ended < i && ends[ended] <= chances->at[i].from)
            ended++;
        if ((int64_t)(i + 1 - ended) >= nodes)
            return chances->at[i].from;
    }
    return 0;
}

static int64_t choose_start(const struct forecaster *forecaster)
{
    const struct periods *chances = &forecaster->chances;
    int64_t *ends = gpustat_alloc(forecaster->board->pool, chances->count, sizeof *ends);
    if (!ends)
        return 0;

    for (size_t i = 0; i < chances->count; i++)
        ends[i] = chances->at[i].to;
    sort_by_time(ends, chances->count, sizeof *ends);

    int64_t nodes = forecaster->choice->survey->query->request.nodes;
    int64_t start = first_time_with(chances, ends, nodes);

    /* Jobs whose nodes are not known may take the first that come free. */
    struct gpustat_claim floating =
        gpustat_sum_floating(forecaster->board, forecaster->choice, forecaster->rank);
    int64_t at_worst = first_time_with(chances, ends, nodes + floating.amount);
    bool is_in_time = start + forecaster->choice->seconds < floating.start;
    return is_in_time || (at_worst && at_worst - start <= TOLERANCE) ? start : 0;
}

/* False if the plan for one of the job's nodes is not known. */
static bool mind_the_plan(const struct forecaster *forecaster, struct gpustat_forecast *forecast)
{
    const struct gpustat_board *board = forecaster->board;
    const struct gpustat_ids *candidates = &forecaster->choice->candidates;

    for (size_t i = 0; i < candidates->count; i++) {
        struct gpustat_contest contest =
            gpustat_contest_on(board, &board->cluster->nodes[candidates->at[i]], forecaster->rank);
        if (contest.jobs || contest.doubt)
            forecast->is_contested = true;
        if (contest.doubt || (contest.jobs && !(board->schedule->flags & GPUSTAT_BACKFILLS)))
            return false;
    }
    return true;
}

/* Returns the start, or 0. */
static int64_t run_round(struct forecaster *forecaster)
{
    const struct gpustat_choice *choice = forecaster->choice;
    const struct gpustat_ids *candidates = &choice->candidates;
    forecaster->chances.count = 0;

    for (size_t i = 0; i < candidates->count; i++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[i]];
        if (gpustat_stock_for(choice, node))
            add_chances(forecaster, node, candidates->at[i]);
    }

    sort_by_time(forecaster->chances.at, forecaster->chances.count, sizeof(struct period));
    return choose_start(forecaster);
}

/* Backfill tries again from each end of a plan or reservation that comes before its answer. A first
 * round without stages tells which of those tries can be the last. */
static int64_t find_start(struct forecaster *forecaster)
{
    int64_t start = run_round(forecaster);
    forecaster->from = boundaries_around(forecaster, start).before;

    for (int round = 0; start && round < MOST_ROUNDS; round++) {
        find_stages(forecaster);
        start = run_round(forecaster);

        forecaster->from = boundaries_around(forecaster, forecaster->from).after;
        if (forecaster->from >= start)
            break;
    }
    return start;
}

struct gpustat_forecast gpustat_forecast(const struct gpustat_board *board,
                                         const struct gpustat_choice *choice,
                                         const struct gpustat_rank *rank)
{
    struct forecaster forecaster = {.board = board, .choice = choice, .rank = rank};
    struct gpustat_forecast forecast = {0};
    if (!mind_the_plan(&forecaster, &forecast) || !board->sees_jobs)
        return forecast;

    /* A report has many forecasts, and each needs much memory for a moment. */
    struct gpustat_pool scratch = {0};
    struct gpustat_board on_scratch = *board;
    on_scratch.pool = &scratch;
    forecaster.board = &on_scratch;
    forecaster.taken =
        gpustat_alloc(&scratch, board->cluster->node_count, sizeof *forecaster.taken);
    forecaster.is_clear = gpustat_alloc(&scratch, board->cluster->node_count, sizeof(bool));

    const struct gpustat_ids *nodes = &choice->partition->nodes;
    for (size_t i = 0; !scratch.failed && i < nodes->count; i++)
        forecaster.taken[nodes->at[i]] =
            find_taken(&forecaster, choice->survey->by_id[nodes->at[i]], nodes->at[i]);
    if (!scratch.failed)
        forecast.start = find_start(&forecaster);

    const struct periods *chances = &forecaster.chances;
    for (size_t i = 0; i < chances->count && chances->at[i].from <= forecast.start; i++)
        if (forecast.start < chances->at[i].to)
            gpustat_ids_add(board->pool, &forecast.nodes, chances->at[i].node);

    board->pool->failed = board->pool->failed || scratch.failed;
    gpustat_pool_release(&scratch);
    return forecast;
}
