/* The rules that find a model among the words of a name, one for each family of cards. A wrong
 * merge is worse than none, so whatever they cannot account for is no match. */
#include "gpu_name.h"
#include "util/pool.h"

#include <stdio.h>
#include <string.h>

/* The GPU models that are known by name. The groups are NVIDIA's cards for data centres, for
 * workstations and for consumers, and then AMD's. */

#define MIG GPUSTAT_MODEL_MIG
#define TYPE_ONLY GPUSTAT_MODEL_TYPE_ONLY
#define ONE_SIZE GPUSTAT_MODEL_ONE_SIZE
#define NAMESAKES GPUSTAT_MODEL_NAMESAKES

/* Room for any three words of a name. */
#define NAME_SIZE 48

/* clang-format off */
static const struct gpustat_model models[] = {
    {"k20", {5}, 0}, {"k40", {12}, 0}, {"k80", {12, 24}, ONE_SIZE},
    {"m40", {12, 24}, 0}, {"m60", {8, 16}, ONE_SIZE},
    {"p4", {8}, TYPE_ONLY}, {"p40", {24}, 0}, {"p100", {12, 16}, 0},
    {"v100", {16, 32}, 0}, {"v100s", {32}, 0}, {"t4", {16}, 0},
    {"a2", {16}, TYPE_ONLY}, {"a10", {24}, 0}, {"a10g", {24}, 0}, {"a16", {16, 64}, ONE_SIZE},
    {"a30", {24}, MIG}, {"a40", {48}, 0}, {"a100", {40, 80}, MIG}, {"a800", {40, 80}, MIG},
    {"l4", {24}, 0}, {"l20", {48}, 0}, {"l40", {48}, 0}, {"l40s", {48}, 0},
    {"h20", {96, 141}, MIG}, {"h100", {80, 94}, MIG}, {"h200", {141}, MIG}, {"h800", {80, 94}, MIG},
    {"gh200", {96, 120, 144, 480}, MIG},
    {"b100", {192}, MIG}, {"b200", {180, 192}, MIG | ONE_SIZE}, {"b300", {288}, MIG},
    {"gb10", {128}, 0}, {"gb200", {186}, MIG}, {"gb300", {288}, MIG},

    {"p4000", {8}, 0}, {"p5000", {16}, 0}, {"p6000", {24}, 0},
    {"rtx4000", {8}, 0}, {"rtx5000", {16}, 0}, {"rtx6000", {24}, NAMESAKES}, {"rtx8000", {48}, 0},
    {"a400", {4}, 0}, {"a2000", {6, 12}, 0}, {"a4000", {16}, 0}, {"a4500", {20}, 0},
    {"a5000", {24}, 0}, {"a5500", {24}, 0}, {"a6000", {48}, 0},
    {"rtx2000ada", {16}, 0}, {"rtx4000ada", {20}, 0}, {"rtx4500ada", {24}, 0},
    {"rtx5000ada", {32}, 0}, {"rtx6000ada", {48}, 0},
    {"rtxpro4000", {24}, 0}, {"rtxpro4500", {32}, 0}, {"rtxpro5000", {48, 72}, MIG},
    {"rtxpro6000", {96}, MIG},

    {"gtx970", {4}, 0}, {"gtx980", {4}, 0}, {"gtx980ti", {6}, 0},
    {"gtx1060", {3, 6}, 0}, {"gtx1070", {8}, 0}, {"gtx1070ti", {8}, 0}, {"gtx1080", {8}, 0},
    {"gtx1080ti", {11}, 0},
    {"rtx2060", {6, 12}, 0}, {"rtx2070", {8}, 0}, {"rtx2070super", {8}, 0}, {"rtx2080", {8}, 0},
    {"rtx2080super", {8}, 0}, {"rtx2080ti", {11}, 0},
    {"rtx3060", {8, 12}, 0}, {"rtx3070", {8}, 0}, {"rtx3080", {10, 12}, 0}, {"rtx3080ti", {12}, 0},
    {"rtx3090", {24}, 0}, {"rtx3090ti", {24}, 0},
    {"rtx4070", {12}, 0}, {"rtx4070ti", {12}, 0}, {"rtx4080", {16}, 0}, {"rtx4080super", {16}, 0},
    {"rtx4090", {24}, 0}, {"rtx5080", {16}, 0}, {"rtx5090", {32}, 0},
    {"titanx", {12}, 0}, {"titanxp", {12}, 0}, {"titanv", {12, 32}, 0}, {"titanrtx", {24}, 0},

    {"mi50", {16, 32}, 0}, {"mi60", {32}, 0}, {"mi100", {32}, 0}, {"mi210", {64}, 0},
    {"mi250", {64, 128}, ONE_SIZE}, {"mi250x", {64, 128}, ONE_SIZE}, {"mi300a", {128}, 0},
    {"mi300x", {192}, 0}, {"mi325x", {256}, 0}, {"mi350x", {288}, 0}, {"mi355x", {288}, 0},
};
/* clang-format on */

