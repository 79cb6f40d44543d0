/* What `jobs` and `users` share: holdings summed by a name and a type. */
#ifndef GPUSTAT_VIEWS_HOLDERS_H
#define GPUSTAT_VIEWS_HOLDERS_H

#include "common.h"

#include "gpustat/holdings.h"

/* Two columns, filled by gpustat_add_holder. */
#define GPUSTAT_HELD_COLUMNS                                                                       \
    GPUSTAT_COLUMN("gpus", "GPUS", GPUSTAT_INTEGER, GPUSTAT_SHOWN, "GPUs held whole",              \
                   .metric = "gpus"),                                                              \
        GPUSTAT_COLUMN("shares", "SHARES", GPUSTAT_INTEGER, GPUSTAT_IF_ANY,                        \
                       "shards and MPS units held", .metric = "shares")

struct gpustat_holder {
    const char *name; /* NULL for a total, and for jobs without an account */
    const struct gpustat_type *type;
    bool is_total;
    bool has_hidden, shares_unknown;
    int64_t gpus, shares, jobs;
    const struct gpustat_job *last_job; /* NULL if all are hidden */
    size_t holding_count;               /* kept only by job */
    const struct gpustat_holding **holdings;
};

typedef void gpustat_holder_row(struct gpustat_report *report, const struct gpustat_survey *survey,
                                const struct gpustat_holder *holder);

/* Begins the report and calls `add_row` for each holder and each type's total. */
int gpustat_report_holders(const struct gpustat_view *view, const struct gpustat_state *state,
                           const struct gpustat_query *query, enum gpustat_by by,
                           gpustat_holder_row *add_row, struct gpustat_report *report,
                           struct gpustat_error *error);
/* Adds a row or total and fills the cluster, which comes first, and the type columns from `type_at`
 * with the held columns after them. NULL when memory runs out. */
struct gpustat_cell *gpustat_add_holder(struct gpustat_report *report,
                                        const struct gpustat_survey *survey,
                                        const struct gpustat_holder *holder, size_t type_at);

#endif
