#include "gpustat/gpu_model.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define MAX_WORDS 32
#define MAX_JOINED_WORDS 3

/* A model matches one word, or up to three in a row: "rtx_2080-ti" is rtx2080ti. */
static const char *const models[] = {
    "k20",     "k40",        "k80",        "m40",        "m60",        "p40",       "p100",
    "v100",    "v100s",      "t4",         "a10",        "a10g",       "a16",       "a30",
    "a40",     "a100",       "a800",       "l4",         "l20",        "l40",       "l40s",
    "h20",     "h100",       "h200",       "h800",       "gh200",      "b100",      "b200",
    "b300",    "gb10",       "gb200",      "gb300",      "a400",       "a2000",     "a4000",
    "a4500",   "a5000",      "a5500",      "a6000",      "rtx4000",    "rtx5000",   "rtx6000",
    "rtx8000", "rtx4000ada", "rtx5000ada", "rtx6000ada", "rtxpro6000", "gtx1080",   "gtx1080ti",
    "rtx2080", "rtx2080ti",  "rtx3080",    "rtx3080ti",  "rtx3090",    "rtx3090ti", "rtx4080",
    "rtx4090", "rtx5090",    "titanx",     "titanxp",    "titanv",     "titanrtx",  "mi50",
    "mi100",   "mi210",      "mi250",      "mi250x",     "mi300a",     "mi300x",    "mi325x",
    "mi350x",  "mi355x",
};

/* Beside one of these, "a10" is a place or a denial. */
static const char not_hardware[] = "rack,row,room,switch,chassis,cabinet,pod,no,not,non";

struct words {
    size_t count;
    struct gpustat_span at[MAX_WORDS];
};

static struct words split_words(struct gpustat_span text)
{
    struct words words = {0};
    for (size_t i = 0; i < text.length && words.count < MAX_WORDS; i++) {
        size_t start = i;
        while (i < text.length && isalnum((unsigned char)text.at[i]))
            i++;
        if (i > start)
            words.at[words.count++] = (struct gpustat_span){text.at + start, i - start};
    }
    return words;
}

/* Joins the words in lower case. The result is empty if it would be longer than any model. */
static struct gpustat_span join_lower(const struct gpustat_span *words, size_t count,
                                      char joined[static 16])
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < words[i].length; j++) {
            if (length == 16)
                return (struct gpustat_span){joined, 0};
            joined[length++] = (char)tolower((unsigned char)words[i].at[j]);
        }
    return (struct gpustat_span){joined, length};
}

static const char *match_model(struct gpustat_span name, bool is_type)
{
    struct gpustat_span bare = name;
    bool workstation = gpustat_span_skip(&bare, "rtx") && bare.length && bare.at[0] == 'a';
    for (size_t i = 0; i < GPUSTAT_COUNT(models); i++) {
        const char *model = models[i];
        if (gpustat_span_is(workstation ? bare : name, model))
            return model;
        /* Consumer cards go by their number. As a feature, a bare number could be anything. */
        bool consumer = strncmp(model + 1, "tx", 2) == 0 && model[5] >= '8' && model[5] <= '9';
        if (consumer && (is_type || model[7]) && gpustat_span_is(name, model + 3))
            return model;
    }
    return NULL;
}

static const char *find_model(const struct words *words, bool is_type)
{
    char joined[16];
    for (size_t i = 0; i < words->count; i++)
        for (size_t n = MAX_JOINED_WORDS; n > 0; n--) {
            /* "a_100" is not a100: only a brand or a number can go on in the next word. */
            if (i + n > words->count || (n > 1 && words->at[i].length < 3))
                continue;
            const char *model = match_model(join_lower(words->at + i, n, joined), is_type);
            if (model)
                return model;
        }
    return NULL;
}

/* Where a profile such as "1g.10gb" or "1c.3g.40gb" starts in the type, or NULL. */
static const char *find_mig_profile(const char *type)
{
    for (const char *at = type; *at; at++) {
        if (!isdigit((unsigned char)at[0]) || (at > type && isalnum((unsigned char)at[-1])))
            continue;
        const char *slice = (at[1] | 0x20) == 'c' && at[2] == '.' ? at + 3 : at;
        if (isdigit((unsigned char)slice[0]) && (slice[1] | 0x20) == 'g' && slice[2] &&
            strchr("._-", slice[2]) && isdigit((unsigned char)slice[3]))
            return at;
    }
    return NULL;
}

bool gpustat_is_mig_type(const char *type)
{
    struct words words = split_words(gpustat_span_of(type));
    for (size_t i = 0; i < words.count; i++)
        if (gpustat_span_is_nocase(words.at[i], "mig"))
            return true;
    return find_mig_profile(type) != NULL;
}

static const char *lower_case(struct gpustat_pool *pool, const char *text)
{
    size_t length = strlen(text);
    char *lower = gpustat_alloc(pool, length + 1, 1);
    for (size_t i = 0; lower && i < length; i++)
        lower[i] = (char)tolower((unsigned char)text[i]);
    return lower ? lower : "";
}

const char *gpustat_model_of_type(struct gpustat_pool *pool, const char *type)
{
    struct words words = split_words(gpustat_span_of(type));
    const char *model = find_model(&words, true), *profile = find_mig_profile(type);
    if (model && profile)
        return gpustat_print(pool, "%s_%s", model, lower_case(pool, profile));
    return model && !gpustat_is_mig_type(type) ? model : lower_case(pool, type);
}

static const char *model_of_feature(struct gpustat_span feature)
{
    char joined[16];
    struct words words = split_words(feature);
    for (size_t i = 0; i < words.count; i++)
        if (gpustat_commas_have(not_hardware, join_lower(&words.at[i], 1, joined)))
            return NULL;
    return find_model(&words, false);
}

const char *gpustat_model_of_features(const char *features, struct gpustat_span *feature)
{
    const char *found = NULL;
    for (struct gpustat_span rest = gpustat_span_of(features), one;
         gpustat_span_next(&rest, ',', &one);) {
        const char *model = model_of_feature(one);
        if (model && found && model != found)
            return NULL;
        if (model && !found) {
            found = model;
            *feature = one;
        }
    }
    return found;
}

static bool add_matches(struct gpustat_pool *pool, const struct gpustat_list *known,
                        const char *wanted, bool by_model, struct gpustat_list *chosen)
{
    size_t before = chosen->count;
    for (size_t i = 0; i < known->count; i++)
        if (strcasecmp(known->items[i], wanted) == 0 ||
            (by_model && strcasecmp(gpustat_model_of_type(pool, known->items[i]), wanted) == 0))
            gpustat_list_add(pool, chosen, known->items[i]);
    return chosen->count > before;
}

int gpustat_choose_types(struct gpustat_pool *pool, const struct gpustat_query *query,
                         struct gpustat_list *known, struct gpustat_list *chosen,
                         struct gpustat_error *error)
{
    for (size_t i = 0; i < query->types.count; i++) {
        const char *wanted = query->types.items[i];
        if (!add_matches(pool, known, wanted, query->by_model, chosen) &&
            !add_matches(pool, known, wanted, true, chosen))
            return gpustat_fail(error, "no GPU type '%s'; the types are: %s", wanted,
                                gpustat_list_choices(pool, known));
    }
    return 0;
}
