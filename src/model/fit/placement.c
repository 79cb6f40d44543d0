#include "placement.h"

#include "base/order.h"
#include "base/plural.h"
#include "choices.h"
#include "model/queue/feature_index.h"
#include "model/queue/line_ahead.h"

#include <inttypes.h>
#include <stdlib.h>

void gpustat_mind_the_queue(struct gpustat_pool *pool, struct gpustat_placement *placement)
{
    struct gpustat_choice *choice = &placement->choice;
    int64_t rivals = placement->line.rivals;
    int64_t elsewhere = placement->line.elsewhere;
    if (choice->prospect != GPUSTAT_NOW || rivals + elsewhere == 0)
        return;

    choice->prospect = GPUSTAT_BACKFILL_POSSIBLE;
    if (rivals)
        choice->why_not =
            gpustat_print(pool, "%" PRId64 " job%s waiting ahead", rivals, gpustat_plural(rivals));
    else
        choice->why_not = gpustat_print(
            pool,
            "%" PRId64
            " job%s waiting, none for these nodes: expect a start at the next scheduling pass",
            elsewhere, gpustat_plural(elsewhere));
}

static void add_cluster(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                        size_t position, bool has_jobs, struct gpustat_placements *placements)
{
    const int64_t *waiting = gpustat_count_waiting(pool, survey->cluster);
    if (!waiting)
        return;

    struct gpustat_lines *lines = gpustat_find_lines(pool, survey->cluster, waiting);
    const struct gpustat_board *board = gpustat_make_board(pool, survey, has_jobs);
    struct gpustat_choices choices = gpustat_find_choices(pool, survey, position);

    for (size_t i = 0; i < choices.count; i++) {
        struct gpustat_placement *added = GPUSTAT_APPEND(pool, placements->at, placements->count);
        if (!added)
            return;

        added->choice = choices.at[i];
        added->board = board;
        if (i > 0 && choices.at[i - 1].partition == choices.at[i].partition)
            added->line = added[-1].line;
        else
            added->line = gpustat_line_in(lines, added->choice.partition);

        added->options = gpustat_choice_options(pool, &added->choice);
        gpustat_assess_choice(pool, &added->choice);
        gpustat_mind_the_queue(pool, added);
        added->settled = added->choice.prospect == GPUSTAT_NEVER;
    }
}

static void warn_of_unseen_rivals(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                                  struct gpustat_list *warnings)
{
    const struct gpustat_cluster *cluster = survey->cluster;

    /* Without -M, Slurm offers a job to every cluster of a federation. */
    if (cluster->siblings && survey->query->clusters.count == 0)
        gpustat_warn(pool, warnings,
                     "this answers for cluster %s alone, and its federation may start the job "
                     "sooner; add -M %s,%s",
                     cluster->name, cluster->name, cluster->siblings);

    bool has_plan = cluster->schedule && !(cluster->schedule->flags & GPUSTAT_PLAN_HIDDEN);
    if (gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS) && !has_plan)
        gpustat_warn(pool, warnings, "PrivateData may hide jobs that wait ahead of yours");
}

static struct gpustat_map all_features(struct gpustat_pool *pool, const struct gpustat_state *state)
{
    struct gpustat_map features = {0};

    for (size_t c = 0; c < state->cluster_count; c++)
        for (size_t n = 0; n < state->clusters[c].node_count; n++) {
            struct gpustat_span rest = gpustat_span_of(state->clusters[c].nodes[n].features);
            for (struct gpustat_span name; gpustat_span_next(&rest, ',', &name);)
                gpustat_map_put(pool, &features, name, "");
        }
    return features;
}

/* A feature that no node has is a wrong name, as it is to sbatch, and not a lack of room. */
static int check_features(struct gpustat_pool *pool, const struct gpustat_state *state,
                          const char *constraint, struct gpustat_error *error)
{
    struct gpustat_map known = all_features(pool, state);

    for (struct gpustat_span name; gpustat_next_feature(&constraint, &name);)
        if (!gpustat_map_get(&known, name))
            return gpustat_fail(
                error, "no feature '%.*s'; 'slurm-gpustat nodes -o node,features' lists them",
                GPUSTAT_SPAN_ARGS(name));
    return 0;
}

static int check_reservation(struct gpustat_pool *pool, const struct gpustat_surveys *surveys,
                             const char *name, struct gpustat_error *error)
{
    struct gpustat_list known = {0};
    if (!name)
        return 0;

    for (size_t s = 0; s < surveys->count; s++)
        for (size_t r = 0; r < surveys->at[s].cluster->reservation_count; r++)
            gpustat_list_add(pool, &known, surveys->at[s].cluster->reservations[r].name);
    return gpustat_check_names(pool, "reservation", &(struct gpustat_list){1, &name}, &known,
                               error);
}

