#include "usage_report.h"

#include <string.h>

static bool admits(const char *wanted, const char *name)
{
    return !wanted || strcmp(wanted, name) == 0;
}

struct gpustat_supply gpustat_supply_of(const struct gpustat_capacity *capacity,
                                        struct gpustat_spell part)
{
    struct gpustat_supply supply = {0};

    for (size_t i = 0; i < capacity->count; i++) {
        const struct gpustat_spell *spell = &capacity->spells[i];
        int64_t seconds = gpustat_min(spell->end, part.end) - gpustat_max(spell->start, part.start);
        if (seconds <= 0 || !admits(part.cluster, spell->cluster))
            continue;

        supply.is_vague |= spell->is_vague;
        if (!admits(part.type, spell->type) || (part.type && spell->is_vague))
            continue;

        supply.is_inferred |= spell->is_inferred;
        double *sum = spell->is_down ? &supply.down_seconds : &supply.seconds;
        *sum += (double)seconds * (double)spell->gpus;
    }
    return supply;
}
