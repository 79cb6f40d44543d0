/* What a user can start now: for each partition and type, so many GPUs for so long. */
#ifndef GPUSTAT_MODEL_OFFERS_H
#define GPUSTAT_MODEL_OFFERS_H

#include "outlook.h"

struct gpustat_offer {
    const struct gpustat_choice *choice; /* its partition and type */
    struct gpustat_request request;      /* for one GPU */
    const char *account, *qos;           /* as the job would have them; may be NULL */

    int64_t gpus, max_per_node;
    int64_t gpu_mem_mib;
    struct gpustat_window window;
    const char *limit; /* in words, if one keeps the GPUs below what is there */
    const char *doubt; /* why it is not sure, or NULL */
    bool preempts, is_preemptible;
    const char *options;
};

struct gpustat_offers {
    size_t count;
    struct gpustat_offer *at;
    struct gpustat_list obstacles; /* the limits that keep idle GPUs from the user, in words */
};

/* For the query's user. If the request has a time limit, there is one offer for each partition and
 * type; otherwise one for each step in its windows. Failure shows in pool->failed. */
void gpustat_find_offers(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                         bool has_jobs, struct gpustat_offers *offers);

#endif
