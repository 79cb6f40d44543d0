/* What a user can start now: for each partition and type, so many GPUs for so long. */
#ifndef GPUSTAT_SCHED_FREE_OFFERS_H
#define GPUSTAT_SCHED_FREE_OFFERS_H

#include "sched/will_run.h"

/* The offers of one partition and type, for one account, QOS and reservation. */

struct gpustat_offer {
    const struct gpustat_place *place;
    struct gpustat_request request;  /* for one GPU */
    struct gpustat_node_grant share; /* what that gets of a node */
    const char *account, *qos;       /* as the job would have them; may be NULL */
    int64_t gpus, max_per_node;
    int64_t gpu_mem_mib;
    struct gpustat_max_time max_time;
    const char *limit; /* in words, if one keeps the GPUs below what is there */
    const char *doubt; /* why it is not sure, or NULL */
    bool preempts, is_preemptible;
    const char *options;
};

struct gpustat_offers {
    size_t count;
    struct gpustat_offer *at;
    struct gpustat_list obstacles; /* the limits that keep idle GPUs from the user, in words */
    const char *unreached; /* why backfill does not come to a new job that has room, or NULL */
    const char *refusal;   /* why the first partition that is closed to the user is, or NULL */
    bool has_access;       /* to any */
};

/* Adds an offer for each time limit at which there is more to be had, the longest first, without
 * its `options`. The candidate is for one GPU. Returns whether another account might get more in
 * the same QOS and at the same priority. */
bool gpustat_add_steps(const struct gpustat_sched *sched, const struct gpustat_place *place,
                       struct gpustat_candidate candidate, struct gpustat_offers *offers);

/* For the query's user. If the request has a time limit, there is one offer for each partition and
 * type; otherwise one for each step in how long its nodes last. */
void gpustat_find_offers(const struct gpustat_sched *sched, struct gpustat_offers *offers);

#endif
