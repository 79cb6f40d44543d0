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

/* What a job is charged, and what its QOS and associations leave it. */

/* Never NULL, and the same for all jobs of one association and QOS. */
const struct gpustat_job_limits *gpustat_limits_of(const struct gpustat_sched *sched,
                                                   const struct gpustat_request *request,
                                                   const struct gpustat_partition *partition);

/* How much of a TRES the job takes, with this share of each of its nodes. */
int64_t gpustat_charge(const struct gpustat_sched *sched, const struct gpustat_candidate *candidate,
                       const struct gpustat_node_grant *share, struct gpustat_span tres);

/* How much of it Slurm holds against the limits before the job starts. */
int64_t gpustat_charge_at_start(const struct gpustat_sched *sched,
                                const struct gpustat_candidate *candidate,
                                const struct gpustat_node_grant *share, struct gpustat_span tres);

/* How many of the TRES the K, M, G, T or P at the start of `text` stands for. */
double gpustat_unit_of(struct gpustat_span text, struct gpustat_span tres);

/* The time limit that its limits give a job without one. GPUSTAT_UNLIMITED if they give none. */
int64_t gpustat_time_limit_given(const struct gpustat_sched *sched,
                                 const struct gpustat_candidate *candidate);

/* Each limit is NULL if there is no such one. */
struct gpustat_headroom {
    const struct gpustat_job_limit *exceeded; /* by the job alone, which no waiting mends */
    const struct gpustat_job_limit *reached;  /* the job cannot start now */
    bool stops_any_time;                      /* not even for a minute */

    int64_t seconds; /* the longest time limit */
    const struct gpustat_job_limit *shortest;

    double copies; /* how many such jobs could start; it need not be a whole number */
    const struct gpustat_job_limit *tightest;

    int64_t most_copies; /* the same with no other job running; GPUSTAT_UNLIMITED for any number */
    const struct gpustat_job_limit *narrowest;

    double budget_seconds; /* for how long in all such jobs may still run */
};

/* `nodes` are those that the job may get, and may be NULL. */
struct gpustat_headroom gpustat_find_headroom(const struct gpustat_sched *sched,
                                              const struct gpustat_candidate *candidate,
                                              const struct gpustat_node_grant *share,
                                              const struct gpustat_ids *nodes, int64_t at_turn);

/* The limit as it stands then, with what the model has started or ended. */
const struct gpustat_job_limit *gpustat_limit_at(const struct gpustat_sched *sched,
                                                 const struct gpustat_job_limit *limit,
                                                 int64_t at_turn);

/* Counts a job that starts against its limits, or with a `sign` of -1 one that ends. */
void gpustat_use_limits(struct gpustat_sched *sched, const struct gpustat_candidate *candidate,
                        const struct gpustat_node_grant *share, int sign, int64_t turn);

#endif
