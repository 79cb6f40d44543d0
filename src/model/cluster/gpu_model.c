/* Which model a name means. A wrong merge is worse than none, so whatever the rules cannot account
 * for leaves the name alone. */
#include "gpustat/gpu_model.h"

#include "gpu_words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Sites write GB or GiB, and round either. */
#define SIZE_TOLERANCE_PCT 9
#define MOST_MIG_SLICES 7

enum trait {
    MIG = 1 << 0,       /* it can be sliced */
    TYPE_ONLY = 1 << 1, /* as a feature, so short a name could be anything */
};

struct model {
    const char *name;
    int sizes[4]; /* in GB, of a GPU or of the board that its name speaks of */
    unsigned traits;
};

/* clang-format off */
static const struct model models[] = {
    {"k20", {5}, 0}, {"k40", {12}, 0}, {"k80", {12, 24}, 0},
    {"m40", {12, 24}, 0}, {"m60", {8, 16}, 0},
    {"p4", {8}, TYPE_ONLY}, {"p40", {24}, 0}, {"p100", {12, 16}, 0},
    {"v100", {16, 32}, 0}, {"v100s", {32}, 0}, {"t4", {16}, 0},
    {"a2", {16}, TYPE_ONLY}, {"a10", {24}, 0}, {"a10g", {24}, 0}, {"a16", {16, 64}, 0},
    {"a30", {24}, MIG}, {"a40", {48}, 0}, {"a100", {40, 80}, MIG}, {"a800", {40, 80}, MIG},
    {"l4", {24}, 0}, {"l20", {48}, 0}, {"l40", {48}, 0}, {"l40s", {48}, 0},
    {"h20", {96, 141}, MIG}, {"h100", {80, 94}, MIG}, {"h200", {141}, MIG}, {"h800", {80, 94}, MIG},
    {"gh200", {96, 120, 144, 480}, MIG},
    {"b100", {192}, MIG}, {"b200", {180, 192}, MIG}, {"b300", {288}, MIG},
    {"gb10", {128}, 0}, {"gb200", {186}, MIG}, {"gb300", {288}, MIG},

    {"p4000", {8}, 0}, {"p5000", {16}, 0}, {"p6000", {24}, 0},
    {"rtx4000", {8}, 0}, {"rtx5000", {16}, 0}, {"rtx6000", {24}, 0}, {"rtx8000", {48}, 0},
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
    {"mi250", {64, 128}, 0}, {"mi250x", {64, 128}, 0}, {"mi300a", {128}, 0}, {"mi300x", {192}, 0},
    {"mi325x", {256}, 0}, {"mi350x", {288}, 0}, {"mi355x", {288}, 0},
};
/* clang-format on */

/* Beside one of these, "a10" is a place or a denial. */
static const char not_hardware[] = "rack,row,room,switch,chassis,cabinet,pod,no,not,non";
/* These make it another card, or a part of one. AMD's modes of partition end in "px". */
static const char not_the_card[] = "laptop,mobile,sff,intel,arc,bw,bse,"
                                   "slice,slices,sliced,shard,shards,split,half,third,quarter,frac,"
                                   "fraction,small,mini,vgpu,vf,cpx,qpx,tpx,dpx";
/* What may follow a model's number with no separator, and leave it the same model. */
static const char harmless[] = GPUSTAT_BRAND_WORDS "," GPUSTAT_FORM_WORDS ",mig";

struct reading {
    struct gpustat_words words;
    const struct model *model; /* NULL if there is none, or any doubt */
    size_t first, end;         /* the words that name it */
    char slice[48];            /* such as "1g.10gb" or "20gb"; empty for a whole card */
};

static const struct model *find(const char *front, const char *number, const char *back)
{
    char name[48];
    (void)snprintf(name, sizeof name, "%s%s%s", front, number, back);
    for (size_t i = 0; i < GPUSTAT_COUNT(models); i++)
        if (strcmp(models[i].name, name) == 0)
            return &models[i];
    return NULL;
}

