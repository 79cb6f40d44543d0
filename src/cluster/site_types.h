/* What a site says of its own GPU types, in the Type lines of gpustat.conf. */
#ifndef GPUSTAT_CLUSTER_SITE_TYPES_H
#define GPUSTAT_CLUSTER_SITE_TYPES_H

#include "query.h"

struct gpustat_site_type {
    const char *name;
    const char *model; /* NULL if not given */
    int64_t mem_mib;   /* 0 if not given */
    double rate;       /* the price of a GPU-hour; NAN if not given */
};

struct gpustat_site_types {
    size_t count;
    struct gpustat_site_type *at;
};

/* By name, in any letter case. NULL if there is no such line. `types` may be NULL. */
const struct gpustat_site_type *gpustat_find_site_type(const struct gpustat_site_types *types,
                                                       const char *name);

/* As gpustat_model_of_type, but the site's word comes first. */
const char *gpustat_model_at_site(struct gpustat_pool *pool, const struct gpustat_query *query,
                                  const char *type);

#endif