int gpustat_find_placements(struct gpustat_pool *pool, const struct gpustat_state *state,
                            const struct gpustat_query *query,
                            struct gpustat_placements *placements, struct gpustat_list *warnings,
                            struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    *placements = (struct gpustat_placements){0};
    if (gpustat_survey_state(pool, state, query, &surveys, warnings, error) < 0)
        return -1;

    for (size_t s = 0; s < surveys.count; s++) {
        add_cluster(pool, &surveys.at[s], s, state->has_jobs, placements);
        warn_of_unseen_rivals(pool, &surveys.at[s], warnings);
    }
    if (pool->failed)
        return gpustat_no_memory(error);

    if (check_reservation(pool, &surveys, query->request.reservation, error) < 0)
        return -1;

    /* A snapshot may lack the hidden nodes that have a feature. */
    bool knows_all_features = state->has_hidden || placements->count == 0;
    if (query->constraint && knows_all_features)
        return check_features(pool, state, query->constraint, error);
    return 0;
}

void gpustat_hold_to_limits(struct gpustat_pool *pool, struct gpustat_placement *placement,
                            const struct gpustat_limits *limits, struct gpustat_list *warnings)
{
    if (limits->accounts_hidden)
        gpustat_warn(
            pool, warnings,
            "PrivateData hides the limits and parents of your account; they are not judged");

    /* The scheduler's estimate takes no account of limits, nor of a partition's lists. */
    bool is_stopped = gpustat_apply_limits(pool, &placement->choice, limits);
    placement->settled = is_stopped || placement->choice.prospect == GPUSTAT_NEVER;
    gpustat_mind_the_queue(pool, placement);

    struct gpustat_rank rank = gpustat_new_rank(&placement->choice, limits);
    placement->outlook = gpustat_judge_start(placement->board, &placement->choice, limits, &rank);
    if (placement->outlook.is_barred && placement->choice.prospect != GPUSTAT_NEVER) {
        gpustat_rule_out(&placement->choice, GPUSTAT_NEVER, placement->outlook.why);
        placement->settled = true;
    }

    if (placement->settled)
        placement->outlook.start = GPUSTAT_WAITS;
    else if (placement->outlook.start == GPUSTAT_WAITS)
        placement->forecast = gpustat_forecast(placement->board, &placement->choice, &rank);
}

int64_t gpustat_expected_start(const struct gpustat_placement *placement)
{
    if (placement->outlook.start == GPUSTAT_STARTS)
        return placement->choice.survey->time;
    if (placement->outlook.start == GPUSTAT_MAY_START)
        return placement->choice.survey->time + 1;

    if (placement->choice.prospect == GPUSTAT_NEVER)
        return GPUSTAT_NO_START;
    return placement->choice.start ? placement->choice.start : GPUSTAT_UNKNOWN_START;
}

/* Clusters are read at slightly different times, which must not rank their free rows. */
static int64_t start_to_compare(const struct gpustat_placement *placement)
{
    return placement->outlook.start == GPUSTAT_WAITS ? gpustat_expected_start(placement) : 0;
}

static int compare_placements(const void *first, const void *second)
{
    const struct gpustat_placement *one = first;
    const struct gpustat_placement *other = second;
    const struct gpustat_choice *a = &one->choice;
    const struct gpustat_choice *b = &other->choice;

    const int orders[] = {
        gpustat_order(one->outlook.start, other->outlook.start),
        gpustat_order(start_to_compare(one), start_to_compare(other)),
        gpustat_order(one->outlook.is_barred, other->outlook.is_barred),
        gpustat_order(one->outlook.is_preemptible, other->outlook.is_preemptible),
        gpustat_order(b->partition->priority_tier, a->partition->priority_tier),
        gpustat_order(a->prospect, b->prospect),
        gpustat_order(b->asked, a->asked),
        gpustat_order(b->partition->flags & GPUSTAT_PARTITION_DEFAULT,
                      a->partition->flags & GPUSTAT_PARTITION_DEFAULT),
        gpustat_order((int64_t)b->nodes.count, (int64_t)a->nodes.count),
        gpustat_order((int64_t)a->cluster, (int64_t)b->cluster),
        gpustat_natural_compare(a->partition->name, b->partition->name),
        gpustat_natural_compare(a->type->name, b->type->name),
        gpustat_order(a->type->inferred, b->type->inferred),
    };
    return gpustat_first_order(orders, GPUSTAT_COUNT(orders));
}

void gpustat_rank_placements(struct gpustat_placements *placements)
{
    if (placements->count > 1)
        qsort(placements->at, placements->count, sizeof *placements->at, compare_placements);
}
