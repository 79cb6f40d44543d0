/* What a type or a feature says of a GPU's model and size. */
#ifndef GPUSTAT_CLUSTER_GPU_NAME_H
#define GPUSTAT_CLUSTER_GPU_NAME_H

#include "gpu_match.h"

struct gpustat_gpu_name {
    struct gpustat_words words;
    struct gpustat_match match;
    char slice[48];  /* such as "1g.10gb" or "20gb"; empty for a whole card */
    int64_t size_gb; /* of the slice or the card, as the name gives it; or 0 */
};

void gpustat_read_gpu_name(struct gpustat_span name, enum gpustat_name_kind kind,
                           struct gpustat_gpu_name *reading);

/* The size in the model's table that `size_gb` stands for, or 0. */
int64_t gpustat_whole_size(const struct gpustat_model *model, int64_t size_gb);

#endif