/* The rules below look at the word at `i`. On a match they return the model, and move *end past any
 * later word that is part of its name. */

static const struct model *match_titan(const struct gpustat_words *words, size_t i, size_t *end)
{
    const struct gpustat_word *word = &words->at[i];
    /* Two different cards were sold as the Titan X. */
    if (!gpustat_word_in(word, "titan") || gpustat_any_word_in(words, "pascal"))
        return NULL;
    if (gpustat_any_word_in(words, "rtx"))
        return find("titan", "rtx", "");

    ++*end;
    return find("titan", word[1].text, "");
}

/* An unknown word after "rtx6000" may well be a site's way to name a later generation. */
static bool has_unknown_word_after(const struct gpustat_words *words, size_t i)
{
    for (const struct gpustat_word *word = &words->at[i + 1]; word->text[0]; word++)
        if (word->number < 0 && !gpustat_word_in(word, harmless) &&
            !gpustat_word_in(word, "rtx,turing,g,gb,gib,passive"))
            return true;
    return false;
}

/* Four generations share the numbers 2000 to 8000, and the word that tells them apart can stand
 * anywhere. */
static const struct model *match_workstation(const struct gpustat_words *words, size_t i,
                                             const struct gpustat_word *before)
{
    const char *number = words->at[i].text;
    bool rtx = gpustat_any_word_in(words, "rtx");
    bool ampere = gpustat_word_in(before, "a") && (words->at[i].glued || rtx);
    bool ada = gpustat_any_word_in(words, "ada,lovelace");
    bool blackwell = gpustat_any_word_in(words, "blackwell");
    bool pro = blackwell || gpustat_any_word_in(words, "pro");
    if (words->at[i].glued && !ampere && !gpustat_word_in(before, "rtx,ada,pro,blackwell,gpu"))
        return ada || pro ? NULL : find(before->text, number, "");

    if (ada)
        return pro ? NULL : find("rtx", number, "ada");
    if (pro)
        return ampere && !blackwell ? NULL : find("rtxpro", number, "");
    if (ampere)
        return find("a", number, "");
    if (!rtx || gpustat_any_word_in(words, "ampere") || has_unknown_word_after(words, i))
        return NULL;
    return find("rtx", number, "");
}

static const struct model *match_consumer(const struct gpustat_words *words, size_t i,
                                          const struct gpustat_word *before, bool is_type,
                                          size_t *end)
{
    const struct gpustat_word *word = &words->at[i];
    bool branded = gpustat_any_word_in(words, "rtx,gtx,geforce");
    bool has_edition = gpustat_word_in(&word[1], "ti,super");
    if (word->glued && !gpustat_word_in(before, "rtx,gtx,geforce,nvidia,gpu"))
        return NULL;

    /* A bare number could be anything as a feature, and a short one also as a type. */
    if (!branded && !has_edition && (!is_type || word->number < 1000))
        return NULL;
    if ((!has_edition && gpustat_any_word_in(words, "ti,super")) ||
        (has_edition && gpustat_word_in(&word[2], "super")))
        return NULL;

    *end += has_edition;
    return find(word->number < 2000 ? "gtx" : "rtx", word->text, has_edition ? word[1].text : "");
}

/* A series and a number, as "v100", with perhaps a letter after it. */
static const struct model *match_datacentre(const struct gpustat_words *words, size_t i,
                                            size_t *end)
{
    const struct gpustat_word *word = &words->at[i], *series = word - 1, *suffix = word + 1;
    if (!word->glued || (series->glued && series[-1].number >= 0))
        return NULL;

    const struct model *model =
        suffix->text[0] ? find(series->text, word->text, suffix->text) : NULL;
    if (model && suffix->number < 0) {
        ++*end;
        return model;
    }

    /* Sites add "l" for the larger memory. Kepler's letters tell the cooling, and a V100D is the
     * 32 GB card under vGPU. */
    bool is_kepler = gpustat_word_in(series, "k"), is_volta = gpustat_word_in(series, "v");
    if (suffix->glued &&
        (gpustat_word_in(suffix, "l") || (is_kepler && gpustat_word_in(suffix, "m,c,s,t")) ||
         (is_volta && gpustat_word_in(suffix, "d,dx"))))
        ++*end;

    /* These two were sold with an X only. */
    bool lacks_x = gpustat_word_in(series, "mi") && gpustat_word_in(word, "325,355");
    return find(series->text, word->text, lacks_x ? "x" : "");
}

