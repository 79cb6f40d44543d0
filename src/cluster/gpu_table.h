/* The GPU models that are known by name. */
#ifndef GPUSTAT_CLUSTER_GPU_TABLE_H
#define GPUSTAT_CLUSTER_GPU_TABLE_H

#include <stdbool.h>
#include <string.h>

enum gpustat_model_trait {
    GPUSTAT_MODEL_MIG = 1 << 0,       /* it can be sliced */
    GPUSTAT_MODEL_TYPE_ONLY = 1 << 1, /* as a feature, so short a name could be anything */
    GPUSTAT_MODEL_ONE_SIZE = 1 << 2,  /* only its first size is a GPU's; sites quote the others */
    GPUSTAT_MODEL_NAMESAKES = 1 << 3, /* sites call later and larger cards by this name too */
};

struct gpustat_model {
    const char *name;
    int sizes[4]; /* in GB, smallest first, of a GPU or of the board that its name speaks of */
    unsigned traits;
};

static inline bool gpustat_is_amd_model(const struct gpustat_model *model)
{
    return strncmp(model->name, "mi", 2) == 0;
}

/* The model whose name is the three parts joined, as "rtx", "6000", "ada". NULL if there is none.
 */
const struct gpustat_model *gpustat_find_model(const char *front, const char *number,
                                               const char *back);

#endif