/* The model whose name is the three parts joined, as "rtx", "6000", "ada". NULL if there is none.
 */
static const struct gpustat_model *find_model(const char *front, const char *number,
                                              const char *back)
{
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s%s%s", front, number, back);

    for (size_t i = 0; i < GPUSTAT_COUNT(models); i++)
        if (strcmp(models[i].name, name) == 0)
            return &models[i];
    return NULL;
}

/* The families differ by their numbers: V100, GTX 970 to RTX 5090, and A2000, A4500, RTX 8000. */
#define LAST_DATACENTRE_NUMBER 900
#define FIRST_WORKSTATION_NUMBER 2000
#define WORKSTATION_STEP 500
#define FIRST_RTX_NUMBER 2000
#define FIRST_LONG_NUMBER 1000

/* These make it another card, or a part of one. AMD's modes of partition end in "px". */
static const char not_the_card[] = "laptop,mobile,sff,intel,arc,bw,bse,"
                                   "slice,slices,sliced,shard,shards,split,half,third,quarter,frac,"
                                   "fraction,small,mini,vgpu,vf,cpx,qpx,tpx,dpx";

/* What may follow a model's number with no separator, and leave it the same model. */
static const char harmless[] = GPUSTAT_BRAND_WORDS "," GPUSTAT_FORM_WORDS ",mig";

/* An empty word before the first. */
static const struct gpustat_word *word_before(const struct gpustat_words *words, size_t i)
{
    static const struct gpustat_word none = {.number = -1};

    if (i == 0)
        return &none;
    return &words->at[i - 1];
}

/* The rules below look at the word at `i`. On a match they return the model, and move *end past any
 * later word that is part of its name. */

static const struct gpustat_model *match_titan(const struct gpustat_words *words, size_t i,
                                               size_t *end)
{
    if (!gpustat_word_in(&words->at[i], "titan"))
        return NULL;

    /* Two different cards were sold as the Titan X. */
    if (gpustat_any_word_in(words, "pascal"))
        return NULL;
    if (gpustat_any_word_in(words, "rtx"))
        return find_model("titan", "rtx", "");

    ++*end;
    return find_model("titan", words->at[i + 1].text, "");
}

/* An unknown word after "rtx6000" may well be a site's way to name a later generation. */
static bool has_unknown_word_after(const struct gpustat_words *words, size_t i)
{
    for (size_t later = i + 1; later < words->count; later++) {
        const struct gpustat_word *word = &words->at[later];
        if (gpustat_word_is_number(word) || gpustat_word_in(word, harmless))
            continue;

        if (!gpustat_word_in(word, "rtx,turing,g,gb,gib,passive"))
            return true;
    }
    return false;
}

/* Four generations share the numbers 2000 to 8000, and the word that tells them apart can stand
 * anywhere. */
static const struct gpustat_model *match_workstation(const struct gpustat_words *words, size_t i)
{
    const struct gpustat_word *number = &words->at[i];
    const struct gpustat_word *before = word_before(words, i);

    bool rtx = gpustat_any_word_in(words, "rtx");
    bool ampere = gpustat_word_in(before, "a") && (number->glued || rtx);
    bool ada = gpustat_any_word_in(words, "ada,lovelace");
    bool blackwell = gpustat_any_word_in(words, "blackwell");
    bool pro = blackwell || gpustat_any_word_in(words, "pro");

    /* Another series altogether, as in "p5000". */
    if (number->glued && !ampere && !gpustat_word_in(before, "rtx,ada,pro,blackwell,gpu")) {
        if (ada || pro)
            return NULL;
        return find_model(before->text, number->text, "");
    }

    if (ada && pro)
        return NULL;
    if (ada)
        return find_model("rtx", number->text, "ada");

    /* "a6000_pro" could be either, unless "blackwell" settles it. */
    if (pro && ampere && !blackwell)
        return NULL;
    if (pro)
        return find_model("rtxpro", number->text, "");
    if (ampere)
        return find_model("a", number->text, "");

    /* That leaves Turing, whose cards have no word of their own. */
    if (!rtx || gpustat_any_word_in(words, "ampere") || has_unknown_word_after(words, i))
        return NULL;
    return find_model("rtx", number->text, "");
}

static const struct gpustat_model *match_consumer(const struct gpustat_words *words, size_t i,
                                                  enum gpustat_name_kind kind, size_t *end)
{
    const struct gpustat_word *number = &words->at[i];
    if (number->glued && !gpustat_word_in(word_before(words, i), "rtx,gtx,geforce,nvidia,gpu"))
        return NULL;

    const char *series = number->number < FIRST_RTX_NUMBER ? "gtx" : "rtx";
    const struct gpustat_word *edition = &words->at[i + 1];
    if (gpustat_word_in(edition, "ti,super")) {
        /* A "Ti Super" is yet another card. */
        if (gpustat_word_in(&words->at[i + 2], "super"))
            return NULL;

        ++*end;
        return find_model(series, number->text, edition->text);
    }

