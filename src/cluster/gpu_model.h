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

#endif
