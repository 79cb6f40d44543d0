/* What a type or a feature names: a whole card of some model, or a MIG slice of one. A wrong merge
 * is worse than none, so a size that cannot be accounted for leaves the name alone. */
#include "gpu_model.h"

#include "gpu_name.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Sites write GB or GiB, and round either. */
#define SIZE_TOLERANCE_PCT 9

/* A MIG slice has up to four sevenths of a card, or all seven. */
#define MOST_MIG_SLICES 7
#define LARGEST_PART_IN_SLICES 4

/* A node commonly has up to four cards, or eight. */
#define FEW_CARDS 4
#define FULL_BOARD 8

/* Beside one of these, "a10" is a place or a denial. */
static const char not_hardware[] = "rack,row,room,switch,chassis,cabinet,pod,no,not,non";

/* Whether this word and the next two are like "1", "g", "10". */
static bool starts_profile(const struct gpustat_word *word)
{
    if (word->number < 1 || word->number > MOST_MIG_SLICES)
        return false;
    return gpustat_word_in(&word[1], "g") && gpustat_word_is_number(&word[2]);
}

/* Spells the profile that starts at `i` in the one way: "1g.10gb", "1c.3g.40gb" or "1g.10gb+me". */
static void write_profile(struct gpustat_gpu_name *reading, size_t i)
{
    const struct gpustat_words *words = &reading->words;
    const char *slices = words->at[i].text;
    const char *size = words->at[i + 2].text;
    reading->size_gb = words->at[i + 2].number;

    char instances[24] = "";
    if (i >= 2 && words->at[i - 2].number > 0 && gpustat_word_in(&words->at[i - 1], "c"))
        (void)snprintf(instances, sizeof instances, "%.2sc.", words->at[i - 2].text);

    const char *media = gpustat_any_word_in(words, "me") ? "+me" : "";
    const char *graphics = gpustat_any_word_in(words, "gfx") ? "+gfx" : "";
    (void)snprintf(reading->slice, sizeof reading->slice, "%.4s%.1sg.%.8sgb%s%s", instances, slices,
                   size, media, graphics);
}

/* Looks for a MIG profile, written with any separators. */
static bool find_profile(struct gpustat_gpu_name *reading)
{
    for (size_t i = 0; i < reading->words.count; i++) {
        if (starts_profile(&reading->words.at[i])) {
            write_profile(reading, i);
            return true;
        }
    }
    return false;
}

int64_t gpustat_whole_size(const struct gpustat_model *model, int64_t size_gb)
{
    for (size_t i = 0; i < GPUSTAT_COUNT(model->sizes); i++) {
        int64_t whole = model->sizes[i];
        if (llabs(size_gb - whole) * 100 <= whole * SIZE_TOLERANCE_PCT)
            return whole;
    }
    return 0;
}

/* The word's number if it is meant as a size, or else 0. */
static int64_t size_at(const struct gpustat_gpu_name *reading, size_t i)
{
    const struct gpustat_word *word = &reading->words.at[i];
    const struct gpustat_match *match = &reading->match;

    bool names_model = i >= match->first && i < match->end;
    if (word->number <= 0 || names_model)
        return 0;

    /* "q" and "c" end the names of vGPU profiles. */
    if (gpustat_word_in(&word[1], "g,gb,gib,q,c"))
        return word->number;

    /* Without a unit, a size comes after the model. */
    if (i < match->end)
        return 0;

    /* "sxm4" is a version, and "a100_4" counts the cards of a node. */
    bool is_version = word->glued && i != match->end;
    bool is_count = word->number <= FEW_CARDS || word->number == FULL_BOARD;
    if (is_version || is_count)
        return 0;
    return word->number;
}

/* Whether the word at `i` follows a lone number that is not the model's, as 40 in "a100-3-40". */
static bool follows_count(const struct gpustat_gpu_name *reading, size_t i)
{
    if (i <= reading->match.end)
        return false;

    const struct gpustat_word *before = &reading->words.at[i - 1];
    return !before->glued && before->number > 0;
}

static void write_slice_size(struct gpustat_gpu_name *reading, int64_t size)
{
    /* In "a100_3g" the number counts sevenths of the card. */
    bool in_sevenths = size <= LARGEST_PART_IN_SLICES || size == MOST_MIG_SLICES;
    const char *unit = in_sevenths ? "g" : "gb";
    reading->size_gb = in_sevenths ? 0 : size;

    (void)snprintf(reading->slice, sizeof reading->slice, "%" PRId64 "%s", size, unit);
}

/* A size that the card does not come in is that of a slice, or of some other card. False if the
 * sizes put the model in doubt. */
