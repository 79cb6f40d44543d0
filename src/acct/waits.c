#include "usage_table.h"

#include <string.h>

/* A bin's waits agree in this many leading bits, and so to one part in 128. */
#define EXACT_BITS 8
#define WORD_BITS 64

static int64_t shortest_in_bin(int64_t seconds)
{
    int bits = WORD_BITS - __builtin_clzll((uint64_t)seconds | 1);
    int dropped = bits > EXACT_BITS ? bits - EXACT_BITS : 0;

    return seconds >> dropped << dropped;
}

/* The first bin with a wait that is at least so long. */
static size_t find_bin(const struct gpustat_waits *waits, int64_t seconds)
{
    if (waits->bin_count == 0)
        return 0;

    /* Waits come in no order, so a branch on the comparison would be mispredicted. */
    size_t low = 0;
    for (size_t count = waits->bin_count; count > 1; count -= count / 2)
        low += waits->bins[low + count / 2].longest < seconds ? count / 2 : 0;
    return low + (waits->bins[low].longest < seconds);
}

void gpustat_add_waits(struct gpustat_pool *pool, struct gpustat_waits *waits,
                       struct gpustat_wait_bin added)
{
    int64_t shortest = shortest_in_bin(added.longest);
    size_t at = find_bin(waits, shortest);
    size_t later = waits->bin_count - at;

    if (later == 0 || shortest_in_bin(waits->bins[at].longest) != shortest) {
        if (!GPUSTAT_APPEND(pool, waits->bins, waits->bin_count))
            return;
        memmove(&waits->bins[at + 1], &waits->bins[at], later * sizeof *waits->bins);
        waits->bins[at] = (struct gpustat_wait_bin){0};
    }

    waits->bins[at].longest = gpustat_max(waits->bins[at].longest, added.longest);
    waits->bins[at].count += added.count;
    waits->count += added.count;
}

int64_t gpustat_wait_percentile(const struct gpustat_waits *waits, int percent)
{
    int64_t seen = 0;

    for (size_t i = 0; waits && i < waits->bin_count; i++) {
        seen += waits->bins[i].count;
        if (seen * 100 >= waits->count * percent)
            return waits->bins[i].longest;
    }
    return -1;
}
