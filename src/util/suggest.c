/* Finds the name that is the fewest slips of the finger away from a word. */
#include "text.h"

#include <ctype.h>

#define MAX_SLIPS 2
#define LETTERS_PER_SLIP 3
#define LONGEST_WORD 64

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Whether the first `i` letters of `a` and the first `j` of `b` end in one pair, turned round. */
static bool end_swapped(const char *a, size_t i, const char *b, size_t j)
{
    if (i < 2 || j < 2)
        return false;
    return same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]);
}

/* The letters to add, drop, change or swap that turn one word into the other. */
static int64_t count_slips(struct gpustat_span a, struct gpustat_span b)
{
    /* slips[i][j] is the answer for the first i letters of `a` and the first j of `b`. */
    int64_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.length; i++)
        slips[i][0] = (int64_t)i;
    for (size_t j = 0; j <= b.length; j++)
        slips[0][j] = (int64_t)j;

    for (size_t i = 1; i <= a.length; i++) {
        for (size_t j = 1; j <= b.length; j++) {
            int64_t changed = slips[i - 1][j - 1];
            if (!same_letter(a.at[i - 1], b.at[j - 1]))
                changed++;

            int64_t added_or_dropped = gpustat_min(slips[i - 1][j], slips[i][j - 1]) + 1;
            slips[i][j] = gpustat_min(changed, added_or_dropped);

            if (end_swapped(a.at, i, b.at, j))
                slips[i][j] = gpustat_min(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }

    return slips[a.length][b.length];
}

const char *gpustat_nearest(struct gpustat_span word, const struct gpustat_list *names)
{
    if (word.length > LONGEST_WORD)
        return NULL;

    /* Two slips turn a short word into any other. */
    int64_t allowed = gpustat_min(MAX_SLIPS, (int64_t)word.length / LETTERS_PER_SLIP);
    const char *nearest = NULL;

    for (size_t i = 0; i < names->count; i++) {
        struct gpustat_span name = gpustat_span_of(names->items[i]);
        if (name.length > LONGEST_WORD)
            continue;

        int64_t slips = count_slips(word, name);
        if (slips <= allowed) {
            nearest = name.at;
            allowed = slips - 1;
        }
    }
    return nearest;
}

const char *gpustat_suggestion(struct gpustat_pool *pool, struct gpustat_span word,
                               const struct gpustat_list *names)
{
    const char *nearest = gpustat_nearest(word, names);
    if (!nearest)
        return "";

    return gpustat_print(pool, " (did you mean %s?)", nearest);
}
