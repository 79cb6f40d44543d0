#include "outlook.h"

#include "base/time_units.h"
#include "base/words.h"
#include "model/fit/defaults.h"
#include "model/fit/why_not.h"
#include "model/policy/limit_use.h"

enum {
    TIME_TO_PASTE = 5 * GPUSTAT_MINUTE_SECONDS
};

int64_t gpustat_safe_seconds(const struct gpustat_window *window)
{
    if (window->closes_in >= GPUSTAT_UNLIMITED)
        return window->seconds;
    return gpustat_max(0, gpustat_min(window->seconds, window->closes_in - TIME_TO_PASTE));
}

/* A reservation lists either those who may use it, or after a minus sign those who may not. */
static bool is_listed(struct gpustat_pool *pool, const char *list, const struct gpustat_list *names)
{
    if (!list || !*list)
        return true;
    if (*list != '-')
        return gpustat_commas_have_any(list, names);

    for (size_t i = 0; i < names->count; i++)
        if (gpustat_commas_have(list, gpustat_span_of(gpustat_print(pool, "-%s", names->items[i]))))
            return false;
    return true;
}

static bool may_use(struct gpustat_pool *pool, const struct gpustat_reservation *reservation,
                    const struct gpustat_request *request, const struct gpustat_limits *limits)
{
    const char *user = request->user;
    const struct gpustat_list only_user = {.count = 1, .items = &user};

    return is_listed(pool, reservation->users, &only_user) &&
           is_listed(pool, reservation->groups, &request->groups) &&
           is_listed(pool, reservation->accounts, &limits->accounts);
}

const char *gpustat_why_barred(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                               const struct gpustat_limits *limits)
{
    struct gpustat_choice shortest = *choice;
    shortest.seconds = GPUSTAT_MINUTE_SECONDS;

    const char *why = gpustat_why_partition_refuses(pool, &shortest);
    if (!why)
        why = gpustat_why_excluded(pool, choice->partition, limits);

    const struct gpustat_reservation *reservation = choice->reservation;
    if (!why && reservation && !may_use(pool, reservation, &choice->survey->query->request, limits))
        why = gpustat_print(pool, "no access: reservation %s is for others", reservation->name);
    return why;
}

static bool keeps_only_cores(const struct gpustat_reservation *reservation)
{
    for (size_t i = 0; i < reservation->cores.count; i++)
        if (reservation->cores.at[i])
            return true;
    return reservation->flags & GPUSTAT_RESERVATION_GRES;
}

const char *gpustat_doubt_of(const struct gpustat_choice *choice,
                             const struct gpustat_limits *limits)
{
    const struct gpustat_reservation *reservation = choice->reservation;

    if (reservation && !reservation->users && !reservation->accounts && !reservation->groups)
        return "a snapshot does not say who may use a reservation";
    if (reservation && keeps_only_cores(reservation))
        return "Slurm does not say what is free in a reservation of parts of nodes";
    return limits->doubt;
}

struct gpustat_allowance gpustat_allowance_on(struct gpustat_pool *pool,
                                              const struct gpustat_choice *choice,
                                              const struct gpustat_limits *limits,
                                              const struct gpustat_openings *openings)
{
    struct gpustat_choice charged = *choice;
    charged.shares = NULL;
    charged.share_count = 0;
    charged.nodes = (struct gpustat_list){0};

    size_t wanted = (size_t)choice->survey->query->request.nodes;
    for (size_t i = 0; i < openings->count && i < wanted; i++) {
        struct gpustat_share *share = GPUSTAT_APPEND(pool, charged.shares, charged.share_count);
        if (share) {
            *share = gpustat_share_on(choice, openings->at[i].node);
            share->has_room = true;
        }
    }

    /* Only a limit on nodes asks which ones the job could have. */
    for (size_t l = 0; l < limits->count && charged.nodes.count == 0; l++)
        for (size_t i = 0; limits->at[l].nodes_in_use.count && i < openings->count; i++)
            gpustat_list_add(pool, &charged.nodes, openings->at[i].node->node->name);

    return gpustat_find_allowance(pool, &charged, limits);
}

