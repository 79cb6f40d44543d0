/* Building the model from a cluster's records. */
#ifndef GPUSTAT_SCHED_LOAD_H
#define GPUSTAT_SCHED_LOAD_H

#include "sched.h"

/* Runs the passes that come next. NULL when memory runs out. */
struct gpustat_sched *gpustat_model_scheduler(struct gpustat_pool *pool,
                                              const struct gpustat_survey *survey, bool has_jobs);

/* Gives each cluster that was read with its schedule the model's plan, as claims. */
void gpustat_note_claims(struct gpustat_pool *pool, struct gpustat_state *state);

/* Says so if the model cannot tell where a new job stands in the queue. */
void gpustat_warn_of_order(const struct gpustat_sched *sched, struct gpustat_list *warnings);

#endif
