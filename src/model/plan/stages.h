/* Backfill does not try a waiting job at the end of each running one. It takes them away in stages,
 * each up to twice as far ahead as the last, and plans the job for the end of a stage. */
#ifndef GPUSTAT_MODEL_STAGES_H
#define GPUSTAT_MODEL_STAGES_H

#include "board.h"

/* The last end of a job in each stage, rising. */
struct gpustat_stages {
    size_t count;
    int64_t *ends;
};

/* For a job that may have the nodes that `is_usable` marks. Failure shows in the board's pool. */
struct gpustat_stages gpustat_find_stages(const struct gpustat_board *board, const bool *is_usable);

/* The end of the stage that holds this time; the time itself if it is past them all. */
int64_t gpustat_stage_of(const struct gpustat_stages *stages, int64_t time);

#endif
