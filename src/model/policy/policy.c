#include "policy.h"

#include <strings.h>

static struct gpustat_span key_of(const int64_t *id)
{
    return (struct gpustat_span){(const char *)id, sizeof *id};
}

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
        gpustat_map_put(pool, &by_id, key_of(&policy->associations[i].id),
                        &policy->associations[i]);

    for (size_t i = 0; i < policy->association_count; i++) {
        struct gpustat_association *child = &policy->associations[i];
        const struct gpustat_association *parent =
            gpustat_map_get(&by_id, key_of(&child->parent_id));

        /* Without loops, every walk up the tree ends. */
        if (!gpustat_descends_from(parent, child))
            child->parent = parent;
    }
}

const struct gpustat_qos *gpustat_find_qos(const struct gpustat_policy *policy, const char *name)
{
    for (size_t i = 0; name && i < policy->qos_count; i++)
        if (strcasecmp(policy->qos[i].name, name) == 0)
            return &policy->qos[i];
    return NULL;
}
