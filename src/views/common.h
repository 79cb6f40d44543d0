/* What the views share. */
#ifndef GPUSTAT_VIEWS_COMMON_H
#define GPUSTAT_VIEWS_COMMON_H

#include "cluster/gpu_nodes.h"
#include "view.h"

#define GPUSTAT_CLUSTER_COLUMN                                                                     \
    GPUSTAT_COLUMN("cluster", "CLUSTER", GPUSTAT_TEXT, GPUSTAT_IF_SEVERAL | GPUSTAT_LABEL,         \
                   "the cluster's name")

/* A column of names that tell one row from another and that totals do not have. */
#define GPUSTAT_NAME_COLUMN(key, title, ...)                                                       \
    GPUSTAT_COLUMN(key, title, GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_LABEL | GPUSTAT_ROWS_ONLY,    \
                   __VA_ARGS__)

#define GPUSTAT_TYPE_COLUMN                                                                        \
    GPUSTAT_COLUMN("type", "TYPE", GPUSTAT_TEXT, GPUSTAT_SHOWN | GPUSTAT_LABEL, "the GPU type")

/* It comes right after the type, which gets its mark. */
#define GPUSTAT_INFERRED_COLUMN                                                                    \
    GPUSTAT_COLUMN("type_inferred", "INFERRED", GPUSTAT_BOOLEAN, GPUSTAT_LABEL,                    \
                   "the type comes from node features, not from GRES", .mark = "~")

/* It comes right after the partition, which gets its mark. */
#define GPUSTAT_DEFAULT_COLUMN                                                                     \
    GPUSTAT_COLUMN("partition_default", "DEFAULT", GPUSTAT_BOOLEAN, GPUSTAT_ROWS_ONLY,             \
                   "it is the default partition", .mark = "*")

static inline struct gpustat_cell gpustat_default_cell(const struct gpustat_partition *partition)
{
    return gpustat_integer((partition->flags & GPUSTAT_PARTITION_DEFAULT) != 0);
}

#define GPUSTAT_PREEMPTIBLE_COLUMN                                                                 \
    GPUSTAT_COLUMN("preemptible", "PREEMPTIBLE", GPUSTAT_BOOLEAN, 0,                               \
                   "the job could be preempted there", .mark = "!")

/* A cell of that column. It adds the mark's legend to the report. */
struct gpustat_cell gpustat_preemptible_cell(struct gpustat_report *report, bool preemptible);

#define GPUSTAT_GPU_MEM_COLUMN(flags)                                                              \
    GPUSTAT_COLUMN("gpu_mem_mib", "MEMORY", GPUSTAT_MIB, flags,                                    \
                   "the memory of one GPU; the smallest, if they differ")

/* A cell of the column of inferred types. It adds the mark's legend to the report. */
struct gpustat_cell gpustat_inferred_cell(struct gpustat_report *report, bool inferred);

/* Unknown for 0. */
static inline struct gpustat_cell gpustat_time_cell(int64_t time)
{
    return gpustat_integer_if(time != 0, time);
}

/* Unknown for 0. */
static inline struct gpustat_cell gpustat_memory_cell(int64_t mib)
{
    return gpustat_integer_if(mib != 0, mib);
}

/* Unknown for none and for no limit. */
static inline struct gpustat_cell gpustat_limit_cell(int64_t seconds)
{
    return gpustat_integer_if(seconds > 0 && seconds < GPUSTAT_UNLIMITED, seconds);
}

/* A cell of another view's report, by its key. */

/* 0 if it is unknown. */
static inline int64_t gpustat_number_in(const struct gpustat_report *report,
                                        const struct gpustat_cell *row, const char *key)
{
    struct gpustat_cell cell = gpustat_report_cell(report, row, key);
    return cell.known ? cell.integer : 0;
}

/* NULL if it is unknown. */
static inline const char *gpustat_text_in(const struct gpustat_report *report,
                                          const struct gpustat_cell *row, const char *key)
{
    struct gpustat_cell cell = gpustat_report_cell(report, row, key);
    return cell.known ? cell.text : NULL;
}

/* What tells a GPU type from all others, also across clusters. In the report's pool. */
const char *gpustat_label_of_type(const struct gpustat_report *report, const char *cluster,
                                  const char *type, bool inferred);
/* The same for a row. */
const char *gpustat_type_label(const struct gpustat_report *report, const struct gpustat_cell *row);

/* For a report's spare columns. */
#define GPUSTAT_BIT(column) ((uint64_t)1 << (column))

/* Applies --top. Without it, a plain table shows the first `few` rows. */
void gpustat_keep_first_rows(struct gpustat_report *report, const struct gpustat_settings *settings,
                             size_t few);

/* The mode that a query gives any view. */
unsigned gpustat_mode(const struct gpustat_query *query);

/* Says which view the report is of, and in which of its modes. */
void gpustat_name_report(const struct gpustat_view *view, const struct gpustat_query *query,
                         struct gpustat_report *report);
/* The same, and which state it is about. */
void gpustat_date_report(const struct gpustat_view *view, const struct gpustat_state *state,
                         const struct gpustat_query *query, struct gpustat_report *report);
/* The same again, and finds the state's GPU nodes. */
int gpustat_begin_report(const struct gpustat_view *view, const struct gpustat_state *state,
                         const struct gpustat_query *query, struct gpustat_report *report,
                         struct gpustat_gpu_clusters *clusters, struct gpustat_error *error);

/* Fails for a user of the query's that neither the records nor this machine know. */
int gpustat_check_users(struct gpustat_pool *pool, const struct gpustat_query *query,
                        struct gpustat_list *recorded, struct gpustat_error *error);

#endif
