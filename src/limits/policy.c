#include "policy.h"

#include "util/map.h"

#include <strings.h>

#define MOST_DEPTH 64

bool gpustat_descends_from(const struct gpustat_association *association,
                           const struct gpustat_association *ancestor)
{
    while (association && association != ancestor)
        association = association->parent;
    return association != NULL;
}

void gpustat_link_associations(struct gpustat_pool *pool, struct gpustat_policy *policy)
{
    struct gpustat_map by_id = {0};
    for (size_t i = 0; i < policy->association_count; i++)
        gpustat_map_put(pool, &by_id, gpustat_number_key(&policy->associations[i].id),
                        &policy->associations[i]);

    for (size_t i = 0; i < policy->association_count; i++)
        policy->associations[i].parent =
            gpustat_map_get(&by_id, gpustat_number_key(&policy->associations[i].parent_id));

    /* So that every walk up the tree ends soon, even in a damaged snapshot. */
    for (size_t i = 0; i < policy->association_count; i++) {
        const struct gpustat_association *above = &policy->associations[i];
        for (int depth = 0; above && depth < MOST_DEPTH; depth++)
            above = above->parent;
        if (above)
            policy->associations[i].parent = NULL;
    }
}

const struct gpustat_qos *gpustat_find_qos(const struct gpustat_policy *policy, const char *name)
{
    for (size_t i = 0; name && i < policy->qos_count; i++)
        if (strcasecmp(policy->qos[i].name, name) == 0)
            return &policy->qos[i];
    return NULL;
}

bool gpustat_policy_binds(const struct gpustat_policy *policy)
{
    return policy->has_accounting && (policy->enforces_associations || policy->enforces_limits ||
                                      policy->qos_preempts || policy->gives_priority);
}