static const struct model *match(const struct gpustat_words *words, size_t i, bool is_type,
                                 size_t *end)
{
    static const struct gpustat_word none = {.number = -1};
    const struct gpustat_word *word = &words->at[i], *before = i ? word - 1 : &none;
    if (word->number < 0)
        return match_titan(words, i, end);
    if (word->number >= 2000 && word->number % 500 == 0)
        return match_workstation(words, i, before);
    if (word->number > 900)
        return match_consumer(words, i, before, is_type, end);
    return match_datacentre(words, i, end);
}

static bool ends_cleanly(const struct gpustat_word *next)
{
    /* A lone letter names a variant, as in "k20_x", but "a100_x4" counts cards. */
    bool is_letter = next->number < 0 && strlen(next->text) == 1;
    if (is_letter && !next->glued)
        return gpustat_word_in(next, "l") || (gpustat_word_in(next, "x") && next[1].number > 0);

    return !next->glued || next->number >= 0 || gpustat_word_in(next, harmless) ||
           gpustat_word_in(next, "rtx,gtx,ada,pro,blackwell,maxq");
}

static void find_model(struct reading *reading, bool is_type)
{
    const struct gpustat_words *words = &reading->words;
    if (words->too_many || gpustat_any_word_in(words, not_the_card))
        return;

    for (size_t i = 0; i < words->count; i++) {
        size_t end = i + 1;
        const struct model *model = match(words, i, is_type, &end);
        if (!model || (!is_type && (model->traits & TYPE_ONLY)))
            continue;

        bool is_amds = strncmp(model->name, "mi", 2) == 0, has_grace = model->name[0] == 'g';
        if (!ends_cleanly(&words->at[end]) || (reading->model && reading->model != model) ||
            (!is_amds && gpustat_any_word_in(words, "radeon")) ||
            (!has_grace && gpustat_any_word_in(words, "grace,gracehopper"))) {
            reading->model = NULL;
            return;
        }
        reading->model = model;
        reading->first = i;
        reading->end = end;
    }
}

/* "1g.10gb", "1c.3g.40gb" or "1g.10gb+me", with any separators. */
static bool find_profile(struct reading *reading)
{
    const struct gpustat_words *words = &reading->words;
    for (size_t i = 0; i < words->count; i++) {
        const struct gpustat_word *word = &words->at[i];
        if (word->number < 1 || word->number > MOST_MIG_SLICES || !gpustat_word_in(&word[1], "g") ||
            word[2].number < 0)
            continue;

        char instances[24] = "";
        if (i >= 2 && gpustat_word_in(word - 1, "c") && word[-2].number > 0)
            (void)snprintf(instances, sizeof instances, "%.2sc.", word[-2].text);
        const char *media = gpustat_any_word_in(words, "me") ? "+me" : "";
        const char *graphics = gpustat_any_word_in(words, "gfx") ? "+gfx" : "";
        (void)snprintf(reading->slice, sizeof reading->slice, "%.4s%.1sg.%.8sgb%s%s", instances,
                       word->text, word[2].text, media, graphics);
        return true;
    }
    return false;
}

static bool is_whole_size(const struct model *model, int64_t size)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(model->sizes); i++)
        if (llabs(size - model->sizes[i]) * 100 <= (int64_t)model->sizes[i] * SIZE_TOLERANCE_PCT)
            return true;
    return false;
}

