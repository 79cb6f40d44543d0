#include "steps.h"

#include "base/time_units.h"
#include "model/policy/limit_use.h"

#include <math.h>
#include <string.h>

/* Sizes past this are not tried against the limits. */
#define MOST_PER_NODE 128

/* What the openings hold that last at least some time. */
struct supply {
    size_t nodes;
    int64_t gpus, idle_gpus, per_node, gpu_mem_mib;
};

struct stepper {
    const struct gpustat_board *board;
    struct gpustat_trial *trial;
    const struct gpustat_openings *openings;
    struct gpustat_offers *offers;
    struct gpustat_offer latest;
};

/* For a job of so many GPUs and seconds, on the first of the openings. */
static struct gpustat_allowance allowance_for(const struct stepper *stepper, int64_t gpus,
                                              int64_t seconds)
{
    struct gpustat_trial *trial = stepper->trial;
    trial->query.request.gpus = gpus;
    trial->choice.seconds = seconds;

    struct gpustat_allowance allowance = gpustat_allowance_on(stepper->board->pool, &trial->choice,
                                                              &trial->limits, stepper->openings);
    trial->query.request.gpus = 1;
    return allowance;
}

/* Lowers the offer to what the limits allow for its time. Returns the time limit at which a larger
 * job would be allowed, or 0. */
static int64_t hold_to_limits(const struct stepper *stepper, struct gpustat_offer *offer)
{
    int64_t seconds = offer->window.seconds;
    const struct gpustat_limit *limit = NULL;
    int64_t next = 0;

    struct gpustat_allowance allowance = allowance_for(stepper, offer->max_per_node, seconds);
    while (offer->max_per_node > 1 && (allowance.stopper || allowance.seconds < seconds)) {
        limit = allowance.stopper ? allowance.stopper : allowance.shortest;
        next = allowance.stopper ? 0 : allowance.seconds;
        allowance = allowance_for(stepper, --offer->max_per_node, seconds);
    }

    double in_all = floor(allowance.copies * (double)offer->max_per_node + 1e-6);
    if (in_all < (double)offer->gpus) {
        offer->gpus = gpustat_max((int64_t)in_all, offer->max_per_node);
        limit = allowance.tightest;
    }

    if (limit)
        offer->limit = gpustat_limit_in_words(stepper->board->pool, limit);
    return next;
}

/* Returns a shorter time limit that is worth a step of its own, or 0. */
static int64_t add_step(struct stepper *stepper, const struct supply *supply,
                        struct gpustat_window window, const char *doubt)
{
    struct gpustat_offer offer = {
        .request = stepper->trial->query.request,
        .gpus = supply->gpus,
        .max_per_node = gpustat_min(supply->per_node, MOST_PER_NODE),
        .gpu_mem_mib = supply->gpu_mem_mib,
        .window = window,
        .doubt = doubt,
    };
    if (supply->nodes == 0 || gpustat_safe_seconds(&window) == 0)
        return 0;

    int64_t next = hold_to_limits(stepper, &offer);
    offer.preempts = offer.gpus > supply->idle_gpus;

    bool adds =
        offer.gpus > stepper->latest.gpus || offer.max_per_node > stepper->latest.max_per_node;
    if (adds && GPUSTAT_APPEND(stepper->board->pool, stepper->offers->at, stepper->offers->count)) {
        stepper->offers->at[stepper->offers->count - 1] = offer;
        stepper->latest = offer;
    }
    return next;
}

static void add_opening(struct supply *supply, const struct gpustat_opening *opening,
                        const struct gpustat_type *type)
{
    int64_t mem_mib = gpustat_stock_of(opening->node, type)->mem_mib;
    if (supply->nodes++ == 0 || mem_mib < supply->gpu_mem_mib)
        supply->gpu_mem_mib = mem_mib;

    supply->gpus += opening->gpus;
    supply->idle_gpus += opening->idle_gpus;
    supply->per_node = gpustat_max(supply->per_node, opening->gpus);
}

