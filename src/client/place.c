/* Carries the model's questions about a job to the scheduler, and the answers back. */
#include "place.h"

#include "model/fit/conclusion.h"
#include "model/fit/estimate.h"

static int hold_to_limits(struct gpustat_pool *pool, const struct gpustat_scheduler *scheduler,
                          struct gpustat_placements *placements, struct gpustat_list *warnings,
                          struct gpustat_error *error)
{
    for (size_t i = 0; i < placements->count; i++) {
        struct gpustat_placement *placement = &placements->at[i];
        struct gpustat_limits limits = {0};

        if (scheduler->limits(scheduler->context, pool, &placement->choice, &limits, error) < 0)
            return -1;
        gpustat_hold_to_limits(pool, placement, &limits, warnings);
    }
    return 0;
}

static int ask_about_best(struct gpustat_pool *pool, const struct gpustat_scheduler *scheduler,
                          struct gpustat_placements *placements, struct gpustat_error *error)
{
    gpustat_rank_placements(placements);

    for (struct gpustat_placement *next; (next = gpustat_next_to_ask(placements));) {
        struct gpustat_answer answer = {0};

        if (scheduler->ask(scheduler->context, pool, &next->choice, &answer, error) < 0)
            return -1;
        gpustat_take_answer(pool, placements, next, &answer);
    }
    return 0;
}

struct gpustat_placements *
gpustat_place_job(struct gpustat_pool *pool, const struct gpustat_state *state,
                  const struct gpustat_query *query, const struct gpustat_scheduler *scheduler,
                  struct gpustat_list *warnings, struct gpustat_error *error)
{
    struct gpustat_placements *placements = gpustat_alloc(pool, 1, sizeof *placements);
    if (!placements) {
        (void)gpustat_no_memory(error);
        return NULL;
    }

    if (!scheduler) {
        if (gpustat_place_by_records(pool, state, query, placements, warnings, error) < 0)
            return NULL;
        gpustat_warn(pool, warnings,
                     "judged from the records alone: the site's submit filters were not asked");
        return placements;
    }

    if (gpustat_find_placements(pool, state, query, placements, warnings, error) < 0 ||
        hold_to_limits(pool, scheduler, placements, warnings, error) < 0 ||
        ask_about_best(pool, scheduler, placements, error) < 0)
        return NULL;

    gpustat_conclude(pool, placements, warnings);
    return placements;
}
