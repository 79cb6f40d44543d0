/* The waiting jobs ahead of a new one, for many partitions in one pass over the jobs. */
#ifndef GPUSTAT_MODEL_LINE_AHEAD_H
#define GPUSTAT_MODEL_LINE_AHEAD_H

#include "base/map.h"
#include "demand.h"

/* The waiting jobs that a new job in one partition comes after. */
struct gpustat_line_ahead {
    int64_t rivals;    /* they may run on its nodes */
    int64_t elsewhere; /* they may not, yet keep Slurm from granting it at once */
    bool any_pending;  /* in this partition, blocked or not */
};

struct gpustat_lines;

/* `waiting` is from gpustat_count_waiting. NULL when memory runs out. */
struct gpustat_lines *gpustat_find_lines(struct gpustat_pool *pool,
                                         const struct gpustat_cluster *cluster,
                                         const int64_t *waiting);
struct gpustat_line_ahead gpustat_line_in(struct gpustat_lines *lines,
                                          const struct gpustat_partition *partition);

/* Lines without any jobs, which serve only the function below. NULL when memory runs out. */
struct gpustat_lines *gpustat_find_overlaps(struct gpustat_pool *pool,
                                            const struct gpustat_cluster *cluster);
/* Whether two comma lists of partitions have a node in common. */
bool gpustat_partitions_overlap(struct gpustat_lines *lines, const struct gpustat_map *by_name,
                                const char *some, const char *others);

#endif
