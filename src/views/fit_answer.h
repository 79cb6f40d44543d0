/* What `fit` says before its table. */
#ifndef GPUSTAT_VIEWS_FIT_ANSWER_H
#define GPUSTAT_VIEWS_FIT_ANSWER_H

#include "sched/fit/fit.h"
#include "view.h"

/* "now", "maybe now", a time, "later" or "never". */
const char *gpustat_start_word(struct gpustat_pool *pool, const struct gpustat_fit_row *fit);

/* The command for the best row, and then those for changes that would start sooner. */
void gpustat_answer_in_words(const struct gpustat_inputs *inputs, struct gpustat_report *report);

#endif
