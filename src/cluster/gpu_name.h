/* What a type or a feature says of a GPU's model and size. */
#ifndef GPUSTAT_CLUSTER_GPU_NAME_H
#define GPUSTAT_CLUSTER_GPU_NAME_H

#include "util/text.h"

#include <stdbool.h>
#include <string.h>

/* A GPU's name cut into words and numbers: "TeslaV100-32GB" is tesla, v, 100, 32, gb. */

#define GPUSTAT_MAX_WORDS 48

struct gpustat_word {
    char text[16];  /* in lower case; a longer word is cut */
    int64_t number; /* -1 for letters */
    bool glued;     /* to the word before it, with no separator */
};

struct gpustat_words {
    size_t count;
    bool too_many;
    /* Two empty words follow the last, so that a rule can look ahead without a check. */
    struct gpustat_word at[GPUSTAT_MAX_WORDS + 2];
};

void gpustat_split_gpu_name(struct gpustat_span name, struct gpustat_words *words);

static inline bool gpustat_word_is_number(const struct gpustat_word *word)
{
    return word->number >= 0;
}

/* Whether the word is one of a comma list. */
static inline bool gpustat_word_in(const struct gpustat_word *word, const char *commas)
{
    return word->text[0] && gpustat_commas_have(commas, gpustat_span_of(word->text));
}

bool gpustat_any_word_in(const struct gpustat_words *words, const char *commas);

/* Words that say nothing of the model: makers, product lines and forms of the card. */
#define GPUSTAT_BRAND_WORDS "nvidia,tesla,geforce,quadro,amd,instinct,radeon,gpu"
#define GPUSTAT_FORM_WORDS "pcie,pci,sxm,nvlink,nvl,oam,hbm"

/* The GPU models that are known by name. */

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

/* Finding a model among the words of a name. */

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
