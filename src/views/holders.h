/* What `jobs` and `users` share: a row for each holder and type, and a total for each type. */
#ifndef GPUSTAT_VIEWS_HOLDERS_H
#define GPUSTAT_VIEWS_HOLDERS_H

#include "cluster/allocs.h"
#include "common.h"

#define GPUSTAT_HELD_GPUS_COLUMN                                                                   \
    GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN, "GPUs held whole",              \
                   .metric = "gpus")
#define GPUSTAT_HELD_SHARES_COLUMN                                                                 \
    GPUSTAT_COLUMN("shares", "SHARES", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,                            \
                   "shards and MPS units held", .metric = "shares")

struct gpustat_holder_view {
    const struct gpustat_view *view;
    enum gpustat_by by;
    void (*fill)(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                 struct gpustat_cell *row, const struct gpustat_gpu_nodes *gpu_nodes,
                 const struct gpustat_holder *holder, bool is_total);
};

/* Begins the report, and has `fill` fill each of its rows and totals. */
int gpustat_report_holders(const struct gpustat_holder_view *view,
                           const struct gpustat_inputs *inputs, struct gpustat_report *report,
                           struct gpustat_error *error);

#endif
