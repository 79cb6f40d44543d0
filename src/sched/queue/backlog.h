/* What waits for each type in each partition, beside what there is of it. */
#ifndef GPUSTAT_SCHED_QUEUE_BACKLOG_H
#define GPUSTAT_SCHED_QUEUE_BACKLOG_H

#include "cluster/count.h"

#define GPUSTAT_ANY_TYPE "any"

/* What jobs ask for: one of the survey's types, any type, or a type that no node has. */
struct gpustat_wanted {
    const char *name;
    const struct gpustat_type *type; /* NULL for the last two */
    bool is_any;
};

struct gpustat_backlog_line {
    const struct gpustat_wanted *wanted;
    const struct gpustat_partition *partition; /* NULL for the whole cluster */
    int64_t waiting_jobs, waiting_gpus;
    int64_t blocked_jobs, blocked_gpus;
    int64_t next_free; /* the earliest time limit among the jobs that hold the type, or 0 */
    struct gpustat_counts supply;
};

struct gpustat_backlog {
    size_t count;
    struct gpustat_backlog_line **lines;
};

/* Lists the lines that have pending jobs, or GPUs of a type. Returns -1 when memory runs out. */
int gpustat_find_backlog(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                         struct gpustat_backlog *backlog, struct gpustat_list *warnings);

#endif
