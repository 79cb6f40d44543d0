/* A node as it would be once some of its jobs are gone. */
#ifndef GPUSTAT_MODEL_VACANCY_H
#define GPUSTAT_MODEL_VACANCY_H

#include "board.h"

/* It points into itself, and so must not be copied. */
struct gpustat_vacancy {
    struct gpustat_gpu_node node;
    struct gpustat_node record;
    size_t jobs_left; /* SIZE_MAX where there may be more than are seen */
};

/* Starts as the node is now. False when memory runs out. */
bool gpustat_begin_vacancy(struct gpustat_vacancy *vacancy, const struct gpustat_board *board,
                           const struct gpustat_gpu_node *node);

void gpustat_vacate(struct gpustat_vacancy *vacancy, const struct gpustat_tenancy *tenancy);

/* How many of the choice's GPUs the node has for a job with this need. It may be a vacancy's. */
int64_t gpustat_room_on(const struct gpustat_choice *choice, const struct gpustat_gpu_node *node,
                        struct gpustat_need need);

#endif
