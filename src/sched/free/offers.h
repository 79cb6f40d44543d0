/* What a user can start now: for each partition and type, so many GPUs for so long. */
#ifndef GPUSTAT_SCHED_FREE_OFFERS_H
#define GPUSTAT_SCHED_FREE_OFFERS_H

#include "steps.h"

/* For the query's user. If the request has a time limit, there is one offer for each partition and
 * type; otherwise one for each step in how long its nodes last. */
void gpustat_find_offers(const struct gpustat_sched *sched, struct gpustat_offers *offers);

#endif
