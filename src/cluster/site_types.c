/* Looks up what a site says of its own GPU types. */
#include "gpu_model.h"

#include <strings.h>

const struct gpustat_site_type *gpustat_find_site_type(const struct gpustat_site_types *types,
                                                       const char *name)
{
    if (!types)
        return NULL;

    for (size_t i = 0; i < types->count; i++)
        if (strcasecmp(types->at[i].name, name) == 0)
            return &types->at[i];
    return NULL;
}

const char *gpustat_model_at_site(struct gpustat_pool *pool, const struct gpustat_query *query,
                                  const char *type)
{
    const struct gpustat_site_type *described = gpustat_find_site_type(query->site_types, type);

    /* The site's spelling of the model is one more to merge. */
    if (described && described->model)
        return gpustat_model_of_type(pool, described->model);
    return gpustat_model_of_type(pool, type);
}