static bool read_sizes(struct gpustat_gpu_name *reading)
{
    const struct gpustat_model *model = reading->match.model;
    int64_t earlier = 0;

    for (size_t i = 0; i < reading->words.count; i++) {
        int64_t size = size_at(reading, i);
        if (size == 0)
            continue;

        /* "a100-3-40" and "a100_80gb_40gb" may be slices, though the card comes in that size. */
        if (follows_count(reading, i) || (earlier && earlier != size))
            return false;
        earlier = size;

        reading->size_gb = size;
        if (gpustat_whole_size(model, size))
            continue;
        if (!(model->traits & GPUSTAT_MODEL_MIG) || size > model->sizes[0])
            return false;

        write_slice_size(reading, size);
    }
    return true;
}

/* "+me", "-me" and "+me.all" are three profiles, and words keep no signs. */
static bool has_other_media_profile(struct gpustat_span name, const struct gpustat_words *words)
{
    if (!gpustat_any_word_in(words, "me"))
        return false;
    return memmem(name.at, name.length, "-me", strlen("-me")) || gpustat_any_word_in(words, "all");
}

void gpustat_read_gpu_name(struct gpustat_span name, enum gpustat_name_kind kind,
                           struct gpustat_gpu_name *reading)
{
    gpustat_split_gpu_name(name, &reading->words);
    reading->match = gpustat_match_model(&reading->words, kind);
    reading->slice[0] = '\0';
    reading->size_gb = 0;

    bool has_profile = find_profile(reading);
    if (!reading->match.model)
        return;

    bool sizes_agree = has_profile || read_sizes(reading);
    bool is_unknown_slice = !reading->slice[0] && gpustat_any_word_in(&reading->words, "mig");
    if (!sizes_agree || is_unknown_slice || has_other_media_profile(name, &reading->words))
        reading->match.model = NULL;
}

bool gpustat_is_mig_type(const char *type)
{
    struct gpustat_gpu_name reading;
    gpustat_read_gpu_name(gpustat_span_of(type), GPUSTAT_TYPE_NAME, &reading);

    return reading.slice[0] || gpustat_any_word_in(&reading.words, "mig");
}

bool gpustat_is_amd_type(const char *type)
{
    struct gpustat_gpu_name reading;
    gpustat_read_gpu_name(gpustat_span_of(type), GPUSTAT_TYPE_NAME, &reading);

    return gpustat_any_word_in(&reading.words, "amd,radeon,instinct") ||
           (reading.match.model && gpustat_is_amd_model(reading.match.model));
}

const char *gpustat_model_of_type(struct gpustat_pool *pool, const char *type)
{
    struct gpustat_gpu_name reading;
    gpustat_read_gpu_name(gpustat_span_of(type), GPUSTAT_TYPE_NAME, &reading);

    const struct gpustat_model *model = reading.match.model;
    if (!model)
        return gpustat_lower_case(pool, type);
    if (reading.slice[0])
        return gpustat_print(pool, "%s_%s", model->name, reading.slice);
    return model->name;
}

/* NULL unless the feature names a whole card. */
static const struct gpustat_model *model_of_feature(struct gpustat_span feature)
{
    struct gpustat_gpu_name reading;
    gpustat_read_gpu_name(feature, GPUSTAT_FEATURE_NAME, &reading);

    if (!reading.match.model || reading.slice[0])
        return NULL;
    if (gpustat_any_word_in(&reading.words, not_hardware))
        return NULL;
    return reading.match.model;
}

const char *gpustat_model_of_features(const char *features, struct gpustat_span *feature)
{
    const struct gpustat_model *found = NULL;
    struct gpustat_span rest = gpustat_span_of(features);
    struct gpustat_span one;

    while (gpustat_span_next(&rest, ',', &one)) {
        const struct gpustat_model *model = model_of_feature(one);
        if (!model || model == found)
            continue;
        if (found)
            return NULL;

        found = model;
        *feature = one;
    }
    return found ? found->name : NULL;
}

/* Looks up what a site says of its own GPU types. */

const struct gpustat_site_type *gpustat_find_site_type(const struct gpustat_site_types *types,
                                                       const char *name)
{
    if (!types)
        return NULL;

    for (size_t i = 0; i < types->count; i++)
        if (strcasecmp(types->at[i].name, name) == 0)
            return &types->at[i];
    return NULL;
}

const char *gpustat_model_at_site(struct gpustat_pool *pool, const struct gpustat_query *query,
                                  const char *type)
{
    const struct gpustat_site_type *described = gpustat_find_site_type(query->site_types, type);

    /* The site's spelling of the model is one more to merge. */
    if (described && described->model)
        return gpustat_model_of_type(pool, described->model);
    return gpustat_model_of_type(pool, type);
}