static const char *what_closes(const struct gpustat_board *board,
                               const struct gpustat_opening *opening, int64_t seconds)
{
    struct gpustat_pool *pool = board->pool;

    if (seconds < opening->seconds)
        return "jobs that wait ahead";
    if (opening->claim)
        return gpustat_print(pool, "a job planned for %s",
                             gpustat_moment_text(pool, opening->claim->start, board->now));
    if (opening->reservation)
        return gpustat_print(pool, "reservation %s at %s", opening->reservation->name,
                             gpustat_moment_text(pool, opening->reservation->start, board->now));
    return NULL;
}

static void cut_window(struct gpustat_window *window, int64_t seconds, const char *cause)
{
    if (seconds >= window->seconds)
        return;

    window->seconds = gpustat_max(0, seconds - seconds % GPUSTAT_MINUTE_SECONDS);
    window->cause = cause;
}

struct gpustat_window gpustat_window_of(const struct gpustat_board *board,
                                        const struct gpustat_choice *choice,
                                        const struct gpustat_allowance *allowance,
                                        const struct gpustat_opening *opening, int64_t seconds)
{
    struct gpustat_window window = {.seconds = GPUSTAT_UNLIMITED, .closes_in = seconds};

    if (!(choice->lifted & GPUSTAT_LIFTS_TIME))
        cut_window(&window, choice->partition->max_seconds, "the partition's limit");
    if (allowance->shortest)
        cut_window(&window, allowance->seconds,
                   gpustat_limit_in_words(board->pool, allowance->shortest));
    if (seconds < window.seconds)
        cut_window(&window, seconds, what_closes(board, opening, seconds));

    if (choice->reservation) {
        int64_t left = choice->reservation->end - board->now - GPUSTAT_MINUTE_SECONDS;
        window.closes_in = gpustat_min(window.closes_in, left - left % GPUSTAT_MINUTE_SECONDS);
        cut_window(&window, left, "the end of the reservation");
    }
    return window;
}

/* Where the job has no room, the limits are held against any nodes that it could get. */
static struct gpustat_openings stand_ins(struct gpustat_pool *pool,
                                         const struct gpustat_choice *choice)
{
    const struct gpustat_ids *candidates = &choice->candidates;
    const struct gpustat_request *request = &choice->survey->query->request;
    struct gpustat_openings openings = {0};

    for (size_t i = 0; i < candidates->count && (int64_t)openings.count < request->nodes; i++) {
        const struct gpustat_gpu_node *node = choice->survey->by_id[candidates->at[i]];
        const struct gpustat_stock *stock = gpustat_stock_for(choice, node);
        if (stock && stock->total >= request->gpus &&
            GPUSTAT_APPEND(pool, openings.at, openings.count))
            openings.at[openings.count - 1].node = node;
    }
    return openings;
}

static void note_limit(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                       const struct gpustat_allowance *allowance, struct gpustat_outlook *outlook)
{
    outlook->limit = allowance->stopper;
    if (!outlook->limit && choice->seconds > allowance->seconds)
        outlook->limit = allowance->shortest;

    if (!outlook->limit)
        return;

    outlook->exceeds_limit = allowance->exceeded != NULL;
    if (outlook->exceeds_limit) {
        outlook->limit = allowance->exceeded;
        outlook->why = gpustat_cap_in_words(pool, outlook->limit);
    } else {
        outlook->why = gpustat_limit_in_words(pool, outlook->limit);
    }
}

static void judge_without_room(const struct gpustat_board *board,
                               const struct gpustat_choice *choice,
                               const struct gpustat_limits *limits, const struct gpustat_rank *rank,
                               struct gpustat_outlook *outlook)
{
    struct gpustat_openings anywhere = stand_ins(board->pool, choice);
    if ((int64_t)anywhere.count < choice->survey->query->request.nodes)
        return;

    struct gpustat_allowance allowance =
        gpustat_allowance_on(board->pool, choice, limits, &anywhere);
    note_limit(board->pool, choice, &allowance, outlook);

    if (!outlook->limit && !board->sees_jobs && gpustat_may_preempt(board, rank)) {
        outlook->start = GPUSTAT_MAY_START;
        outlook->why = "PrivateData hides the jobs that it might preempt";
    }
}

