/* One possible future. */
#ifndef GPUSTAT_SCHED_FORECAST_SIMULATE_H
#define GPUSTAT_SCHED_FORECAST_SIMULATE_H

#include "forecast.h"
#include "sched/sched.h"

#include <stdint.h>

/* Chance that is the same each time. */

/* The SplitMix64 generator. Unlike the C library's, it gives unrelated numbers for neighbouring
 * seeds, so each job can have a stream of its own. */
static inline uint64_t gpustat_mix(uint64_t seed, uint64_t part)
{
    uint64_t bits = seed + (part + 1) * 0x9e3779b97f4a7c15;

    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/* From 0 to just under 1. */
static inline double gpustat_uniform(uint64_t *seed)
{
    *seed = gpustat_mix(*seed, 0);
    return (double)(*seed >> 11) * 0x1p-53;
}

#define GPUSTAT_STRATA 64

/* The same, but any GPUSTAT_STRATA runs from a multiple of that on fall one into each equal part of
 * the range, in an order that the seed chooses. So few runs give the right quantiles. */
static inline double gpustat_stratified(uint64_t seed, uint64_t run)
{
    uint64_t bits = gpustat_mix(seed, run / GPUSTAT_STRATA);
    uint64_t jitter = gpustat_mix(bits, run);
    uint64_t part = run;

    /* Each of these steps is one to one. */
    for (int round = 0; round < 4; round++, bits >>= 12) {
        part = (part * (bits | 1) + (bits >> 6)) % GPUSTAT_STRATA;
        part ^= part >> 3;
    }
    return ((double)part + gpustat_uniform(&jitter)) / GPUSTAT_STRATA;
}

/* The jobs that are still to be submitted: a stretch of the past, played again. */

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

/* How fair share moves as jobs run. */

/* The associations that have jobs, and the accounts above them. Start it zeroed, with `sched` set.
 */
struct gpustat_fair_share {
    const struct gpustat_sched *sched;
    struct gpustat_share_node **by_position; /* in the policy */
    size_t count, user_count;
    struct gpustat_share_node **nodes, **users;
};

/* Follows the job's association from now on, if its fair share counts and is known. */
void gpustat_follow_share(struct gpustat_fair_share *shares,
                          const struct gpustat_candidate *candidate);

/* Goes back to the present. */
void gpustat_reset_shares(struct gpustat_fair_share *shares);

/* Bills a job from this time on; or with a `sign` of -1, no longer. */
void gpustat_bill_share(struct gpustat_fair_share *shares,
                        const struct gpustat_candidate *candidate, int sign, int64_t time);

/* Works the factors out again. */
void gpustat_update_shares(struct gpustat_fair_share *shares, int64_t time);

/* What that has added to the priority of a job since the present, and at the last update. */
struct gpustat_share_gain {
    int64_t in_all, latest;
};

struct gpustat_share_gain gpustat_share_gain(const struct gpustat_fair_share *shares,
                                             const struct gpustat_candidate *candidate);

/* The part of a cluster that can bear on some jobs. */

struct gpustat_scope {
    struct gpustat_sched sched; /* narrowed */
    struct gpustat_arrivals arrivals;
};

/* For each node, a node that stands for all those with which it has a job in common, waiting or
 * still to come, directly or through others. */
const uint32_t *gpustat_find_rivals(const struct gpustat_sched *sched,
                                    const struct gpustat_arrivals *arrivals);

struct gpustat_scope
gpustat_find_scope_of(struct gpustat_pool *pool, const struct gpustat_sched *sched,
                      const struct gpustat_arrivals *arrivals, const uint32_t *rivals,
                      const struct gpustat_candidate *const *candidates, size_t count);

/* What becomes of the tasks of an array, or of a job that is none. */
struct gpustat_array_outcome {
    int64_t tasks_left; /* to start */
    int64_t running, most_running;
    int64_t last_end;
};

/* A record whose tasks are watched. */
struct gpustat_watched {
    const struct gpustat_job *job;
    const struct gpustat_batch *batch;
    const struct gpustat_candidate *candidate; /* NULL unless it is still to be submitted */
    struct gpustat_array_outcome *array;

    int64_t first_start; /* 0 if there was none */
};

struct gpustat_simulation {
    const struct gpustat_scope *scope;
    const struct gpustat_run_times *run_times;
    const struct gpustat_batch *new_batch; /* that of the jobs that are only asked about */
    struct gpustat_fair_share *shares;

    size_t watched_count;
    struct gpustat_watched **watched;
    struct gpustat_map by_job; /* the same, by the address of the record */
};

/* The run of this number, until all watched tasks have started, or for so much work. Returns the
 * time that it got to, which is GPUSTAT_UNLIMITED if nothing more would ever happen. */
int64_t gpustat_simulate(const struct gpustat_simulation *simulation, uint64_t number,
                         int64_t work);

#endif
