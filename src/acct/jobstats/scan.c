/* Finds each GPU's utilisation and memory in a summary's JSON. */
#include "scan.h"

#include "util/json_walk.h"

#include <math.h>

#define MIB (1024.0 * 1024)
#define LARGEST_MIB (1024.0 * 1024)

/* Where a value stands in {"nodes": {"gpu01": {"gpu_utilization": {"0": 71.3}}}}. */
enum place {
    ROOT,
    NODES,
    NODE,
    UTILISATIONS,
    UTILISATION,
    USED_MEMORIES,
    USED_MEMORY,
    TOTAL_MEMORIES,
    TOTAL_MEMORY,
    ELSEWHERE,
};

struct scanner {
    struct gpustat_json_walk walk;
    int64_t below_pct;
    struct gpustat_gpu_util *usage;
};

static void count_utilisation(const struct scanner *scanner, double percent)
{
    struct gpustat_gpu_util *usage = scanner->usage;
    if (percent == 0) {
        usage->zero++;
        return;
    }

    usage->busy++;
    usage->percent_sum += fmin(percent, 100);
    if (percent < (double)scanner->below_pct)
        usage->low++;
}

static void keep_most(int64_t *mib, double bytes)
{
    if (bytes / MIB <= LARGEST_MIB)
        *mib = gpustat_max(*mib, (int64_t)ceil(bytes / MIB));
}

static void take_reading(const struct scanner *scanner, enum place place, double value)
{
    /* A negative value is no measurement. */
    if (isnan(value) || value < 0)
        return;

    scanner->usage->memories += place == USED_MEMORY && value / MIB <= LARGEST_MIB;
    if (place == UTILISATION)
        count_utilisation(scanner, value);
    else if (place == USED_MEMORY)
        keep_most(&scanner->usage->peak_mib, value);
    else
        keep_most(&scanner->usage->card_mib, value);
}

static enum place place_in_node(struct gpustat_span key)
{
    if (!gpustat_span_skip(&key, "gpu_"))
        return ELSEWHERE;

    if (gpustat_span_is(key, "utilization"))
        return UTILISATIONS;
    if (gpustat_span_is(key, "used_memory"))
        return USED_MEMORIES;
    return gpustat_span_is(key, "total_memory") ? TOTAL_MEMORIES : ELSEWHERE;
}

static enum place place_of_member(enum place object, struct gpustat_span key)
{
    switch (object) {
    case ROOT:
        return gpustat_span_is(key, "nodes") ? NODES : ELSEWHERE;
    case NODES:
        return NODE;
    case NODE:
        return place_in_node(key);
    case UTILISATIONS:
        return UTILISATION;
    case USED_MEMORIES:
        return USED_MEMORY;
    case TOTAL_MEMORIES:
        return TOTAL_MEMORY;
    default:
        return ELSEWHERE;
    }
}

static void scan_value(struct scanner *scanner, enum place place)
{
    struct gpustat_json_walk *walk = &scanner->walk;
    bool is_reading = place == UTILISATION || place == USED_MEMORY || place == TOTAL_MEMORY;
    double value = 0;

    if (is_reading && gpustat_json_number(walk, &value)) {
        take_reading(scanner, place, value);
    } else if (gpustat_json_enter(walk, '{')) {
        for (struct gpustat_span key; gpustat_json_member(walk, &key);)
            scan_value(scanner, place_of_member(place, key));
    } else {
        gpustat_json_skip(walk);
    }
}

bool gpustat_scan_summary(struct gpustat_span json, int64_t below_pct,
                          struct gpustat_gpu_util *usage)
{
    struct scanner scanner = {gpustat_walk_json(json), below_pct, usage};
    *usage = (struct gpustat_gpu_util){0};
    if (gpustat_json_peek(&scanner.walk) != '{')
        return false;

    scan_value(&scanner, ROOT);
    return gpustat_json_was_whole(&scanner.walk);
}
