/* The offers of one partition and type, for one account, QOS and reservation. */
#ifndef GPUSTAT_MODEL_STEPS_H
#define GPUSTAT_MODEL_STEPS_H

#include "model/fit/choices.h"
#include "offers.h"

/* Adds an offer for each time limit at which there is more to be had, the longest first. The
 * trial's request is for one GPU, and the openings are its own. It leaves `choice` and `options`
 * unset. */
void gpustat_add_steps(const struct gpustat_board *board, struct gpustat_trial *trial,
                       struct gpustat_openings *openings, struct gpustat_offers *offers);

#endif
