/* Finding a model among the words of a name. */
#ifndef GPUSTAT_CLUSTER_GPU_MATCH_H
#define GPUSTAT_CLUSTER_GPU_MATCH_H

#include "gpu_table.h"
#include "gpu_words.h"

/* A GRES type is known to speak of a GPU. A feature could speak of anything. */
enum gpustat_name_kind {
    GPUSTAT_TYPE_NAME,
    GPUSTAT_FEATURE_NAME,
};

struct gpustat_match {
    const struct gpustat_model *model; /* NULL if there is none, or any doubt */
    size_t first, end;                 /* the words that name it, leaving out any prefix */
};

struct gpustat_match gpustat_match_model(const struct gpustat_words *words,
                                         enum gpustat_name_kind kind);

#endif
