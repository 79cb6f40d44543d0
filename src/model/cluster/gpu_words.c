#include "gpu_words.h"

#include <ctype.h>
#include <string.h>

/* Sites glue these to one another, and to the letters that begin a model. */
static const char compounding[] =
    GPUSTAT_BRAND_WORDS "," GPUSTAT_FORM_WORDS ",rtx,gtx,titan,pro,ada,blackwell,super,ti,maxq,mig";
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
static size_t leading(struct gpustat_span text, const char *commas)
{
    size_t longest = 0;
    for (struct gpustat_span rest = gpustat_span_of(commas), word;
         gpustat_span_next(&rest, ',', &word);)
        if (word.length > longest && word.length <= text.length &&
            strncasecmp(text.at, word.at, word.length) == 0)
            longest = word.length;
    return longest;
}

/* Only if all of it comes apart: "rtxa" does, and "prod" stays whole. */
static void add_letters(struct gpustat_words *words, struct gpustat_span letters, bool glued)
{
    size_t first = words->count, length = 0;
    struct gpustat_span rest = letters;
    while ((length = leading(rest, compounding)) && !words->too_many) {
        add_word(words, (struct gpustat_span){rest.at, length}, glued || words->count > first);
        rest = (struct gpustat_span){rest.at + length, rest.length - length};
    }

    if (words->count > first && leading(rest, endings) != rest.length) {
        words->count = first;
        rest = letters;
    }
    if (rest.length)
        add_word(words, rest, glued || words->count > first);
}

void gpustat_split_gpu_name(struct gpustat_span name, struct gpustat_words *words)
{
    words->count = 0;
    words->too_many = false;

    for (size_t start = 0, end = 0; start < name.length && !words->too_many; start = end) {
        int (*is_alike)(int) = isdigit((unsigned char)name.at[start]) ? isdigit : isalpha;
        while (end < name.length && is_alike((unsigned char)name.at[end]))
            end++;

        struct gpustat_span run = {name.at + start, end - start};
        bool glued = start > 0 && isalnum((unsigned char)name.at[start - 1]);
        if (run.length == 0)
            end++;
        else if (isdigit((unsigned char)run.at[0]))
            add_word(words, run, glued);
        else
            add_letters(words, run, glued);
    }

    words->at[words->count] = words->at[words->count + 1] = (struct gpustat_word){.number = -1};
}

bool gpustat_any_word_in(const struct gpustat_words *words, const char *commas)
{
    for (size_t i = 0; i < words->count; i++)
        if (gpustat_word_in(&words->at[i], commas))
            return true;
    return false;
}
