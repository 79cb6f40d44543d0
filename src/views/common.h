/* What the views share. */
#ifndef GPUSTAT_VIEWS_COMMON_H
#define GPUSTAT_VIEWS_COMMON_H

#include "gpustat/count.h"
#include "gpustat/views.h"

#define GPUSTAT_HIDDEN "(hidden)"

#define GPUSTAT_CLUSTER_COLUMN                                                                     \
    GPUSTAT_COLUMN("cluster", "CLUSTER", GPUSTAT_TEXT, GPUSTAT_IF_SEVERAL | GPUSTAT_LABEL,         \
                   "the cluster's name")

/* A column of names that tell one row from another and that totals do not have. */
#define GPUSTAT_NAME_COLUMN(key, title, ...)                                                       \
    GPUSTAT_COLUMN(key, title, GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_LABEL | GPUSTAT_ROWS_ONLY,    \
                   __VA_ARGS__)

/* Two columns, filled by gpustat_set_type. */
#define GPUSTAT_TYPE_COLUMNS                                                                       \
    GPUSTAT_COLUMN("type", "TYPE", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_LABEL, "the GPU type"),   \
        GPUSTAT_COLUMN("type_inferred", "INFERRED", GPUSTAT_BOOLEAN, GPUSTAT_LABEL,                \
                       "the type comes from node features, not from GRES", .mark = "~")

/* GPUSTAT_COUNT_WIDTH columns, filled by gpustat_set_counts. */
#define GPUSTAT_COUNT_WIDTH 8
#define GPUSTAT_COUNT_COLUMNS                                                                      \
    GPUSTAT_COLUMN("used", "USED", GPUSTAT_INTEGER, GPUSTAT_SHOWN,                                 \
                   "GPUs that jobs hold, whole or shared", .metric = "gpus_used"),                 \
        GPUSTAT_COLUMN("available", "AVAIL", GPUSTAT_INTEGER, GPUSTAT_SHOWN | GPUSTAT_KEPT,        \
                       "GPUs that the scheduler would grant now", .metric = "gpus_available"),     \
        GPUSTAT_COLUMN("planned", "PLANNED", GPUSTAT_INTEGER, 0,                                   \
                       "available GPUs that backfill keeps for a waiting job",                     \
                       .metric = "gpus_planned"),                                                  \
        GPUSTAT_COLUMN("unavailable", "UNAVAIL", GPUSTAT_INTEGER, GPUSTAT_SHOWN,                   \
                       "idle GPUs that are down, reserved or stranded",                            \
                       .metric = "gpus_unavailable"),                                              \
        GPUSTAT_COLUMN("down", "DOWN", GPUSTAT_INTEGER, 0,                                         \
                       "idle GPUs whose node or partition takes no jobs", .metric = "gpus_down"),  \
        GPUSTAT_COLUMN("reserved", "RESERVED", GPUSTAT_INTEGER, 0,                                 \
                       "idle GPUs kept for a reservation or for root", .metric = "gpus_reserved"), \
        GPUSTAT_COLUMN("stranded", "STRANDED", GPUSTAT_INTEGER, 0,                                 \
                       "idle GPUs that no job can start beside", .metric = "gpus_stranded"),       \
        GPUSTAT_COLUMN("total", "TOTAL", GPUSTAT_INTEGER, GPUSTAT_SHOWN, "all GPUs",               \
                       .metric = "gpus")

/* Starts a report on a state, and surveys the state. */
int gpustat_begin_report(const struct gpustat_view *view, const struct gpustat_state *state,
                         const struct gpustat_query *query, struct gpustat_report *report,
                         struct gpustat_surveys *surveys, struct gpustat_error *error);

/* Fails for a user of the query's that neither the records nor this machine know. */
int gpustat_check_users(struct gpustat_pool *pool, const struct gpustat_query *query,
                        struct gpustat_list *recorded, struct gpustat_error *error);

void gpustat_set_type(struct gpustat_report *report, struct gpustat_cell *cells, const char *name,
                      bool inferred);
void gpustat_set_counts(struct gpustat_cell *cells, const struct gpustat_counts *counts);

static inline const char *gpustat_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
