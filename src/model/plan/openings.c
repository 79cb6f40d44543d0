/* Slurm has two schedulers. The main one starts a job on any node that no waiting job ahead of it
 * could use, and knows nothing of plans. Backfill starts it on the other nodes too, if it would end
 * before the plan for a job ahead takes the node. */
#include "openings.h"

#include "base/time_units.h"
#include "model/fit/defaults.h"
#include "vacancy.h"

#include <stdlib.h>

#define NO_PLAN "the snapshot holds no plan (take a new one)"
#define HIDDEN "PrivateData hides the jobs that wait, and Slurm's plan for them"
#define NOT_YET "Slurm has yet to plan for the latest changes"
#define TOO_FAR_BACK "backfill has not come to the end of the queue"
#define ELSEWHERE "jobs that wait in several partitions may have plans that Slurm does not show"

/* Slurm flags a planned node, without saying from when: an idle one, and from 24.11 a partly used
 * one too. Everyone sees that flag. */
static bool is_visibly_unplanned(const struct gpustat_board *board, const struct gpustat_node *node)
{
    if ((node->flags & GPUSTAT_NODE_PLANNED) || !(board->schedule->flags & GPUSTAT_BACKFILLS))
        return false;
    if (node->cpus_used == 0)
        return true;
    return node->cpus_used < node->cpus && gpustat_runs_at_least(board->cluster, 24, 11);
}

static void take_claim(struct gpustat_contest *contest, const struct gpustat_claim *claim)
{
    if (claim->flags & GPUSTAT_CLAIM_LINE)
        contest->jobs += claim->amount;
    if (claim->flags & GPUSTAT_CLAIM_FLOATING)
        contest->is_floated = true;
    if (claim->flags & GPUSTAT_CLAIM_UNREACHED)
        contest->doubt = TOO_FAR_BACK;

    bool is_earlier = !contest->first || claim->start < contest->first->start;
    if ((claim->flags & GPUSTAT_CLAIM_PLANNED) && is_earlier)
        contest->first = claim;
}

struct gpustat_contest gpustat_contest_on(const struct gpustat_board *board,
                                          const struct gpustat_node *node,
                                          const struct gpustat_rank *rank)
{
    const struct gpustat_schedule *schedule = board->schedule;
    struct gpustat_contest contest = {0};

    for (const struct gpustat_claim_link *link = board->claims[node - board->cluster->nodes]; link;
         link = link->next) {
        if (link->claim->flags & GPUSTAT_CLAIM_VACATED)
            contest.doubt = NOT_YET;
        else if (gpustat_is_ahead(board, link->claim, rank))
            take_claim(&contest, link->claim);
    }

    if (contest.jobs == 0)
        contest = (struct gpustat_contest){0};
    if (schedule->most_tested && contest.jobs >= schedule->most_tested && rank->priority == 0)
        contest.doubt = TOO_FAR_BACK;

    if (!board->has_plan)
        contest.doubt = NO_PLAN;
    else if ((schedule->flags & GPUSTAT_PLAN_HIDDEN) && !is_visibly_unplanned(board, node))
        contest.doubt = HIDDEN;
    return contest;
}

static bool shares_a_node(const struct gpustat_board *board, const struct gpustat_choice *choice,
                          const struct gpustat_claim *claim)
{
    const struct gpustat_ids *candidates = &choice->candidates;

    for (size_t i = 0; i < candidates->count; i++)
        for (const struct gpustat_claim_link *link = board->claims[candidates->at[i]]; link;
             link = link->next)
            if (link->claim == claim)
                return true;
    return false;
}

struct gpustat_claim gpustat_sum_floating(const struct gpustat_board *board,
                                          const struct gpustat_choice *choice,
                                          const struct gpustat_rank *rank)
{
    struct gpustat_claim sum = {.start = GPUSTAT_UNLIMITED};

    for (size_t c = 0; c < board->schedule->claim_count; c++) {
        const struct gpustat_claim *claim = &board->schedule->claims[c];
        if ((claim->flags & GPUSTAT_CLAIM_FLOATING) && gpustat_is_ahead(board, claim, rank) &&
            shares_a_node(board, choice, claim)) {
            sum.amount += claim->amount;
            sum.start = gpustat_min(sum.start, claim->start);
        }
    }
    return sum;
}

/* The longest time limit, in whole minutes, of a job that the next pass starts and that must be
 * over by `time`. */
static int64_t seconds_before(const struct gpustat_board *board, int64_t time)
{
    int64_t next_pass = board->now + board->schedule->interval + GPUSTAT_MINUTE_SECONDS / 2;
    int64_t seconds = gpustat_max(0, time - next_pass);

    return seconds - seconds % GPUSTAT_MINUTE_SECONDS;
}

/* Backfill rounds the start of a plan down to its resolution. */
static int64_t seconds_before_plan(const struct gpustat_board *board, int64_t start)
{
    return seconds_before(board, start - start % gpustat_max(board->schedule->resolution, 1));
}

/* `node` is the opening's, or a vacancy of it. */
static void mind_reservations(const struct gpustat_board *board,
                              const struct gpustat_choice *choice,
                              const struct gpustat_gpu_node *node, struct gpustat_need need,
                              struct gpustat_opening *opening)
{
    for (const struct gpustat_booking *booking = node->bookings; booking; booking = booking->next) {
        const struct gpustat_reservation *reservation = booking->reservation;
        int64_t seconds = seconds_before(board, reservation->start);
        if (reservation->start <= board->now || seconds >= opening->seconds)
            continue;

        /* One that takes only some cores may leave enough. */
        need.seconds = reservation->start - board->now;
        if (gpustat_room_on(choice, node, need) < opening->gpus) {
            opening->seconds = seconds;
            opening->reservation = reservation;
        }
    }
}

