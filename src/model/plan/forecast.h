/* When a job that must wait would start, by the running jobs' time limits and the plan. */
#ifndef GPUSTAT_MODEL_FORECAST_H
#define GPUSTAT_MODEL_FORECAST_H

#include "board.h"

struct gpustat_forecast {
    int64_t start;            /* 0 if it cannot be told */
    struct gpustat_ids nodes; /* that the job could have then */
    bool is_contested;        /* waiting jobs may come before it on its nodes */
};

/* Limits play no part. Failure shows in the board's pool. */
struct gpustat_forecast gpustat_forecast(const struct gpustat_board *board,
                                         const struct gpustat_choice *choice,
                                         const struct gpustat_rank *rank);

#endif