    /* An edition anywhere else may or may not be this card's. */
    if (gpustat_any_word_in(words, "ti,super"))
        return NULL;

    /* A bare number could be anything as a feature, and a short one also as a type. */
    bool stands_alone = kind == GPUSTAT_TYPE_NAME && number->number >= FIRST_LONG_NUMBER;
    if (!stands_alone && !gpustat_any_word_in(words, "rtx,gtx,geforce"))
        return NULL;

    return find_model(series, number->text, "");
}

/* Whether the letters after a model's number leave it the same model. */
static bool is_mere_variant(const struct gpustat_word *series, const struct gpustat_word *suffix)
{
    if (!suffix->glued)
        return false;

    /* Sites add "l" for the larger memory. */
    if (gpustat_word_in(suffix, "l"))
        return true;

    /* Kepler's letters tell the cooling. */
    if (gpustat_word_in(series, "k"))
        return gpustat_word_in(suffix, "m,c,s,t");

    /* A V100D is the 32 GB card under vGPU. */
    return gpustat_word_in(series, "v") && gpustat_word_in(suffix, "d,dx");
}

/* A series and a number, as "v100", with perhaps a letter after it. */
static const struct gpustat_model *match_datacentre(const struct gpustat_words *words, size_t i,
                                                    size_t *end)
{
    const struct gpustat_word *number = &words->at[i];
    const struct gpustat_word *series = word_before(words, i);
    const struct gpustat_word *suffix = &words->at[i + 1];
    if (!number->glued)
        return NULL;

    /* Letters in between two numbers, as in "c2a10", are part of some other code. */
    if (series->glued && gpustat_word_is_number(word_before(words, i - 1)))
        return NULL;

    if (suffix->text[0] && !gpustat_word_is_number(suffix)) {
        const struct gpustat_model *model = find_model(series->text, number->text, suffix->text);
        if (model) {
            ++*end;
            return model;
        }
    }

    if (is_mere_variant(series, suffix))
        ++*end;

    /* These two were sold with an X only. */
    if (gpustat_word_in(series, "mi") && gpustat_word_in(number, "325,355"))
        return find_model(series->text, number->text, "x");
    return find_model(series->text, number->text, "");
}

static const struct gpustat_model *match_word(const struct gpustat_words *words, size_t i,
                                              enum gpustat_name_kind kind, size_t *end)
{
    if (!gpustat_word_is_number(&words->at[i]))
        return match_titan(words, i, end);

    int64_t number = words->at[i].number;
    if (number >= FIRST_WORKSTATION_NUMBER && number % WORKSTATION_STEP == 0)
        return match_workstation(words, i);
    if (number > LAST_DATACENTRE_NUMBER)
        return match_consumer(words, i, kind, end);
    return match_datacentre(words, i, end);
}

/* Whether the word at `end`, which follows a model's name, leaves it that model. */
static bool ends_cleanly(const struct gpustat_words *words, size_t end)
{
    const struct gpustat_word *next = &words->at[end];
    if (gpustat_word_is_number(next))
        return true;

    if (next->glued)
        return gpustat_word_in(next, harmless) ||
               gpustat_word_in(next, "rtx,gtx,ada,pro,blackwell,maxq");

    /* A lone letter names a variant, as in "k20_x", but "a100_x4" counts cards. */
    if (gpustat_word_in(next, "x"))
        return words->at[end + 1].number > 0;
    return strlen(next->text) != 1 || gpustat_word_in(next, "l");
}

/* Whether the name also speaks of a line of products that the model is not in. */
static bool names_other_line(const struct gpustat_words *words, const struct gpustat_model *model)
{
    if (!gpustat_is_amd_model(model) && gpustat_any_word_in(words, "radeon"))
        return true;

    bool may_have_grace = model->name[0] == 'g';
    return !may_have_grace && gpustat_any_word_in(words, "grace,gracehopper");
}

struct gpustat_match gpustat_match_model(const struct gpustat_words *words,
                                         enum gpustat_name_kind kind)
{
    const struct gpustat_match none = {0};
    if (words->too_many || gpustat_any_word_in(words, not_the_card))
        return none;

    struct gpustat_match found = none;
    for (size_t i = 0; i < words->count; i++) {
        size_t end = i + 1;
        const struct gpustat_model *model = match_word(words, i, kind, &end);
        if (!model)
            continue;
        if (kind == GPUSTAT_FEATURE_NAME && (model->traits & GPUSTAT_MODEL_TYPE_ONLY))
            continue;

        bool is_second_model = found.model && found.model != model;
        if (is_second_model || !ends_cleanly(words, end) || names_other_line(words, model))
            return none;

        found = (struct gpustat_match){.model = model, .first = i, .end = end};
    }
    return found;
}
