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

/* Two forecasts this close are one answer. */
#define TOLERANCE (2 * GPUSTAT_MINUTE_SECONDS)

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
    struct periods chances; /* when the job could start on each node */

    bool
        *is_clear; /* for each node: nothing takes it before the job would end, if it started now */
    struct gpustat_stages stages;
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

/* False when memory runs out. */
static bool find_stages(struct forecaster *forecaster)
{
    const struct gpustat_board *board = forecaster->board;
    const struct gpustat_choice *choice = forecaster->choice;
    forecaster->is_clear = gpustat_alloc(board->pool, board->cluster->node_count, sizeof(bool));
    if (!forecaster->is_clear)
        return false;

    for (size_t i = 0; i < choice->partition->nodes.count; i++) {
        uint32_t id = choice->partition->nodes.at[i];
        struct periods taken = find_taken(forecaster, choice->survey->by_id[id], id);
        forecaster->is_clear[id] =
            taken.count == 0 || taken.at->from > board->now + choice->seconds;
    }

    forecaster->stages = gpustat_find_stages(board, forecaster->is_clear);
    return true;
}

static void add_chances(struct forecaster *forecaster, const struct gpustat_gpu_node *node,
                        uint32_t id)
{
    const struct gpustat_board *board = forecaster->board;
    const struct gpustat_choice *choice = forecaster->choice;

    int64_t from = room_from(forecaster, node, id);
    if (choice->reservation)
        from = gpustat_max(from, choice->reservation->start);

    struct periods taken = find_taken(forecaster, node, id);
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
    const struct gpustat_ids *candidates = gpustat_candidates(forecaster->choice);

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

struct gpustat_forecast gpustat_forecast(const struct gpustat_board *board,
                                         const struct gpustat_choice *choice,
                                         const struct gpustat_rank *rank)
{
    struct forecaster forecaster = {.board = board, .choice = choice, .rank = rank};
    struct gpustat_forecast forecast = {0};
    if (!mind_the_plan(&forecaster, &forecast) || !board->sees_jobs || !find_stages(&forecaster))
        return forecast;

    const struct gpustat_ids *candidates = gpustat_candidates(choice);
    for (size_t i = 0; i < candidates->count; i++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[i]];
        if (gpustat_stock_for(choice, node))
            add_chances(&forecaster, node, candidates->at[i]);
    }

    struct periods *chances = &forecaster.chances;
    sort_by_time(chances->at, chances->count, sizeof *chances->at);
    forecast.start = choose_start(&forecaster);

    for (size_t i = 0; i < chances->count && chances->at[i].from <= forecast.start; i++)
        if (forecast.start < chances->at[i].to)
            gpustat_ids_add(board->pool, &forecast.nodes, chances->at[i].node);
    return forecast;
}
