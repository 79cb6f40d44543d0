#include "bound_type.h"

#include "gpustat/constraint.h"
#include "gpustat/hostlist.h"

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

static const struct gpustat_type *by_nodes(struct gpustat_binder *binder,
                                           const struct gpustat_job *job)
{
    const struct gpustat_survey *survey = binder->survey;
    struct gpustat_list names = {0};
    struct gpustat_error ignored = {0};
    int result = gpustat_hostlist_expand(binder->pool, gpustat_span_of(job->required_nodes), &names,
                                         &ignored);
    gpustat_error_clear(&ignored);
    /* A job of more nodes than it names takes the rest from anywhere. */
    if (result < 0 || (int64_t)names.count < job->node_count)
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

/* Counts and brackets, as in "[a100*1&h100*1]", hold on no single node, and so bind nothing. */
static const struct gpustat_type *by_features(struct gpustat_binder *binder, const char *constraint,
                                              const struct gpustat_partition *partition)
{
    bool is_new = false;
    struct types_seen *seen =
        gpustat_group(binder->pool, &binder->answers, sizeof *seen,
                      (const char *[]){partition->name, constraint, NULL}, &is_new);

    for (size_t n = 0; seen && is_new && !seen->several && n < partition->nodes.count; n++) {
        const struct gpustat_gpu_node *node = binder->survey->by_id[partition->nodes.at[n]];
        if (node && gpustat_constraint_holds(constraint, node->node->features) > 0)
            look_at(seen, node);
    }
    return only_type(seen);
}

const struct gpustat_type *gpustat_bound_type(struct gpustat_binder *binder,
                                              const struct gpustat_job *job,
                                              const struct gpustat_partition *partition)
{
    const struct gpustat_type *type = NULL;
    if (job->required_nodes && *job->required_nodes)
        type = by_nodes(binder, job);
    if (!type && job->features && *job->features)
        type = by_features(binder, job->features, partition);
    return type;
}
