/* How much of a resource a choice's job would be charged for. */
#ifndef GPUSTAT_MODEL_CHARGE_H
#define GPUSTAT_MODEL_CHARGE_H

#include "fit.h"

/* A job, on the nodes that have room for it or on any that are large enough. */
struct gpustat_charged_job {
    const struct gpustat_choice *choice;
    const struct gpustat_limits *limits;
    bool only_where_room;
    int64_t *scratch; /* room for one amount for each of the choice's nodes */
};

/* The least of a limit's `resource` that the job can take. */
int64_t gpustat_charge(const struct gpustat_charged_job *job, const char *resource);

#endif
