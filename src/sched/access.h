/* What keeps a job out of a partition or a reservation for good. Each `why` is NULL for nothing. */
#ifndef GPUSTAT_SCHED_ACCESS_H
#define GPUSTAT_SCHED_ACCESS_H

#include "sched.h"

/* Whatever its size and its time limit. */
const char *gpustat_why_barred(const struct gpustat_sched *sched,
                               const struct gpustat_candidate *candidate);

/* By its number of nodes, or its memory. */
const char *gpustat_why_over_partition_limit(const struct gpustat_sched *sched,
                                             const struct gpustat_candidate *candidate);

/* By those, or by the size of the nodes. */
const char *gpustat_why_too_large(const struct gpustat_sched *sched,
                                  const struct gpustat_candidate *candidate);

/* The partition's MaxTime, unless the job's QOS lifts it. */
static inline int64_t gpustat_partition_max_time(const struct gpustat_candidate *candidate)
{
    return candidate->limits->lifted & GPUSTAT_LIFTS_TIME ? GPUSTAT_UNLIMITED
                                                          : candidate->partition->max_seconds;
}

/* The end of a reason, where the job needs more memory than it asks for. Empty otherwise. */
const char *gpustat_note_on_memory(struct gpustat_pool *pool, const struct gpustat_request *request,
                                   int64_t needed_mib);

/* A snapshot without jobs does not tell who may use it. */
static inline bool gpustat_has_access_list(const struct gpustat_reservation *reservation)
{
    return reservation->users || reservation->accounts || reservation->groups || reservation->qos ||
           reservation->partitions;
}

/* Whether the scheduler tries the job in the reservation, though it does not name it. */
bool gpustat_is_drawn_in(const struct gpustat_sched *sched,
                         const struct gpustat_reservation *reservation,
                         const struct gpustat_candidate *candidate);

#endif
