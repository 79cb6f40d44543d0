/* Weighing the scheduler's answers against what the records say. */
#ifndef GPUSTAT_MODEL_ESTIMATE_H
#define GPUSTAT_MODEL_ESTIMATE_H

#include "placement.h"

/* Each question to the scheduler uses up a job id, and runs the site's submit filters. */
#define GPUSTAT_MAX_QUESTIONS 5

/* The first placement that is neither settled nor asked about. NULL if there is none, or if enough
 * have been asked about. */
struct gpustat_placement *gpustat_next_to_ask(const struct gpustat_placements *placements);

/* The answer about one placement can rule out the others of its partition. */
void gpustat_take_answer(struct gpustat_pool *pool, struct gpustat_placements *placements,
                         struct gpustat_placement *asked, const struct gpustat_answer *answer);

#endif
