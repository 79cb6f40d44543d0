/* Groups a partition's GPU nodes by their features, and finds the groups that meet a constraint. */
#include "backlog.h"
#include "cluster/gres.h"

#include <stdlib.h>
#include <string.h>

/* A feature that a constraint names. */
struct term {
    const char *name;
    const struct gpustat_ids *having; /* the groups of nodes that have it */
};

struct terms {
    size_t count;
    struct term *at;
};

bool gpustat_next_feature(const char **constraint, struct gpustat_span *name)
{
    static const char operators[] = "&,|() ";

    name->at = *constraint + strspn(*constraint, operators);
    name->length = strcspn(name->at, operators);

    *constraint = name->at + name->length;
    return name->length > 0;
}

/* The feature's list of groups, which starts empty. */
static struct gpustat_ids *groups_having(struct gpustat_pool *pool,
                                         struct gpustat_feature_index *index,
                                         struct gpustat_span feature)
{
    struct gpustat_ids *having = gpustat_map_get(&index->features, feature);
    if (having)
        return having;

    having = gpustat_alloc(pool, 1, sizeof *having);
    gpustat_map_put(pool, &index->features, feature, having);
    return having;
}

static void index_group(struct gpustat_pool *pool, struct gpustat_feature_index *index,
                        size_t position, const char *features)
{
    struct gpustat_span rest = gpustat_span_of(features);
    struct gpustat_span feature;

    while (gpustat_span_next(&rest, ',', &feature)) {
        struct gpustat_ids *having = groups_having(pool, index, feature);
        gpustat_ids_add(pool, having, position);
    }
}

void gpustat_index_features(struct gpustat_pool *pool, const struct gpustat_gpu_nodes *gpu_nodes,
                            const struct gpustat_partition *partition,
                            struct gpustat_feature_index *index)
{
    for (size_t n = 0; n < partition->nodes.count; n++) {
        const struct gpustat_gpu_node *node = gpu_nodes->by_id[partition->nodes.at[n]];
        if (!node)
            continue;

        const char *key[] = {node->node->features, node->node->gres, node->unreadable};
        bool is_new = false;
        struct gpustat_alike *alike =
            gpustat_group(pool, &index->alike, sizeof *alike, key, &is_new);

        *GPUSTAT_APPEND(pool, alike->nodes, alike->count) = node;

        if (is_new)
            index_group(pool, index, index->alike.count - 1, node->node->features);
    }
}

static int commonest_first(const void *a, const void *b)
{
    const struct term *one = a;
    const struct term *other = b;

    return gpustat_order((int64_t)other->having->count, (int64_t)one->having->count);
}

/* The constraint's features that some node has, the commonest first. */
static struct terms find_terms(struct gpustat_pool *pool, const struct gpustat_feature_index *index,
                               const char *constraint)
{
    struct terms terms = {0};
    struct gpustat_span name;

    while (gpustat_next_feature(&constraint, &name)) {
        const struct gpustat_ids *having = gpustat_map_get(&index->features, name);
        if (!having)
            continue;

        struct term *added = GPUSTAT_APPEND(pool, terms.at, terms.count);

        added->name = gpustat_copy(pool, name.at, name.length);
        added->having = having;
    }

    if (terms.count > 1)
        qsort(terms.at, terms.count, sizeof *terms.at, commonest_first);
    return terms;
}

/* Adds the feature to the comma list `aside`, unless the list would then meet the constraint. */
static bool try_to_set_aside(struct gpustat_buffer *aside, const char *feature,
                             const char *constraint)
{
    size_t before = aside->length;

    gpustat_putf(aside, "%s,", feature);
    if (gpustat_constraint_holds(constraint, gpustat_buffer_text(aside)) < 1)
        return true;

    gpustat_buffer_truncate(aside, before);
    return false;
}

static void add_those_that_meet(struct gpustat_pool *pool,
                                const struct gpustat_feature_index *index,
                                const struct gpustat_ids *groups, const char *constraint,
                                struct gpustat_ids *found)
{
    for (size_t i = 0; i < groups->count; i++) {
        const struct gpustat_alike *alike = index->alike.items[groups->at[i]];
        const char *features = alike->nodes[0]->node->features;

        if (gpustat_constraint_holds(constraint, features) > 0)
            gpustat_ids_add(pool, found, groups->at[i]);
    }
}

struct gpustat_ids gpustat_find_by_features(struct gpustat_pool *pool,
                                            const struct gpustat_feature_index *index,
                                            const char *constraint)
{
    struct gpustat_ids found = {0};

    if (!constraint || !*constraint) {
        for (size_t i = 0; i < index->alike.count; i++)
            gpustat_ids_add(pool, &found, i);
        return found;
    }

    /* Common features are set aside while together they cannot meet the constraint. A node that
     * meets it then has one of the others, so only their nodes are judged. */
    struct terms terms = find_terms(pool, index, constraint);
    struct gpustat_buffer aside = {0};
    for (size_t t = 0; t < terms.count; t++) {
        const struct term *term = &terms.at[t];
        if (!try_to_set_aside(&aside, term->name, constraint))
            add_those_that_meet(pool, index, term->having, constraint, &found);
    }

    gpustat_buffer_release(&aside);
    return found;
}