/* The word's number if it is meant as a size, or else 0. */
static int64_t size_at(const struct reading *reading, size_t i)
{
    const struct gpustat_word *word = &reading->words.at[i];
    if (word->number <= 0 || (i >= reading->first && i < reading->end))
        return 0;

    /* "q" and "c" end the names of vGPU profiles. */
    if (gpustat_word_in(&word[1], "g,gb,gib,q,c"))
        return word->number;

    /* "sxm4" is a version, and "a100_4" counts the cards of a node. */
    bool is_version = word->glued && i != reading->end;
    bool is_count = word->number <= 4 || word->number == 8;
    return i < reading->end || is_version || is_count ? 0 : word->number;
}

/* A size that the card does not come in is that of a slice, or of some other card. */
static void check_sizes(struct reading *reading)
{
    const struct model *model = reading->model;
    int64_t earlier = 0;
    for (size_t i = 0; i < reading->words.count; i++) {
        const struct gpustat_word *word = &reading->words.at[i];
        int64_t size = size_at(reading, i);

        /* "a100_80gb_40gb" and "a100-3-40" may be slices, though the card comes in that size. */
        bool follows_count = i > reading->end && !word[-1].glued && word[-1].number > 0;
        if (size && (follows_count || (earlier && earlier != size))) {
            reading->model = NULL;
            return;
        }
        earlier = size ? size : earlier;

        if (size == 0 || is_whole_size(model, size))
            continue;
        if (!(model->traits & MIG) || size > model->sizes[0]) {
            reading->model = NULL;
            return;
        }

        /* In "a100_3g" the number counts sevenths of the card. */
        bool in_sevenths = size <= 4 || size == MOST_MIG_SLICES;
        (void)snprintf(reading->slice, sizeof reading->slice, "%" PRId64 "%s", size,
                       in_sevenths ? "g" : "gb");
    }
}

static void read_name(struct gpustat_span name, bool is_type, struct reading *reading)
{
    reading->model = NULL;
    reading->slice[0] = '\0';
    gpustat_split_gpu_name(name, &reading->words);

    find_model(reading, is_type);
    if (!find_profile(reading) && reading->model)
        check_sizes(reading);
    if (!reading->slice[0] && gpustat_any_word_in(&reading->words, "mig"))
        reading->model = NULL;

    /* "+me", "-me" and "+me.all" are three profiles, and words keep no signs. */
    if (gpustat_any_word_in(&reading->words, "me") &&
        (memmem(name.at, name.length, "-me", 3) || gpustat_any_word_in(&reading->words, "all")))
        reading->model = NULL;
}

bool gpustat_is_mig_type(const char *type)
{
    struct reading reading;
    read_name(gpustat_span_of(type), true, &reading);
    return reading.slice[0] || gpustat_any_word_in(&reading.words, "mig");
}

const char *gpustat_model_of_type(struct gpustat_pool *pool, const char *type)
{
    struct reading reading;
    read_name(gpustat_span_of(type), true, &reading);
    if (reading.model && reading.slice[0])
        return gpustat_print(pool, "%s_%s", reading.model->name, reading.slice);
    if (reading.model)
        return reading.model->name;

    size_t length = strlen(type);
    char *lower = gpustat_alloc(pool, length + 1, 1);
    for (size_t i = 0; lower && i < length; i++)
        lower[i] = (char)tolower((unsigned char)type[i]);
    return lower ? lower : "";
}

const char *gpustat_model_of_features(const char *features, struct gpustat_span *feature)
{
    const struct model *found = NULL;
    for (struct gpustat_span rest = gpustat_span_of(features), one;
         gpustat_span_next(&rest, ',', &one);) {
        struct reading reading;
        read_name(one, false, &reading);
        if (!reading.model || reading.slice[0] || gpustat_any_word_in(&reading.words, not_hardware))
            continue;

        if (found && found != reading.model)
            return NULL;
        if (!found)
            *feature = one;
        found = reading.model;
    }
    return found ? found->name : NULL;
}
