/* The offers of one partition and type, for one account, QOS and reservation. */
#ifndef GPUSTAT_MODEL_STEPS_H
#define GPUSTAT_MODEL_STEPS_H

#include "model/fit/choices.h"
#include "outlook.h"

struct gpustat_offer {
    const struct gpustat_choice *choice; /* its partition and type */
    struct gpustat_request request;      /* for one GPU */
    const char *account, *qos;           /* as the job would have them; may be NULL */

    int64_t gpus, max_per_node;
    int64_t gpu_mem_mib;
    struct gpustat_window window;
    const char *limit; /* in words, if one keeps the GPUs below what is there */
    const char *doubt; /* why it is not sure, or NULL */
    bool preempts, is_preemptible;
    const char *options;
};

struct gpustat_offers {
    size_t count;
    struct gpustat_offer *at;
    struct gpustat_list obstacles; /* the limits that keep idle GPUs from the user, in words */
    const char *refusal; /* why the first partition that is closed to the user is, or NULL */
    bool has_access;     /* to any */
};

/* Adds an offer for each time limit at which there is more to be had, the longest first. The
 * trial's request is for one GPU, and the openings are its own. It leaves `choice` and `options`
 * unset. */
void gpustat_add_steps(const struct gpustat_board *board, struct gpustat_trial *trial,
                       struct gpustat_openings *openings, struct gpustat_offers *offers);

#endif
