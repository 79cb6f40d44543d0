/* The jobs that have lately ended in a cluster's GPU partitions, from which the forecast learns. */
#ifndef GPUSTAT_CLUSTER_PAST_H
#define GPUSTAT_CLUSTER_PAST_H

#include "cluster.h"

#define GPUSTAT_MOST_PAST_JOBS 5000

enum gpustat_past_flag {
    GPUSTAT_PAST_PRIVATE = 1 << 0, /* slurmdbd's own PrivateData covers jobs, or may */
    GPUSTAT_PAST_OWN = 1 << 1,     /* so it holds only the reader's */
    GPUSTAT_PAST_FAILED = 1 << 2,  /* slurmdbd did not answer */
};

struct gpustat_past {
    int64_t flags;
    int64_t since, until; /* when they ended */

    /* Each asks for what it was given, and has the times at which it really started and ended. */
    size_t job_count;
    struct gpustat_job *jobs;
};

#endif
