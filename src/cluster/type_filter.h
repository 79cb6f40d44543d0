/* Which types --type means. */
#ifndef GPUSTAT_CLUSTER_TYPE_FILTER_H
#define GPUSTAT_CLUSTER_TYPE_FILTER_H

#include "gpu_model.h"
#include "util/map.h"

/* The types on offer. Start it zeroed. */
struct gpustat_type_names {
    struct gpustat_list all;
    struct gpustat_map seen, in_gres; /* the second: those that Slurm has, and are not inferred */
};

void gpustat_offer_type(struct gpustat_pool *pool, struct gpustat_type_names *names,
                        const char *name, bool inferred);

/* As gpustat_choose_types, but a name that is only inferred stands for its whole model, and a
 * warning names the spellings that an exact match leaves out. */
int gpustat_match_types(struct gpustat_pool *pool, const struct gpustat_query *query,
                        struct gpustat_type_names *names, struct gpustat_list *chosen,
                        struct gpustat_list *warnings, struct gpustat_error *error);

#endif