/* A limit on TRES-minutes allows more GPUs for less time. NULL if there is none. */
static const struct gpustat_limit *trades_size_for_time(const struct gpustat_limits *limits)
{
    for (size_t i = 0; i < limits->count; i++)
        if (limits->at[i].measure == GPUSTAT_MINUTES &&
            strcmp(limits->at[i].resource, "minutes") != 0)
            return &limits->at[i];
    return NULL;
}

/* The openings are in the order of their sure windows. */
static void add_sure_steps(struct stepper *stepper, const struct gpustat_allowance *for_one,
                           int64_t asked)
{
    const struct gpustat_openings *openings = stepper->openings;
    const struct gpustat_choice *choice = &stepper->trial->choice;
    const struct gpustat_limit *trade = trades_size_for_time(&stepper->trial->limits);
    struct supply supply = {0};

    int64_t seconds =
        gpustat_window_of(stepper->board, choice, for_one, openings->at, openings->at->sure_seconds)
            .seconds;
    if (asked)
        seconds = asked <= seconds ? asked : 0;

    while (seconds > 0) {
        while (supply.nodes < openings->count && openings->at[supply.nodes].sure_seconds >= seconds)
            add_opening(&supply, &openings->at[supply.nodes], choice->type);

        /* With --time, the row tells how long its GPUs last, which may be longer. */
        const struct gpustat_opening *last = &openings->at[supply.nodes - 1];
        struct gpustat_window window =
            gpustat_window_of(stepper->board, choice, for_one, last, last->sure_seconds);
        if (seconds < window.seconds && trade) {
            window.seconds = seconds;
            window.cause = gpustat_limit_in_words(stepper->board->pool, trade);
        }

        seconds = add_step(stepper, &supply, window, NULL);
        if (asked)
            return;
        if (supply.nodes < openings->count)
            seconds = gpustat_max(seconds, openings->at[supply.nodes].sure_seconds);
    }
}

/* One step for all that may be there. */
static void add_doubtful_step(struct stepper *stepper, const struct gpustat_allowance *for_one,
                              int64_t asked, const char *doubt)
{
    const struct gpustat_choice *choice = &stepper->trial->choice;
    const struct gpustat_opening *shortest = NULL;
    struct supply supply = {0};

    for (size_t i = 0; i < stepper->openings->count; i++) {
        const struct gpustat_opening *opening = &stepper->openings->at[i];
        if (opening->seconds < asked)
            continue;

        add_opening(&supply, opening, choice->type);
        if (!shortest || opening->seconds < shortest->seconds)
            shortest = opening;
        if (!doubt)
            doubt = opening->doubt;
    }
    if (!doubt || !shortest)
        return;

    struct gpustat_window window =
        gpustat_window_of(stepper->board, choice, for_one, shortest, shortest->seconds);
    if (asked <= window.seconds)
        add_step(stepper, &supply, window, doubt);
}

void gpustat_add_steps(const struct gpustat_board *board, struct gpustat_trial *trial,
                       struct gpustat_openings *openings, struct gpustat_offers *offers)
{
    struct stepper stepper = {
        .board = board, .trial = trial, .openings = openings, .offers = offers};
    int64_t asked = trial->query.request.seconds;

    struct gpustat_allowance for_one =
        allowance_for(&stepper, 1, gpustat_max(asked, GPUSTAT_MINUTE_SECONDS));
    if (for_one.stopper) {
        gpustat_list_add_once(board->pool, &offers->obstacles,
                              gpustat_limit_in_words(board->pool, for_one.stopper));
        return;
    }

    const char *doubt = gpustat_doubt_of(&trial->choice, &trial->limits);
    if (!doubt)
        add_sure_steps(&stepper, &for_one, asked);
    add_doubtful_step(&stepper, &for_one, asked, doubt);
}
