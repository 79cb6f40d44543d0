/* A verdict says what `salloc --immediate` would do, and an outlook what becomes of a job that may
 * queue. Slurm's will-run test ignores backfill and counts blocked jobs, so its time stands only
 * where it sees something that the records do not show. */
#include "conclusion.h"

#include "model/policy/terms.h"

/* The scheduler has refused the job, or it has found room or the lack of it where the records do
 * not. */
static void take_schedulers_word(struct gpustat_placement *placement)
{
    const struct gpustat_choice *choice = &placement->choice;
    struct gpustat_outlook *outlook = &placement->outlook;
    bool is_overruled = choice->asked && choice->prospect == GPUSTAT_LATER &&
                        outlook->start != GPUSTAT_WAITS && outlook->has_room && !outlook->preempts;
    bool is_refused = placement->settled && (choice->asked || outlook->start != GPUSTAT_WAITS);

    if (is_refused || is_overruled) {
        *outlook = (struct gpustat_outlook){.start = GPUSTAT_WAITS,
                                            .is_preemptible = outlook->is_preemptible};
        placement->forecast = (struct gpustat_forecast){.start = is_refused ? 0 : choice->start};
    }

    if (choice->prospect == GPUSTAT_NOW && outlook->start == GPUSTAT_WAITS &&
        placement->board->sees_jobs) {
        outlook->start = GPUSTAT_STARTS;
        outlook->nodes = choice->nodes;
        outlook->window.seconds = gpustat_max(outlook->window.seconds, choice->seconds);
    }
}

static void conclude_start(struct gpustat_placement *placement)
{
    struct gpustat_choice *choice = &placement->choice;
    const struct gpustat_outlook *outlook = &placement->outlook;

    if (choice->prospect == GPUSTAT_LATER && outlook->start == GPUSTAT_STARTS)
        choice->prospect = GPUSTAT_BY_PREEMPTION;
    if (outlook->nodes.count)
        choice->nodes = outlook->nodes;

    choice->why_not = outlook->start == GPUSTAT_STARTS ? NULL : outlook->why;
    choice->start = 0;
    if (outlook->start == GPUSTAT_STARTS && choice->prospect != GPUSTAT_NOW)
        choice->start = choice->survey->time;
}

static void conclude_wait(struct gpustat_pool *pool, struct gpustat_placement *placement)
{
    struct gpustat_choice *choice = &placement->choice;
    const struct gpustat_forecast *forecast = &placement->forecast;
    if (placement->outlook.why && !placement->settled && choice->prospect != GPUSTAT_LATER)
        choice->why_not = placement->outlook.why;

    /* Only the scheduler knows when jobs end that PrivateData hides, but it ignores the plan. */
    bool is_better_witness = !placement->board->sees_jobs && choice->prospect == GPUSTAT_LATER &&
                             !forecast->is_contested;
    if (!is_better_witness)
        choice->start = forecast->start;
    if (choice->start <= choice->survey->time)
        choice->start = 0;

    if (forecast->nodes.count && choice->start) {
        choice->nodes = (struct gpustat_list){0};
        for (size_t i = 0; i < forecast->nodes.count; i++)
            gpustat_list_add(pool, &choice->nodes,
                             choice->survey->cluster->nodes[forecast->nodes.at[i]].name);
    }
}

/* The job may be one that no waiting helps, or one that starts elsewhere than we think. */
static void mind_unknown_options(struct gpustat_pool *pool, struct gpustat_placement *placement)
{
    const char *options = placement->choice.survey->query->request.not_understood;
    if (!options || placement->choice.prospect == GPUSTAT_NEVER)
        return;

    placement->outlook.window = (struct gpustat_window){0};
    if (placement->outlook.start == GPUSTAT_WAITS)
        return;

    placement->outlook.start = GPUSTAT_MAY_START;
    placement->outlook.why = gpustat_print(pool, "%s is not judged", options);
}

void gpustat_conclude(struct gpustat_pool *pool, struct gpustat_placements *placements,
                      struct gpustat_list *warnings)
{
    for (size_t i = 0; i < placements->count; i++) {
        struct gpustat_placement *placement = &placements->at[i];
        take_schedulers_word(placement);
        if (placement->outlook.start == GPUSTAT_MAY_START)
            gpustat_warn(pool, warnings, GPUSTAT_CANNOT_TELL, placement->outlook.why);
        mind_unknown_options(pool, placement);

        if (placement->outlook.start == GPUSTAT_WAITS)
            conclude_wait(pool, placement);
        else
            conclude_start(placement);
        gpustat_list_sort(&placement->choice.nodes);
    }

    gpustat_rank_placements(placements);
}

int gpustat_place_within_limits(struct gpustat_pool *pool, const struct gpustat_state *state,
                                const struct gpustat_query *query,
                                struct gpustat_placements *placements,
                                struct gpustat_list *warnings, struct gpustat_error *error)
{
    if (gpustat_find_placements(pool, state, query, placements, warnings, error) < 0)
        return -1;

    for (size_t i = 0; i < placements->count; i++) {
        const struct gpustat_choice *choice = &placements->at[i].choice;
        const struct gpustat_cluster *cluster = choice->survey->cluster;
        struct gpustat_limits limits =
            gpustat_find_limits(pool, cluster, cluster->policy, &query->request, choice->partition);

        gpustat_hold_to_limits(pool, &placements->at[i], &limits, warnings);
    }

    return pool->failed ? gpustat_no_memory(error) : 0;
}

int gpustat_place_by_records(struct gpustat_pool *pool, const struct gpustat_state *state,
                             const struct gpustat_query *query,
                             struct gpustat_placements *placements, struct gpustat_list *warnings,
                             struct gpustat_error *error)
{
    if (gpustat_place_within_limits(pool, state, query, placements, warnings, error) < 0)
        return -1;

    gpustat_conclude(pool, placements, warnings);
    return pool->failed ? gpustat_no_memory(error) : 0;
}