static void mind_contest(const struct gpustat_board *board, const struct gpustat_contest *contest,
                         struct gpustat_opening *opening)
{
    if (contest->jobs && !(board->schedule->flags & GPUSTAT_BACKFILLS))
        opening->seconds = 0;

    if (contest->first && seconds_before_plan(board, contest->first->start) < opening->seconds) {
        opening->seconds = seconds_before_plan(board, contest->first->start);
        opening->claim = contest->first;
        opening->reservation = NULL;
    }

    opening->doubt = contest->doubt;
    if (!contest->doubt)
        opening->sure_seconds = opening->seconds;
}

/* False if the job could preempt nobody here at once. */
static bool vacate_victims(const struct gpustat_board *board, const struct gpustat_gpu_node *node,
                           const struct gpustat_rank *rank, struct gpustat_vacancy *vacancy)
{
    bool has_begun = false;

    for (const struct gpustat_tenancy *at = board->tenancies[node->node - board->cluster->nodes];
         at; at = at->next) {
        if (gpustat_preempted_at(board, at->job, rank) != board->now)
            continue;
        if (!has_begun && !gpustat_begin_vacancy(vacancy, board, node))
            return false;

        has_begun = true;
        gpustat_vacate(vacancy, at);
    }
    return has_begun;
}

struct gpustat_opening gpustat_find_room(const struct gpustat_board *board,
                                         const struct gpustat_choice *choice,
                                         const struct gpustat_gpu_node *node,
                                         const struct gpustat_rank *preemptor)
{
    struct gpustat_share share = gpustat_share_on(choice, node);
    struct gpustat_need need = gpustat_need_of(choice, &share);
    need.seconds = 0;

    struct gpustat_opening opening = {.node = node, .seconds = GPUSTAT_UNLIMITED};
    opening.idle_gpus = gpustat_room_on(choice, node, need);
    opening.gpus = opening.idle_gpus;

    struct gpustat_vacancy vacancy;
    if (preemptor && vacate_victims(board, node, preemptor, &vacancy)) {
        node = &vacancy.node;
        opening.gpus = gpustat_room_on(choice, node, need);
    }

    mind_reservations(board, choice, node, need, &opening);
    return opening;
}

static int compare_windows(const void *first, const void *second)
{
    const struct gpustat_opening *a = first;
    const struct gpustat_opening *b = second;

    if (a->seconds != b->seconds)
        return gpustat_order(b->seconds, a->seconds);
    if (a->gpus != b->gpus)
        return gpustat_order(b->gpus, a->gpus);
    return gpustat_order(a->node - b->node, 0);
}

static int compare_sure_windows(const void *first, const void *second)
{
    const struct gpustat_opening *a = first;
    const struct gpustat_opening *b = second;

    if (a->sure_seconds != b->sure_seconds)
        return gpustat_order(b->sure_seconds, a->sure_seconds);
    return compare_windows(a, b);
}

void gpustat_sort_by_sureness(struct gpustat_openings *openings)
{
    for (size_t i = 0; i < openings->count; i++)
        if (openings->at[i].doubt) {
            qsort(openings->at, openings->count, sizeof *openings->at, compare_sure_windows);
            return;
        }
}

/* At worst, the jobs whose nodes are not known take those with the longest windows. */
static void mind_floating_claims(const struct gpustat_board *board,
                                 const struct gpustat_choice *choice,
                                 const struct gpustat_rank *rank, struct gpustat_openings *openings)
{
    struct gpustat_claim floating = gpustat_sum_floating(board, choice, rank);
    int64_t seconds = seconds_before_plan(board, floating.start);

    for (size_t i = 0; i < openings->count && floating.amount > 0; i++) {
        struct gpustat_opening *opening = &openings->at[i];
        if (opening->sure_seconds <= seconds ||
            !gpustat_contest_on(board, opening->node->node, rank).is_floated)
            continue;

        opening->sure_seconds = seconds;
        opening->doubt = floating.start ? ELSEWHERE : NOT_YET;
        floating.amount--;
    }
}

struct gpustat_openings gpustat_find_openings(const struct gpustat_board *board,
                                              const struct gpustat_choice *choice,
                                              const struct gpustat_rank *rank)
{
    const struct gpustat_ids *candidates = &choice->candidates;
    const struct gpustat_rank *preemptor = gpustat_may_preempt(board, rank) ? rank : NULL;
    int64_t wanted = choice->survey->query->request.gpus;
    struct gpustat_openings openings = {0};

    for (size_t i = 0; i < candidates->count; i++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[i]];
        const struct gpustat_stock *stock = gpustat_stock_for(choice, node);
        if (!stock || stock->total - (preemptor ? 0 : stock->whole) < wanted)
            continue;

        struct gpustat_opening opening = gpustat_find_room(board, choice, node, preemptor);
        if (opening.gpus < wanted)
            continue;

        struct gpustat_contest contest = gpustat_contest_on(board, node->node, rank);
        mind_contest(board, &contest, &opening);
        if (opening.seconds == 0)
            openings.others_wait = openings.others_wait || !opening.reservation;
        else if (GPUSTAT_APPEND(board->pool, openings.at, openings.count))
            openings.at[openings.count - 1] = opening;
    }

    if (openings.count) {
        qsort(openings.at, openings.count, sizeof *openings.at, compare_windows);
        mind_floating_claims(board, choice, rank, &openings);
    }
    return openings;
}
