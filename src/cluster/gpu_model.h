/* Recognising GPU models in type and feature names. */
#ifndef GPUSTAT_CLUSTER_GPU_MODEL_H
#define GPUSTAT_CLUSTER_GPU_MODEL_H

#include "query.h"
#include "util/error.h"

/* The model of a GRES type in lower case: "h100" for "NVIDIA_H100_80GB_HBM3", "a100_1g.10gb" for a
 * MIG slice of an A100, and the type itself when no known model is in it. */
const char *gpustat_model_of_type(struct gpustat_pool *pool, const char *type);

/* The model, if a comma list of features names exactly one; otherwise NULL. *feature is set to the
 * first feature that names it. */
const char *gpustat_model_of_features(const char *features, struct gpustat_span *feature);

bool gpustat_is_mig_type(const char *type);
/* Whether it names a card of AMD's. */
bool gpustat_is_amd_type(const char *type);

/* Lists those of the `known` types that the query's types mean: each by name in any letter case
 * or, failing that, as a model. Fails if one means none. */
int gpustat_choose_types(struct gpustat_pool *pool, const struct gpustat_query *query,
                         struct gpustat_list *known, struct gpustat_list *chosen,
                         struct gpustat_error *error);

/* What a site says of its own GPU types, in the Type lines of gpustat.conf. */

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

/* How much memory a GPU has. Slurm does not record it, so it is read from names. */

/* The driver itself may keep this much of an unused GPU. */
#define GPUSTAT_IDLE_MEMORY_MIB 1024

/* Nominal sizes: a "40 GB" card has 40960. */
struct gpustat_gpu_memory {
    int64_t mib;       /* 0 if it is unknown */
    int64_t least_mib; /* the same, or else the model's smallest size, or 0 */
};

/* `site` may be NULL. So may `features`, and must be where the node has GPUs of several types. */
struct gpustat_gpu_memory gpustat_find_gpu_memory(const struct gpustat_site_types *site,
                                                  const char *type, const char *features);

#endif
