/* What a user can start now: for each partition and type, so many GPUs for so long. */
#ifndef GPUSTAT_MODEL_OFFERS_H
#define GPUSTAT_MODEL_OFFERS_H

#include "steps.h"

/* For the query's user. If the request has a time limit, there is one offer for each partition and
 * type; otherwise one for each step in its windows. Failure shows in pool->failed. */
void gpustat_find_offers(struct gpustat_pool *pool, const struct gpustat_survey *survey,
                         bool has_jobs, struct gpustat_offers *offers);

#endif
