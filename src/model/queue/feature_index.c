#include "feature_index.h"

#include "gpustat/constraint.h"

#include <stdlib.h>
#include <string.h>

/* A feature that a constraint names. */
struct term {
    const char *name;
    const struct gpustat_ids *having;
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

static void index_group(struct gpustat_pool *pool, struct gpustat_feature_index *index,
                        size_t position, const char *features)
{
    for (struct gpustat_span rest = gpustat_span_of(features), name;
         gpustat_span_next(&rest, ',', &name);) {
        struct gpustat_ids *having = gpustat_map_get(&index->features, name);
        if (!having && (having = gpustat_alloc(pool, 1, sizeof *having)))
            gpustat_map_put(pool, &index->features, name, having);
        if (having)
            gpustat_ids_add(pool, having, position);
    }
}

void gpustat_index_features(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                            const struct gpustat_partition *partition,
                            struct gpustat_feature_index *index)
{
    for (size_t n = 0; n < partition->nodes.count; n++) {
        const struct gpustat_gpu_node *node = survey->by_id[partition->nodes.at[n]];
        if (!node)
            continue;

        const char *key[] = {node->node->features, node->node->gres, node->unreadable};
        bool is_new = false;
        struct gpustat_alike *alike =
            gpustat_group(pool, &index->alike, sizeof *alike, key, &is_new);
        if (!alike || !GPUSTAT_APPEND(pool, alike->nodes, alike->count))
            return;

        alike->nodes[alike->count - 1] = node;
        if (is_new)
            index_group(pool, index, index->alike.count - 1, node->node->features);
    }
}

static int commonest_first(const void *a, const void *b)
{
    return gpustat_order((int64_t)((const struct term *)b)->having->count,
                         (int64_t)((const struct term *)a)->having->count);
}

/* Those that some node has. */
static struct terms find_terms(struct gpustat_pool *pool, const struct gpustat_feature_index *index,
                               const char *constraint)
{
    struct terms terms = {0};
    for (struct gpustat_span name; gpustat_next_feature(&constraint, &name);) {
        const struct gpustat_ids *having = gpustat_map_get(&index->features, name);
        if (having && GPUSTAT_APPEND(pool, terms.at, terms.count))
            terms.at[terms.count - 1] =
                (struct term){gpustat_copy(pool, name.at, name.length), having};
    }

    if (terms.count > 1)
        qsort(terms.at, terms.count, sizeof *terms.at, commonest_first);
    return terms;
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
        size_t before = aside.length;
        gpustat_putf(&aside, "%s,", terms.at[t].name);
        if (gpustat_constraint_holds(constraint, gpustat_buffer_text(&aside)) < 1)
            continue;
        gpustat_buffer_truncate(&aside, before);

        const struct gpustat_ids *having = terms.at[t].having;
        for (size_t i = 0; i < having->count; i++) {
            const struct gpustat_alike *alike = index->alike.items[having->at[i]];
            if (gpustat_constraint_holds(constraint, alike->nodes[0]->node->features) > 0)
                gpustat_ids_add(pool, &found, having->at[i]);
        }
    }

    pool->failed |= aside.failed;
    gpustat_buffer_release(&aside);
    return found;
}
