/* The columns that split GPUs by state, for a view whose enum has GPUSTAT_COUNT_NAMES. */
#ifndef GPUSTAT_VIEWS_COUNTS_H
#define GPUSTAT_VIEWS_COUNTS_H

#include "cluster/count.h"
#include "output/report.h"

#define GPUSTAT_COUNT_NAMES USED, AVAILABLE, PLANNED, UNAVAILABLE, DOWN, RESERVED, STRANDED, TOTAL

/* clang-format off */
#define GPUSTAT_COUNT_COLUMNS                                                                      \
    [USED] = GPUSTAT_COLUMN("used", "USED", GPUSTAT_INTEGER, GPUSTAT_SHOWN,                        \
        "GPUs that jobs hold, whole or shared", .metric = "gpus_used"),                            \
    [AVAILABLE] = GPUSTAT_COLUMN("available", "AVAIL", GPUSTAT_INTEGER,                            \
        GPUSTAT_SHOWN | GPUSTAT_KEPT,                                                              \
        "GPUs that the scheduler would grant now", .metric = "gpus_available"),                    \
    [PLANNED] = GPUSTAT_COLUMN("planned", "PLANNED", GPUSTAT_INTEGER, GPUSTAT_FROM_PLAN,           \
        "available GPUs that backfill keeps for a waiting job", .metric = "gpus_planned"),         \
    [UNAVAILABLE] = GPUSTAT_COLUMN("unavailable", "UNAVAIL", GPUSTAT_INTEGER, GPUSTAT_SHOWN,       \
        "idle GPUs that are down, reserved or stranded", .metric = "gpus_unavailable"),            \
    [DOWN] = GPUSTAT_COLUMN("down", "DOWN", GPUSTAT_INTEGER, 0,                                    \
        "idle GPUs whose node or partition takes no jobs", .metric = "gpus_down"),                 \
    [RESERVED] = GPUSTAT_COLUMN("reserved", "RESERVED", GPUSTAT_INTEGER, 0,                        \
        "idle GPUs kept for a reservation or for root", .metric = "gpus_reserved"),                \
    [STRANDED] = GPUSTAT_COLUMN("stranded", "STRANDED", GPUSTAT_INTEGER, 0,                        \
        "idle GPUs that no job can start beside", .metric = "gpus_stranded"),                      \
    [TOTAL] = GPUSTAT_COLUMN("total", "TOTAL", GPUSTAT_INTEGER, GPUSTAT_SHOWN,                     \
        "all GPUs", .metric = "gpus")
/* clang-format on */

/* Where a view has those columns: {GPUSTAT_COUNT_NAMES}. */
struct gpustat_count_columns {
    size_t used, available, planned, unavailable, down, reserved, stranded, total;
};

static inline int64_t gpustat_unavailable(const struct gpustat_counts *counts)
{
    return counts->down + counts->reserved + counts->stranded;
}

/* They stay unknown if no node's GRES could be read. */
static inline void gpustat_set_counts(struct gpustat_cell *row,
                                      const struct gpustat_count_columns *at,
                                      const struct gpustat_counts *counts)
{
    if (counts->nodes == 0)
        return;

    row[at->used] = gpustat_integer(counts->used);
    row[at->available] = gpustat_integer(counts->available);
    row[at->planned] = gpustat_integer(counts->planned);
    row[at->unavailable] = gpustat_integer(gpustat_unavailable(counts));
    row[at->down] = gpustat_integer(counts->down);
    row[at->reserved] = gpustat_integer(counts->reserved);
    row[at->stranded] = gpustat_integer(counts->stranded);
    row[at->total] = gpustat_integer(counts->total);
}

#endif
