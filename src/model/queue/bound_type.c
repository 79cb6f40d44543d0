#include "bound_type.h"

#include "base/set.h"
#include "feature_index.h"
#include "gpustat/hostlist.h"

#include <string.h>

struct types_seen {
    const struct gpustat_type *first;
    bool several;
};

static void look_at(struct types_seen *seen, const struct gpustat_gpu_node *node)
{
    for (size_t i = 0; node && i < node->stock_count; i++) {
        const struct gpustat_type *type = node->stocks[i].type->shown;
        seen->several |= node->unreadable || (seen->first && seen->first != type);
        seen->first = type;
    }
}

static const struct gpustat_type *only_type(const struct types_seen *seen)
{
    return seen && !seen->several ? seen->first : NULL;
}

/* Empty if the text cannot be read. */
static struct gpustat_list expand(struct gpustat_pool *pool, const char *hosts)
{
    struct gpustat_list names = {0};
    struct gpustat_error ignored = {0};
    if (gpustat_hostlist_expand(pool, gpustat_span_of(hosts), &names, &ignored) < 0)
        names.count = 0;
    gpustat_error_clear(&ignored);
    return names;
}

static const struct gpustat_type *by_required_nodes(struct gpustat_binder *binder,
                                                    const struct gpustat_job *job)
{
    const struct gpustat_survey *survey = binder->survey;
    struct gpustat_list names = expand(binder->pool, job->required_nodes);
    /* A job of more nodes than it names takes the rest from anywhere. */
    if ((int64_t)names.count < job->node_count)
        return NULL;

    if (binder->nodes.count == 0)
        for (size_t n = 0; n < survey->node_count; n++)
            gpustat_map_put(binder->pool, &binder->nodes,
                            gpustat_span_of(survey->nodes[n].node->name), &survey->nodes[n]);

    struct types_seen seen = {0};
    for (size_t i = 0; i < names.count; i++)
        look_at(&seen, gpustat_map_get(&binder->nodes, gpustat_span_of(names.items[i])));
    return only_type(&seen);
}

/* The constraint that each of the job's nodes meets. "[a|b]" only adds that all meet the same side,
 * and "a*2" binds a job of up to two nodes. Other counts stay, and then hold on no single node. */
static const char *constraint_per_node(struct gpustat_pool *pool, const struct gpustat_job *job)
{
    const char *text = job->features;
    if (!text || !strpbrk(text, "[*"))
        return text;

    struct gpustat_buffer plain = {0};
    for (; *text; text++)
        if (*text != '[' && *text != ']')
            gpustat_put_bytes(&plain, text, 1);
    text = gpustat_buffer_keep(&plain, pool);

    const char *star = strchr(text, '*');
    int64_t count = 0;
    bool covers_job = star && !strchr(text, '|') &&
                      gpustat_span_number(gpustat_span_of(star + 1), &count) &&
                      count >= job->node_count;
    return covers_job ? gpustat_copy(pool, text, (size_t)(star - text)) : text;
}

/* NULL when memory runs out. */
static const struct gpustat_feature_index *index_of(struct gpustat_binder *binder,
                                                    const struct gpustat_partition *partition)
{
    bool is_new = false;
    struct gpustat_feature_index *index =
        gpustat_group(binder->pool, &binder->partitions, sizeof *index,
                      (const char *[]){partition->name, NULL, NULL}, &is_new);
    if (index && is_new)
        gpustat_index_features(binder->pool, binder->survey, partition, index);
    return index;
}

static const struct gpustat_gpu_node *first_allowed(const struct gpustat_alike *alike,
                                                    const struct gpustat_map *excluded)
{
    for (size_t i = 0; i < alike->count; i++)
        if (!gpustat_set_has(excluded, alike->nodes[i]->node->name))
            return alike->nodes[i];
    return NULL;
}

static const struct gpustat_type *by_allowed_nodes(struct gpustat_binder *binder,
                                                   const struct gpustat_job *job,
                                                   const struct gpustat_partition *partition)
{
    const char *constraint = constraint_per_node(binder->pool, job);
    const char *key[] = {partition->name, constraint, job->excluded_nodes};
    bool is_new = false;
    struct types_seen *seen =
        gpustat_group(binder->pool, &binder->answers, sizeof *seen, key, &is_new);
    if (!seen || !is_new)
        return only_type(seen);

    const struct gpustat_feature_index *index = index_of(binder, partition);
    if (!index)
        return NULL;

    struct gpustat_pool scratch = {0};
    struct gpustat_list names = expand(&scratch, job->excluded_nodes);
    struct gpustat_map excluded = gpustat_set_of(&scratch, &names);
    struct gpustat_ids groups = gpustat_find_by_features(&scratch, index, constraint);
    for (size_t g = 0; g < groups.count && !seen->several; g++)
        look_at(seen, first_allowed(index->alike.items[groups.at[g]], &excluded));

    binder->pool->failed |= scratch.failed;
    gpustat_pool_release(&scratch);
    return only_type(seen);
}

static bool is_given(const char *option)
{
    return option && *option;
}

const struct gpustat_type *gpustat_bound_type(struct gpustat_binder *binder,
                                              const struct gpustat_job *job,
                                              const struct gpustat_partition *partition)
{
    const struct gpustat_type *type = NULL;
    if (is_given(job->required_nodes))
        type = by_required_nodes(binder, job);
    if (!type && (is_given(job->features) || is_given(job->excluded_nodes)))
        type = by_allowed_nodes(binder, job, partition);
    return type;
}
