/* How many waiting jobs come before some others. */
#ifndef GPUSTAT_MODEL_PLACE_IN_LINE_H
#define GPUSTAT_MODEL_PLACE_IN_LINE_H

#include "model/plan/board.h"

/* Those ahead may run on its nodes, and want its type of GPU or any. */
struct gpustat_place_in_line {
    const struct gpustat_job *job;
    struct gpustat_span type; /* the one that it asks for; empty for any, or for several */
    int64_t gpus;             /* that it asks for */
    int64_t tier;
    int64_t jobs_ahead, gpus_ahead;
};

/* Fills in all but `job`, and sorts the places in the scheduler's order. Failure shows in the
 * board's pool. */
void gpustat_find_places_in_line(const struct gpustat_board *board,
                                 struct gpustat_place_in_line *places, size_t count);

#endif
