/* How much memory a GPU has, by its names. */
#include "gpu_model.h"
#include "gpu_name.h"

#include <string.h>

#define MIB_PER_GIB 1024
#define LARGEST_GB 1024

/* The sizes of cards that are too small or too odd for a GPU node's own memory. */
static const char card_sizes[] = "8,11,12,16,20,24,32,40,48,80,94,141";

/* The words before a size that say it is a GPU's, as in "GPU_MEM:40GB" and "cuda80gb". */
static const char memory_words[] = "vram,gpuram,gpumem,gmem,cuda,gpu";

static bool is_unit(const struct gpustat_word *word)
{
    return gpustat_word_in(word, "g,gb,gib");
}

/* 0 for a size that the model does not come in. `model` may be NULL. */
static int64_t nominal_size(const struct gpustat_model *model, int64_t size_gb)
{
    if (size_gb <= 0 || size_gb > LARGEST_GB)
        return 0;
    if (!model)
        return size_gb;

    int64_t whole = gpustat_whole_size(model, size_gb);
    if (whole && (model->traits & GPUSTAT_MODEL_ONE_SIZE))
        return model->sizes[0];

    /* "gh200_120gb" and "gh200_480gb" name the memory of the CPU. */
    if (strcmp(model->name, "gh200") == 0 && (whole == 120 || whole == 480))
        return 0;

    if (!whole && (model->traits & GPUSTAT_MODEL_NAMESAKES))
        return size_gb;
    return whole;
}

/* The last number with a unit, in a name whose model is not known. */
static int64_t last_size(const struct gpustat_words *words)
{
    int64_t size = 0;

    for (size_t i = 0; i < words->count; i++)
        if (words->at[i].number > 0 && gpustat_word_in(&words->at[i + 1], "gb,gib"))
            size = words->at[i].number;
    return size;
}

static int64_t size_in_type(const struct gpustat_gpu_name *name)
{
    const struct gpustat_model *model = name->match.model;
    if (name->slice[0])
        return nominal_size(NULL, name->size_gb);
    if (!model)
        return nominal_size(NULL, last_size(&name->words));

    if (strcmp(model->name, "h100") == 0 && gpustat_any_word_in(&name->words, "nvl"))
        return model->sizes[1];
    return nominal_size(model, name->size_gb);
}

/* What one feature says of the size of a card of `model`, which may be NULL. */
static int64_t size_in_feature(const struct gpustat_gpu_name *name,
                               const struct gpustat_model *model)
{
    const struct gpustat_words *words = &name->words;
    if (name->slice[0] || words->count < 2)
        return 0;
    if (name->match.model)
        return !model || model == name->match.model ? size_in_type(name) : 0;

    bool has_unit = is_unit(&words->at[words->count - 1]);
    const struct gpustat_word *size = &words->at[words->count - (has_unit ? 2 : 1)];

    /* "cuda12" is a version, and "gpu8" a count. */
    bool is_labelled = gpustat_any_word_in(words, has_unit ? memory_words : "vram,gpuram,gpumem");
    bool is_bare = has_unit && words->count == 2;
    if (is_labelled || (is_bare && (model || gpustat_word_in(size, card_sizes))))
        return nominal_size(model, size->number);
    return 0;
}

/* Some sites give a node every size that it has at least, so the largest counts. */
static int64_t size_in_features(const char *features, const struct gpustat_model *model)
{
    struct gpustat_span rest = gpustat_span_of(features);
    struct gpustat_gpu_name name;
    int64_t largest = 0;

    for (struct gpustat_span feature; gpustat_span_next(&rest, ',', &feature);) {
        gpustat_read_gpu_name(feature, GPUSTAT_FEATURE_NAME, &name);
        largest = gpustat_max(largest, size_in_feature(&name, model));
    }
    return largest;
}

static bool has_one_size(const struct gpustat_gpu_name *name)
{
    const struct gpustat_model *model = name->match.model;

    if (model->traits & GPUSTAT_MODEL_NAMESAKES)
        return gpustat_any_word_in(&name->words, "quadro");
    return model->sizes[1] == 0 || (model->traits & GPUSTAT_MODEL_ONE_SIZE);
}

static struct gpustat_gpu_memory exactly(int64_t mib)
{
    return (struct gpustat_gpu_memory){.mib = mib, .least_mib = mib};
}

struct gpustat_gpu_memory gpustat_find_gpu_memory(const struct gpustat_site_types *site,
                                                  const char *type, const char *features)
{
    const struct gpustat_site_type *described = gpustat_find_site_type(site, type);
    if (described && described->mem_mib)
        return exactly(described->mem_mib);

    struct gpustat_gpu_name name;
    gpustat_read_gpu_name(gpustat_span_of(type), GPUSTAT_TYPE_NAME, &name);
    int64_t size_gb = size_in_type(&name);
    if (!size_gb && described && described->model) {
        gpustat_read_gpu_name(gpustat_span_of(described->model), GPUSTAT_TYPE_NAME, &name);
        size_gb = size_in_type(&name);
    }

    /* The features and the table speak of whole cards. */
    if (size_gb || name.slice[0] || gpustat_any_word_in(&name.words, "mig"))
        return exactly(size_gb * MIB_PER_GIB);

    const struct gpustat_model *model = name.match.model;
    size_gb = size_in_features(features, model);
    if (size_gb || !model)
        return exactly(size_gb * MIB_PER_GIB);

    int64_t smallest = (int64_t)model->sizes[0] * MIB_PER_GIB;
    if (has_one_size(&name))
        return exactly(smallest);
    return (struct gpustat_gpu_memory){.least_mib = smallest};
}
