/* A GPU's name cut into words and numbers: "TeslaV100-32GB" is tesla, v, 100, 32, gb. */
#ifndef GPUSTAT_CLUSTER_GPU_WORDS_H
#define GPUSTAT_CLUSTER_GPU_WORDS_H

#include "util/text.h"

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

#endif
