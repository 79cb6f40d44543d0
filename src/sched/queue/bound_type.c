/* A job that asks for any GPU can still be bound to one type by the nodes that it may run on. This
 * finds that type. */
#include "backlog.h"
#include "util/hostlist.h"
#include "util/map.h"

#include <string.h>

/* The types on the nodes that a job could get. */
struct types_seen {
    const struct gpustat_type *latest;
    bool several;
};

/* `node` is NULL for one without GPUs. */
static void note_types(struct types_seen *seen, const struct gpustat_gpu_node *node)
{
    if (!node)
        return;

    for (size_t i = 0; i < node->gres_count; i++) {
        const struct gpustat_type *type = node->gres_list[i].type->shown;
        bool differs = seen->latest && seen->latest != type;

        /* A node whose text cannot be read could have anything. */
        if (differs || node->unreadable)
            seen->several = true;
        seen->latest = type;
    }
}

static const struct gpustat_type *only_type(const struct types_seen *seen)
{
    if (seen->several)
        return NULL;
    return seen->latest;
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

/* Built on first use. */
static const struct gpustat_map *nodes_by_name(struct gpustat_binder *binder)
{
    if (binder->nodes.count)
        return &binder->nodes;

    for (size_t n = 0; n < binder->gpu_nodes->node_count; n++) {
        const struct gpustat_gpu_node *node = &binder->gpu_nodes->nodes[n];
        gpustat_map_put(binder->pool, &binder->nodes, gpustat_span_of(node->node->name), node);
    }
    return &binder->nodes;
}

/* The type that -w leaves the job, or NULL. */
static const struct gpustat_type *by_required_nodes(struct gpustat_binder *binder,
                                                    const struct gpustat_job *job)
{
    struct gpustat_list names = expand(binder->pool, job->required_nodes);

    /* A job of more nodes than it names takes the rest from anywhere. */
    if ((int64_t)names.count < job->node_count)
        return NULL;

    const struct gpustat_map *nodes = nodes_by_name(binder);
    struct types_seen seen = {0};
    for (size_t i = 0; i < names.count; i++)
        note_types(&seen, gpustat_map_get(nodes, gpustat_span_of(names.items[i])));

    return only_type(&seen);
}

static const char *without_brackets(struct gpustat_pool *pool, const char *constraint)
{
    struct gpustat_buffer plain = {0};

    for (const char *at = constraint; *at; at++)
        if (*at != '[' && *at != ']')
            gpustat_put_bytes(&plain, at, 1);
    return gpustat_buffer_keep(&plain, pool);
}

/* The constraint that each of the job's nodes meets. "[a|b]" only adds that all meet the same side,
 * and "a*2" binds a job of up to two nodes. Other counts stay, and then hold on no single node. */
static const char *constraint_per_node(struct gpustat_pool *pool, const struct gpustat_job *job)
{
    if (!job->features || !strpbrk(job->features, "[*"))
        return job->features;

    const char *text = without_brackets(pool, job->features);
    const char *star = strchr(text, '*');
    if (!star || strchr(text, '|'))
        return text;

    int64_t count = 0;
    if (!gpustat_span_number(gpustat_span_of(star + 1), &count) || count < job->node_count)
        return text;

    return gpustat_copy(pool, text, (size_t)(star - text));
}

/* Built on first use. */
static const struct gpustat_feature_index *index_of(struct gpustat_binder *binder,
                                                    const struct gpustat_partition *partition)
{
    const char *key[] = {partition->name, NULL, NULL};
    bool is_new = false;
    struct gpustat_feature_index *index =
        gpustat_group(binder->pool, &binder->partitions, sizeof *index, key, &is_new);

    if (is_new)
        gpustat_index_features(binder->pool, binder->gpu_nodes, partition, index);
    return index;
}

/* Any one of the nodes stands for them all. NULL if all are excluded. */
static const struct gpustat_gpu_node *first_allowed(const struct gpustat_alike *alike,
                                                    const struct gpustat_map *excluded)
{
    for (size_t i = 0; i < alike->count; i++)
        if (!gpustat_set_has(excluded, alike->nodes[i]->node->name))
            return alike->nodes[i];
    return NULL;
}

static struct types_seen find_allowed_types(const struct gpustat_feature_index *index,
                                            const char *constraint, const char *excluded_nodes)
{
    /* A job may exclude thousands of nodes, and only the answer is worth keeping. */
    struct gpustat_pool scratch = {0};
    struct gpustat_list names = expand(&scratch, excluded_nodes);
    struct gpustat_map excluded = gpustat_set_of(&scratch, &names);
    struct gpustat_ids groups = gpustat_find_by_features(&scratch, index, constraint);

    struct types_seen seen = {0};
    for (size_t g = 0; g < groups.count; g++) {
        const struct gpustat_alike *alike = index->alike.items[groups.at[g]];
        note_types(&seen, first_allowed(alike, &excluded));
        if (seen.several)
            break;
    }

    gpustat_pool_release(&scratch);
    return seen;
}

/* The type that -C and -x leave the job, or NULL. Jobs that ask alike share one answer. */
static const struct gpustat_type *by_allowed_nodes(struct gpustat_binder *binder,
                                                   const struct gpustat_job *job,
                                                   const struct gpustat_partition *partition)
{
    const char *constraint = constraint_per_node(binder->pool, job);
    const char *key[] = {partition->name, constraint, job->excluded_nodes};
    bool is_new = false;
    struct types_seen *seen =
        gpustat_group(binder->pool, &binder->answers, sizeof *seen, key, &is_new);

    if (is_new) {
        const struct gpustat_feature_index *index = index_of(binder, partition);
        *seen = find_allowed_types(index, constraint, job->excluded_nodes);
    }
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
    if (is_given(job->required_nodes)) {
        const struct gpustat_type *type = by_required_nodes(binder, job);
        if (type)
            return type;
    }

    if (is_given(job->features) || is_given(job->excluded_nodes))
        return by_allowed_nodes(binder, job, partition);
    return NULL;
}
