/* Cuts a GPU's name into words and numbers, whatever separators a site has used or left out. */
#include "gpu_name.h"

#include <ctype.h>
#include <string.h>

/* Sites glue these to one another, and to the letters that begin a model. */
static const char compounding[] =
    GPUSTAT_BRAND_WORDS "," GPUSTAT_FORM_WORDS ",rtx,gtx,titan,pro,ada,blackwell,super,ti,maxq,mig";

/* The letters of a model that may end such a compound, as in "teslav" and "titanxp". */
static const char endings[] = "a,b,gb,gh,h,k,l,m,mi,p,t,v,x,xp";

static void add_word(struct gpustat_words *words, struct gpustat_span text, bool glued)
{
    if (words->count == GPUSTAT_MAX_WORDS) {
        words->too_many = true;
        return;
    }

    struct gpustat_word *word = &words->at[words->count++];
    *word = (struct gpustat_word){.number = -1, .glued = glued};

    for (size_t i = 0; i < text.length && i + 1 < sizeof word->text; i++)
        word->text[i] = (char)tolower((unsigned char)text.at[i]);
    gpustat_span_number(gpustat_span_of(word->text), &word->number);
}

/* The length of the longest of the words that the text begins with, or 0. */
static size_t longest_prefix(struct gpustat_span text, const char *commas)
{
    struct gpustat_span rest = gpustat_span_of(commas);
    struct gpustat_span word;
    size_t longest = 0;

    while (gpustat_span_next(&rest, ',', &word)) {
        if (word.length <= longest || word.length > text.length)
            continue;
        if (strncasecmp(text.at, word.at, word.length) == 0)
            longest = word.length;
    }
    return longest;
}

/* Splits a run of letters only if all of it comes apart: "rtxa" does, and "prod" stays whole. */
static void add_letters(struct gpustat_words *words, struct gpustat_span letters, bool glued)
{
    size_t first = words->count;
    struct gpustat_span rest = letters;

    while (!words->too_many) {
        size_t length = longest_prefix(rest, compounding);
        if (length == 0)
            break;

        struct gpustat_span part = {.at = rest.at, .length = length};
        add_word(words, part, glued || words->count > first);
        rest.at += length;
        rest.length -= length;
    }
    if (rest.length == 0)
        return;

    bool has_parts = words->count > first;
    if (has_parts && longest_prefix(rest, endings) == rest.length) {
        add_word(words, rest, true);
        return;
    }

    words->count = first;
    add_word(words, letters, glued);
}

/* The digits, or the letters, that begin at `start`. Empty at a separator. */
static struct gpustat_span run_at(struct gpustat_span name, size_t start)
{
    int (*is_alike)(int) = isdigit((unsigned char)name.at[start]) ? isdigit : isalpha;

    size_t end = start;
    while (end < name.length && is_alike((unsigned char)name.at[end]))
        end++;
    return (struct gpustat_span){.at = name.at + start, .length = end - start};
}

void gpustat_split_gpu_name(struct gpustat_span name, struct gpustat_words *words)
{
    words->count = 0;
    words->too_many = false;

    size_t start = 0;
    while (start < name.length && !words->too_many) {
        struct gpustat_span run = run_at(name, start);
        if (run.length == 0) {
            start++;
            continue;
        }

        bool glued = start > 0 && isalnum((unsigned char)name.at[start - 1]);
        if (isdigit((unsigned char)run.at[0]))
            add_word(words, run, glued);
        else
            add_letters(words, run, glued);
        start += run.length;
    }

    const struct gpustat_word empty = {.number = -1};
    words->at[words->count] = empty;
    words->at[words->count + 1] = empty;
}

bool gpustat_any_word_in(const struct gpustat_words *words, const char *commas)
{
    for (size_t i = 0; i < words->count; i++)
        if (gpustat_word_in(&words->at[i], commas))
            return true;
    return false;
}
