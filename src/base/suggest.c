#include "suggest.h"

#include <ctype.h>

#define MAX_SLIPS 2
#define LONGEST_WORD 64

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The letters to add, drop, change or swap that turn one word into the other. */
static int64_t count_slips(struct gpustat_span a, struct gpustat_span b)
{
    int64_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.length; i++)
        slips[i][0] = (int64_t)i;
    for (size_t j = 0; j <= b.length; j++)
        slips[0][j] = (int64_t)j;

    for (size_t i = 1; i <= a.length; i++)
        for (size_t j = 1; j <= b.length; j++) {
            int64_t changed = slips[i - 1][j - 1] + !same(a.at[i - 1], b.at[j - 1]);
            int64_t added_or_dropped = gpustat_min(slips[i - 1][j], slips[i][j - 1]) + 1;
            slips[i][j] = gpustat_min(changed, added_or_dropped);
            if (i > 1 && j > 1 && same(a.at[i - 1], b.at[j - 2]) && same(a.at[i - 2], b.at[j - 1]))
                slips[i][j] = gpustat_min(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    return slips[a.length][b.length];
}

const char *gpustat_nearest(struct gpustat_span word, const struct gpustat_list *names)
{
    const char *nearest = NULL;
    /* Two slips turn a short word into any other. */
    int64_t allowed = gpustat_min(MAX_SLIPS, (int64_t)word.length / 3);

    for (size_t i = 0; word.length <= LONGEST_WORD && i < names->count; i++) {
        struct gpustat_span name = gpustat_span_of(names->items[i]);
        int64_t slips = name.length <= LONGEST_WORD ? count_slips(word, name) : INT64_MAX;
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
    return nearest ? gpustat_print(pool, " (did you mean %s?)", nearest) : "";
}
