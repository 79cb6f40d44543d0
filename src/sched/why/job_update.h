/* Which change would start a waiting job. Its owner may lower its time limit, and change its
 * partition, account and QOS. */
#ifndef GPUSTAT_SCHED_WHY_JOB_UPDATE_H
#define GPUSTAT_SCHED_WHY_JOB_UPDATE_H

#include "ahead.h"
#include "sched/will_run.h"

/* What `scontrol update` is to change. NULL or 0 leaves a value alone. */
struct gpustat_job_update {
    const char *partition, *account, *qos;
    int64_t seconds;
    bool is_preemptible; /* the job then is, and was not before */
    int64_t time_left;   /* its time limit afterwards; 0 if there is no such update */
};

struct gpustat_job_updates {
    struct gpustat_job_update best;
    const struct gpustat_place *other_type; /* one on which it would start whole, or NULL */
};

/* The job in the partition of one of its records. False when memory runs out. */
bool gpustat_waiting_candidate(const struct gpustat_sched *sched, struct gpustat_queue_rec *rec,
                               struct gpustat_candidate *candidate);

/* `places` are all of the cluster's. */
struct gpustat_job_updates gpustat_find_updates(const struct gpustat_sched *sched,
                                                const struct gpustat_places *places,
                                                const struct gpustat_ahead *waiting);

#endif
