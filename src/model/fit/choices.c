#include "choices.h"

#include "defaults.h"
#include "model/policy/terms.h"

#include <string.h>

/* Adds the choices of one cluster, a partition at a time. */
struct lister {
    struct gpustat_pool *pool;
    struct gpustat_choices choices;
    struct gpustat_choice pattern; /* all but the type */
    size_t first;                  /* the position of this partition's first choice */
    size_t *ends;                  /* for each type: just past its latest choice, or 0 */
};

/* NULL when memory runs out. */
static struct gpustat_choice *choice_for(struct lister *lister, const struct gpustat_type *type)
{
    struct gpustat_choices *choices = &lister->choices;
    size_t *end = &lister->ends[type->index];
    if (*end > lister->first)
        return &choices->at[*end - 1];

    struct gpustat_choice *added = GPUSTAT_APPEND(lister->pool, choices->at, choices->count);
    if (!added)
        return NULL;

    *added = lister->pattern;
    added->type = type;
    *end = choices->count;
    return added;
}

static void add_node(struct lister *lister, uint32_t id)
{
    const struct gpustat_gpu_node *node = lister->pattern.survey->by_id[id];
    if (!node || !node->selected || node->unreadable)
        return;

    for (size_t i = 0; i < node->stock_count; i++) {
        if (!gpustat_is_chosen(&node->stocks[i]))
            continue;

        struct gpustat_choice *choice = choice_for(lister, node->stocks[i].type);
        if (choice)
            gpustat_ids_add(lister->pool, &choice->candidates, id);
    }
}

static int64_t time_limit_in(const struct gpustat_partition *partition,
                             const struct gpustat_request *request)
{
    return request->seconds ? request->seconds : partition->default_seconds;
}

const struct gpustat_reservation *gpustat_find_reservation(const struct gpustat_survey *survey,
                                                           const char *name)
{
    for (size_t r = 0; name && r < survey->cluster->reservation_count; r++) {
        const struct gpustat_reservation *reservation = &survey->cluster->reservations[r];
        if (strcmp(reservation->name, name) == 0 && reservation->end > survey->time)
            return reservation;
    }
    return NULL;
}

struct gpustat_choices gpustat_find_choices(struct gpustat_pool *pool,
                                            const struct gpustat_survey *survey, size_t position)
{
    const struct gpustat_request *request = &survey->query->request;
    struct lister lister = {
        .pool = pool,
        .ends = gpustat_alloc(pool, survey->types.count, sizeof *lister.ends),
    };
    lister.pattern = (struct gpustat_choice){
        .cluster = position,
        .survey = survey,
        .tenants = gpustat_find_tenants(pool, survey),
        .strays = gpustat_alloc(pool, 1, sizeof(struct gpustat_map)),
        .reservation = gpustat_find_reservation(survey, request->reservation),
    };

    for (size_t p = 0; p < survey->cluster->partition_count && !pool->failed; p++) {
        const struct gpustat_partition *partition = &survey->cluster->partitions[p];
        lister.pattern.partition = partition;
        lister.pattern.seconds = time_limit_in(partition, request);
        lister.first = lister.choices.count;

        for (size_t n = 0; survey->selected[p] && n < partition->nodes.count; n++)
            add_node(&lister, partition->nodes.at[n]);
    }
    return pool->failed ? (struct gpustat_choices){0} : lister.choices;
}

int64_t gpustat_choice_gpu_mem(const struct gpustat_choice *choice)
{
    const struct gpustat_ids *candidates = &choice->candidates;
    int64_t smallest = GPUSTAT_UNLIMITED;

    for (size_t i = 0; i < candidates->count; i++) {
        const struct gpustat_stock *stock =
            gpustat_stock_for(choice, choice->survey->by_id[candidates->at[i]]);
        if (stock)
            smallest = gpustat_min(smallest, stock->mem_mib);
    }
    return smallest == GPUSTAT_UNLIMITED ? 0 : smallest;
}

void gpustat_begin_trial(struct gpustat_pool *pool, struct gpustat_trial *trial,
                         const struct gpustat_choice *choice, const struct gpustat_request *request)
{
    const struct gpustat_cluster *cluster = choice->survey->cluster;

    trial->query = *choice->survey->query;
    trial->query.request = *request;
    trial->survey = *choice->survey;
    trial->survey.query = &trial->query;
    trial->limits = gpustat_find_limits(pool, cluster, cluster->policy, request, choice->partition);

    trial->choice = *choice;
    trial->choice.survey = &trial->survey;
    trial->choice.seconds = time_limit_in(choice->partition, request);
    trial->choice.lifted = trial->limits.lifted;
    trial->choice.reservation = gpustat_find_reservation(&trial->survey, request->reservation);
}
