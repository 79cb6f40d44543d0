/* A waiting job's record as a request, so that it can be judged like a new job. */
#ifndef GPUSTAT_MODEL_JOB_REQUEST_H
#define GPUSTAT_MODEL_JOB_REQUEST_H

#include "model/fit/fit.h"
#include "place_in_line.h"

struct gpustat_job_request {
    struct gpustat_request request;
    struct gpustat_span type; /* empty for any */
    const char *features;
    struct gpustat_map required, excluded; /* sets of node names */
};

/* `owner` gives the user and the groups. False for a job without GPUs, and for one whose place
 * depends on more than a request can say. */
bool gpustat_request_of_job(struct gpustat_pool *pool, const struct gpustat_place_in_line *place,
                            const struct gpustat_request *owner, struct gpustat_job_request *read);

/* Whether the choice is of a type that the job asks for. */
bool gpustat_is_of_its_type(const struct gpustat_job_request *job,
                            const struct gpustat_choice *choice);

/* The choice, with only those nodes that the job's -C, -w and -x allow. False if there are none. */
bool gpustat_narrow_choice(struct gpustat_pool *pool, const struct gpustat_job_request *job,
                           struct gpustat_choice *choice);

#endif
