/* What `fit` says before its table. */
#ifndef GPUSTAT_VIEWS_FIT_ANSWER_H
#define GPUSTAT_VIEWS_FIT_ANSWER_H

#include "sched/fit/fit.h"
#include "view.h"

/* The command for the best row, and then those for changes that would start sooner, whose forecasts
 * have so much work. */
void gpustat_answer_in_words(const struct gpustat_inputs *inputs, struct gpustat_report *report,
                             int64_t work);

#endif
