/* The jobs that are still to be submitted: a stretch of the past, played again. */
#ifndef GPUSTAT_SCHED_FORECAST_ARRIVALS_H
#define GPUSTAT_SCHED_FORECAST_ARRIVALS_H

#include "run_times.h"

struct gpustat_arrival {
    const struct gpustat_job *job;
    struct gpustat_queue_rec rec;
    int64_t offset; /* from the beginning of the period */
    double chance;  /* that it comes again */
};

/* In order. */
struct gpustat_arrivals {
    size_t count;
    struct gpustat_arrival *at;
    int64_t period; /* it ends now */
};

/* Those of the cluster's GPU partitions, past and present. None without a past. */
struct gpustat_arrivals gpustat_find_arrivals(const struct gpustat_sched *sched,
                                              const struct gpustat_run_times *run_times);

/* They come round again and again. */
struct gpustat_replay {
    const struct gpustat_arrivals *arrivals;
    size_t next;
    int64_t origin; /* the time that an offset of 0 stands for */
    uint64_t seed;
};

/* From a point that the seed chooses. */
struct gpustat_replay gpustat_begin_replay(const struct gpustat_arrivals *arrivals, int64_t now,
                                           uint64_t seed);

/* GPUSTAT_UNLIMITED for never. */
int64_t gpustat_next_arrival(const struct gpustat_replay *replay);

/* NULL if it does not come this time. */
const struct gpustat_arrival *gpustat_take_arrival(struct gpustat_replay *replay);

#endif
