/* What the judgement says of a waiting job as it is, and which change would start it. */
#ifndef GPUSTAT_MODEL_REMEDY_H
#define GPUSTAT_MODEL_REMEDY_H

#include "job_request.h"
#include "model/fit/choices.h"
#include "model/plan/forecast.h"
#include "model/plan/outlook.h"

/* What `scontrol update` is to change. NULL or 0 leaves a value alone. */
struct gpustat_update {
    const char *partition, *account, *qos;
    int64_t seconds;
    bool is_preemptible; /* the job then is, and was not before */
};

struct gpustat_remedy {
    struct gpustat_outlook outlook; /* the best in its own partitions */
    struct gpustat_forecast forecast;

    bool has_update;
    struct gpustat_update update;
    const struct gpustat_choice *other_type; /* one on which it would start whole, or NULL */
};

/* `choices` are all of the cluster's. With `as_last`, the answer holds for any such job, wherever
 * it stands in its tier. Failure shows in the board's pool. */
struct gpustat_remedy gpustat_find_remedy(const struct gpustat_board *board,
                                          const struct gpustat_choices *choices,
                                          const struct gpustat_job *job,
                                          const struct gpustat_job_request *read, bool as_last);

#endif
