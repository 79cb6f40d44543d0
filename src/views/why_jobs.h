/* Which jobs `why` is about. */
#ifndef GPUSTAT_VIEWS_WHY_JOBS_H
#define GPUSTAT_VIEWS_WHY_JOBS_H

#include "view.h"

/* For each cluster, the positions of the waiting jobs that were named, or else of the user's. A
 * named job that does not wait gets a sentence in the report. NULL on failure, as when none is
 * known. */
const struct gpustat_ids *gpustat_choose_waiting_jobs(const struct gpustat_inputs *inputs,
                                                      struct gpustat_report *report,
                                                      struct gpustat_error *error);

/* Only if one of those jobs may start. */
enum gpustat_past_wanted gpustat_why_wants_past(const struct gpustat_inputs *inputs);

#endif