static struct gpustat_list lasting_nodes(struct gpustat_pool *pool,
                                         const struct gpustat_choice *choice,
                                         const struct gpustat_openings *openings, int64_t idle_gpus)
{
    struct gpustat_list names = {0};

    for (size_t i = 0; i < openings->count; i++) {
        const struct gpustat_opening *opening = &openings->at[i];
        if (opening->seconds >= choice->seconds && opening->idle_gpus >= idle_gpus)
            gpustat_list_add(pool, &names, opening->node->node->name);
    }
    return names;
}

/* Lists the nodes that last long enough, and notes whether the job needs to preempt for them. */
static void note_nodes(struct gpustat_pool *pool, const struct gpustat_choice *choice,
                       const struct gpustat_openings *openings, struct gpustat_outlook *outlook)
{
    const struct gpustat_request *request = &choice->survey->query->request;

    outlook->nodes = lasting_nodes(pool, choice, openings, request->gpus);
    outlook->preempts = (int64_t)outlook->nodes.count < request->nodes;
    if (outlook->preempts)
        outlook->nodes = lasting_nodes(pool, choice, openings, 0);
}

static void judge_with_room(const struct gpustat_board *board, const struct gpustat_choice *choice,
                            const struct gpustat_limits *limits, struct gpustat_openings *openings,
                            struct gpustat_outlook *outlook)
{
    struct gpustat_pool *pool = board->pool;
    struct gpustat_allowance allowance = gpustat_allowance_on(pool, choice, limits, openings);
    note_limit(pool, choice, &allowance, outlook);
    if (allowance.stopper)
        return;

    /* The job's last node decides. */
    const struct gpustat_opening *last = &openings->at[choice->survey->query->request.nodes - 1];
    struct gpustat_window widest =
        gpustat_window_of(board, choice, &allowance, last, last->seconds);
    gpustat_sort_by_sureness(openings);

    const char *doubt = gpustat_doubt_of(choice, limits);
    outlook->doubt_lasts = doubt || (board->schedule->flags & GPUSTAT_PLAN_HIDDEN);
    if (!doubt)
        outlook->window = gpustat_window_of(board, choice, &allowance, last, last->sure_seconds);

    if (choice->seconds > widest.seconds) {
        if (!outlook->limit)
            outlook->why = gpustat_print(pool, "the GPUs are free only for %s, because of %s",
                                         gpustat_duration_text(pool, widest.seconds), widest.cause);
        return;
    }

    note_nodes(pool, choice, openings, outlook);
    outlook->start =
        choice->seconds <= outlook->window.seconds ? GPUSTAT_STARTS : GPUSTAT_MAY_START;
    for (size_t i = 0; outlook->start == GPUSTAT_MAY_START && !doubt && i < openings->count; i++)
        if (openings->at[i].seconds >= choice->seconds)
            doubt = openings->at[i].doubt;
    outlook->why = doubt;
}

struct gpustat_outlook gpustat_judge_start(const struct gpustat_board *board,
                                           const struct gpustat_choice *choice,
                                           const struct gpustat_limits *limits,
                                           const struct gpustat_rank *rank)
{
    struct gpustat_outlook outlook = {
        .start = GPUSTAT_WAITS,
        .why = gpustat_why_barred(board->pool, choice, limits),
        .is_preemptible = gpustat_is_preemptible(board, choice, rank),
    };
    outlook.is_barred = outlook.why != NULL;
    if (outlook.is_barred || (choice->reservation && choice->reservation->start > board->now))
        return outlook;

    /* A report has many outlooks, and none of them keeps its openings. */
    struct gpustat_pool scratch = {0};
    struct gpustat_board on_scratch = *board;
    on_scratch.pool = &scratch;
    struct gpustat_openings openings = gpustat_find_openings(&on_scratch, choice, rank);

    outlook.has_room = (int64_t)openings.count >= choice->survey->query->request.nodes;
    if (outlook.has_room) {
        judge_with_room(board, choice, limits, &openings, &outlook);
    } else {
        if (openings.others_wait)
            outlook.why = "the idle GPUs are kept for jobs that wait ahead";
        judge_without_room(board, choice, limits, rank, &outlook);
    }

    board->pool->failed = board->pool->failed || scratch.failed;
    gpustat_pool_release(&scratch);
    return outlook;
}
