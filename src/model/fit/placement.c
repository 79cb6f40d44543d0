#include "placement.h"

#include "base/plural.h"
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

/* Adds the placements of one cluster, a partition at a time. */
struct lister {
    struct gpustat_pool *pool;
    struct gpustat_placements *placements;
    struct gpustat_placement pattern; /* all but the type */
    size_t first;                     /* the position of this partition's first placement */
    size_t *ends;                     /* for each type: just past its latest placement, or 0 */
};

/* NULL when memory runs out. */
static struct gpustat_placement *placement_for(struct lister *lister,
                                               const struct gpustat_type *type)
{
    struct gpustat_placements *placements = lister->placements;
    size_t *end = &lister->ends[type->index];
    if (*end > lister->first)
        return &placements->at[*end - 1];

    struct gpustat_placement *added =
        GPUSTAT_APPEND(lister->pool, placements->at, placements->count);
    if (!added)
        return NULL;

    *added = lister->pattern;
    added->choice.type = type;
    *end = placements->count;
    return added;
}

static void add_node(struct lister *lister, uint32_t id)
{
    const struct gpustat_gpu_node *node = lister->pattern.choice.survey->by_id[id];
    if (!node || !node->selected || node->unreadable)
        return;

    for (size_t i = 0; i < node->stock_count; i++) {
        if (!node->stocks[i].type->selected)
            continue;

        struct gpustat_placement *placement = placement_for(lister, node->stocks[i].type);
        if (placement)
            gpustat_ids_add(lister->pool, &placement->choice.candidates, id);
    }
}

static void add_partition(struct lister *lister, const struct gpustat_partition *partition)
{
    struct gpustat_choice *pattern = &lister->pattern.choice;
    int64_t seconds = pattern->survey->query->request.seconds;
    pattern->partition = partition;
    pattern->seconds = seconds ? seconds : partition->default_seconds;

    lister->first = lister->placements->count;
    for (size_t n = 0; n < partition->nodes.count; n++)
        add_node(lister, partition->nodes.at[n]);

    for (size_t i = lister->first; i < lister->placements->count; i++) {
        struct gpustat_placement *placement = &lister->placements->at[i];
        placement->options = gpustat_choice_options(lister->pool, &placement->choice);
        gpustat_assess_choice(lister->pool, &placement->choice);
        gpustat_mind_the_queue(lister->pool, placement);
        placement->settled = placement->choice.prospect == GPUSTAT_NEVER;
    }
}

static void add_cluster(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                        size_t position, bool for_limits, struct gpustat_placements *placements)
{
    const struct gpustat_cluster *cluster = survey->cluster;
    const int64_t *waiting = gpustat_count_waiting(pool, cluster);
    if (!waiting)
        return;

    struct gpustat_lines *lines = gpustat_find_lines(pool, cluster, waiting);
    struct lister lister = {
        .pool = pool,
        .placements = placements,
        .ends = gpustat_alloc(pool, survey->types.count, sizeof *lister.ends),
    };
    lister.pattern.choice = (struct gpustat_choice){
        .cluster = position,
        .survey = survey,
        .tenants = gpustat_find_tenants(pool, survey),
        .strays = gpustat_alloc(pool, 1, sizeof(struct gpustat_map)),
        .without_shares = !for_limits,
    };

    for (size_t p = 0; p < cluster->partition_count && !pool->failed; p++) {
        if (!survey->selected[p])
            continue;
        lister.pattern.line = gpustat_line_in(lines, &cluster->partitions[p]);
        add_partition(&lister, &cluster->partitions[p]);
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

    if (gpustat_is_hidden(cluster, GPUSTAT_PRIVATE_JOBS))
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

int gpustat_find_placements(struct gpustat_pool *pool, const struct gpustat_state *state,
                            const struct gpustat_query *query, bool for_limits,
                            struct gpustat_placements *placements, struct gpustat_list *warnings,
                            struct gpustat_error *error)
{
    struct gpustat_surveys surveys;
    *placements = (struct gpustat_placements){0};
    if (gpustat_survey_state(pool, state, query, &surveys, warnings, error) < 0)
        return -1;

    for (size_t s = 0; s < surveys.count; s++) {
        add_cluster(pool, &surveys.at[s], s, for_limits, placements);
        warn_of_unseen_rivals(pool, &surveys.at[s], warnings);
    }
    if (pool->failed)
        return gpustat_no_memory(error);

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
}

static int64_t start_or_last(const struct gpustat_choice *choice)
{
    return choice->start ? choice->start : INT64_MAX;
}

static int compare_placements(const void *first, const void *second)
{
    const struct gpustat_choice *a = &((const struct gpustat_placement *)first)->choice;
    const struct gpustat_choice *b = &((const struct gpustat_placement *)second)->choice;

    const int orders[] = {
        gpustat_order(a->prospect, b->prospect),
        gpustat_order(start_or_last(a), start_or_last(b)),
        gpustat_order(b->asked, a->asked),
        gpustat_order(b->partition->flags & GPUSTAT_PARTITION_DEFAULT,
                      a->partition->flags & GPUSTAT_PARTITION_DEFAULT),
        gpustat_order((int64_t)b->nodes.count, (int64_t)a->nodes.count),
        gpustat_order((int64_t)a->cluster, (int64_t)b->cluster),
        gpustat_natural_compare(a->partition->name, b->partition->name),
        gpustat_natural_compare(a->type->name, b->type->name),
        gpustat_order(a->type->inferred, b->type->inferred),
    };

    for (size_t i = 0; i < GPUSTAT_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void gpustat_rank_placements(struct gpustat_placements *placements)
{
    if (placements->count > 1)
        qsort(placements->at, placements->count, sizeof *placements->at, compare_placements);
}
