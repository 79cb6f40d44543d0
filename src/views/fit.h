/* What `fit` says before its table. */
#ifndef GPUSTAT_VIEWS_FIT_H
#define GPUSTAT_VIEWS_FIT_H

#include "sched/fit/fit.h"
#include "view.h"

/* The command for the best row, and then those for changes that would start sooner, whose forecasts
 * have so much work. */
void gpustat_answer_in_words(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                             int64_t work);

/* What `fit` says of the job itself, before where it would start. */

/* Opens the answer with what is amiss in the job, each a warning too. For a script, adds a note and
 * a section on how it was read. */
void gpustat_describe_job(const struct gpustat_inputs *inputs, struct gpustat_report *report);

#endif
